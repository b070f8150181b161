"""Logs tipwatch's own errors to a file that can be attached to a bug report. It contains no transcript text."""

import time
from contextlib import suppress
from pathlib import Path

from ..errors import describe_error, stack_frames
from ..words import iso, one_line
from . import paths
from .writing import open_private

_MAX_LOG_BYTES = 1 << 20  # A larger log is emptied before the next write.
_logged: set[str] = set()  # Avoids duplicates, because a failing rule fails again at every append.


def log_failure(part: str, error: BaseException, log: Path | None = None) -> str:
    """Log that a component failed, and return a one-line summary to show to the user."""
    summary = f"{part}: {describe_error(error)}"
    line = f"{summary} ({', '.join(stack_frames(error))})"
    if log or line not in _logged:
        _logged.add(line)
        write_to_log(line, log)
    return summary


def write_to_log(text: str, log: Path | None = None) -> None:
    with suppress(OSError):  # There is nowhere left to report this error.
        path = log or paths.debug_log()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_full = path.exists() and path.stat().st_size > _MAX_LOG_BYTES
        with open_private(path, "w" if is_full else "a") as file:
            file.write(f"{iso(time.time())} {one_line(text, 2000)}\n".encode())
