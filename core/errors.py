"""The one exception that users are meant to see, and how any exception is put into words."""

from pathlib import Path

_FRAMES_SHOWN = 12


class TipwatchError(Exception):
    """Bad input or a failed operation. Its text is one line that names the cause."""

    @property
    def cause(self) -> str:
        return str(self)


class PathError(TipwatchError):
    """A file or folder that cannot be used."""

    def __init__(self, path: Path | str, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self._cause = cause

    @property
    def cause(self) -> str:
        return self._cause


def describe_error(error: BaseException) -> str:
    """A few words. An unexpected exception is named only by its type, as its text could quote a transcript."""
    if isinstance(error, TipwatchError):
        return error.cause
    if isinstance(error, FileNotFoundError):
        return "no such file or directory"  # Windows has several wordings
    if isinstance(error, OSError):
        reason = error.strerror or str(error) or type(error).__name__  # without the errno and path that `str` adds
        return reason[0].lower() + reason[1:]
    return f"a bug in tipwatch ({type(error).__name__})"


def stack_frames(error: BaseException) -> list[str]:
    """The last frames of an exception, without their source text or variables."""
    import traceback  # slow to import, and seldom needed

    frames = traceback.extract_tb(error.__traceback__)[-_FRAMES_SHOWN:]
    return [f"{'/'.join(Path(frame.filename).parts[-3:])}:{frame.lineno} in {frame.name}" for frame in frames]
