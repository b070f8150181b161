"""Stores what the last restore in each project wrote, so that it can be undone."""

import os
import time
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from xxhash import xxh3_128_hexdigest

from ..errors import PathError, describe_error
from .writing import atomic_write


class RestoredFile(Struct, frozen=True):
    path: str
    name: str
    backup: str  # Where the overwritten content is saved, or "" if the restore created the file.
    mode: int
    digest: str  # Identifies the content that the restore wrote.
    created_folders: tuple[str, ...] = ()


class RestoreRecord(Struct, frozen=True):
    folder: str
    session_id: str
    files: tuple[RestoredFile, ...]  # Empty once the restore has been undone.


def digest_of(content: bytes) -> str:
    return xxh3_128_hexdigest(content)


class RestoreRecords:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def new_backup_folder(self) -> Path:
        return self.folder / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}"

    def last(self, project: str) -> RestoreRecord | None:
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode(self._path_for(project).read_bytes(), type=RestoreRecord)
        return None

    def save(self, record: RestoreRecord) -> None:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise PathError(self.folder, f"could not be written: {describe_error(error)}") from None
        with atomic_write(self._path_for(record.folder), replace=True) as file:
            file.write(msgspec.json.encode(record))

    def _path_for(self, project: str) -> Path:
        return self.folder / f"last-restore-{digest_of(os.fsencode(project))[:16]}.json"
