"""The one exception that users are meant to see."""


class TipwatchError(Exception):
    """Bad input or a failed operation. Its text is one line that names the cause."""


def cause_of(error: OSError) -> str:
    """The system's reason, without the errno and the path that `str` adds."""
    reason = error.strerror or str(error) or type(error).__name__
    return reason[0].lower() + reason[1:]
