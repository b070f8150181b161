"""The exception that is shown to users, and helpers that describe any exception."""

from pathlib import Path

_MAX_FRAMES = 12


class TipwatchError(Exception):
    """Raised for bad input or a failed operation. The message is one line that names the cause."""

    @property
    def cause(self) -> str:
        return str(self)


class PathError(TipwatchError):
    """Raised when a file or folder cannot be used."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self._cause = cause

    @property
    def cause(self) -> str:
        return self._cause


def describe_error(error: BaseException) -> str:
    """Return a short description of an exception.

    An unexpected exception is described only by its type, because its message could quote a transcript.
    """
    if isinstance(error, TipwatchError):
        return error.cause
    if isinstance(error, FileNotFoundError):
        return "no such file or directory"  # Windows has several messages for this error.
    if isinstance(error, OSError):
        # `strerror` omits the errno and the path that `str` adds.
        reason = error.strerror or str(error) or type(error).__name__
        return reason[0].lower() + reason[1:]
    return f"a bug in tipwatch ({type(error).__name__})"


def stack_frames(error: BaseException) -> list[str]:
    """Return the innermost frames of an exception's traceback, without source text or variables."""
    import traceback  # It is slow to import and seldom needed.

    frames = traceback.extract_tb(error.__traceback__)[-_MAX_FRAMES:]
    return [f"{'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}" for frame in frames]
