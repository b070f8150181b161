"""Writes that are private to the user, and that either finish or leave nothing."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from ..errors import TipwatchError, describe_error

TEMP_SUFFIX = ".tipwatch-draft"


def open_private(path: Path, mode: str) -> BinaryIO:
    return open(path, mode + "b", opener=lambda name, flags: os.open(name, flags, 0o600))  # type: ignore[return-value]


@contextmanager
def atomic_write(path: Path, *, replace: bool = False) -> Iterator[BinaryIO]:
    """A file that gets its name only once it is whole and on disk. No client takes a draft for a session."""
    if replace:
        path = _replaceable(path)
    elif os.path.lexists(path):
        raise TipwatchError(f"{path}: already exists, and is not overwritten")
    draft = path.with_name(f".{os.urandom(8).hex()}{TEMP_SUFFIX}")
    try:
        try:
            with open_private(draft, "x") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if replace:
                draft.replace(path)
            else:
                _name_once(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise TipwatchError(f"{path}: could not be written: {describe_error(error)}") from None


def _replaceable(path: Path) -> Path:
    """What to replace: a link stays a link, and a folder, pipe or device is never touched."""
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not os.path.isfile(target):  # noqa: PTH113 (never raises)
        raise TipwatchError(f"{path}: not a regular file, and is not replaced")
    return target


def _name_once(draft: Path, path: Path) -> None:
    try:
        path.hardlink_to(draft)  # unlike a rename, this fails if the name was taken meanwhile
    except OSError:
        if os.path.lexists(path):
            raise
        draft.rename(path)  # the file system has no hard links
