"""Writes files that only the user can read, and writes files atomically."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import TipwatchError, describe_error

TEMP_SUFFIX = ".tipwatch-draft"


def open_private(path: Path, mode: str) -> BinaryIO:
    return open(path, mode + "b", opener=lambda name, flags: os.open(name, flags, 0o600))  # type: ignore[return-value]


@contextmanager
def atomic_write(path: Path, *, replace: bool = False) -> Iterator[BinaryIO]:
    """Yield a temporary file that is moved to `path` only once it is complete and flushed to disk.

    Its temporary name keeps Claude Code from mistaking it for a session.
    """
    if replace:
        path = _resolve_replace_target(path)
    elif os.path.lexists(path):
        raise TipwatchError(f"{path}: already exists, and is not overwritten")
    temp_path = path.with_name(f".{os.urandom(8).hex()}{TEMP_SUFFIX}")
    try:
        try:
            with open_private(temp_path, "x") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if replace:
                temp_path.replace(path)
            else:
                _move_without_overwriting(temp_path, path)
        finally:
            temp_path.unlink(missing_ok=True)
    except OSError as error:
        raise TipwatchError(f"{path}: could not be written: {describe_error(error)}") from None


def touch(path: Path) -> None:
    """Create an empty file or update its modification time. A failure is ignored."""
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)


def create_folder(folder: Path, rollback: ExitStack) -> None:
    """Create a folder and its parents. A rollback removes those that it created."""
    for missing in reversed(missing_folders(folder)):
        missing.mkdir()
        rollback.callback(remove_if_empty, missing)


def missing_folders(folder: Path) -> list[Path]:
    return [each for each in (folder, *folder.parents) if not each.exists()]


def remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def delete_drafts(folder: Path, older_than_seconds: float = 0.0) -> None:
    """Delete the temporary files that killed writes have left in a folder."""
    with suppress(OSError):
        for draft in folder.glob(f".*{TEMP_SUFFIX}"):
            if time.time() - draft.stat().st_mtime >= older_than_seconds:
                draft.unlink()


def _resolve_replace_target(path: Path) -> Path:
    """Return the real path to replace, so that a symlink is preserved. Refuse a directory, pipe or device."""
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not os.path.isfile(target):  # noqa: PTH113 (never raises)
        raise TipwatchError(f"{path}: not a regular file, and is not replaced")
    return target


def _move_without_overwriting(temp_path: Path, path: Path) -> None:
    try:
        path.hardlink_to(temp_path)  # Unlike a rename, this fails if the name was taken in the meantime.
    except OSError:
        if os.path.lexists(path):
            raise
        temp_path.rename(path)  # The file system does not support hard links.
