"""Values that are saved for each transcript, so that the next run has less to do. Losing them costs only time."""

import os
import sys
import time
from contextlib import suppress
from functools import cache, cached_property
from io import BufferedReader
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import MsgspecError, Struct
from xxhash import xxh3_64, xxh3_128_hexdigest

from ..reader.columns import pack, unpack
from . import paths
from .writing import open_private

Value = TypeVar("Value", bound=Struct)

BUDGET = 512 << 20  # bytes, for each cache
_UNUSED_FOR = 30 * 86_400  # seconds after which a value goes, as its transcript may have
_TIDY_EVERY = 60  # seconds
_PIECE = 64 << 10
_CHECKSUM = 8  # bytes
_CORE = Path(__file__).parent.parent


@cache
def _code() -> dict[Path, bytes]:
    """Read once for all caches, and so early, as tipwatch may be upgraded under a running dashboard."""
    files = [*_CORE.glob("*.py"), *_CORE.glob("*/*.py")]
    return {path: path.read_bytes() for path in sorted(files, key=str)}


class Cache(Generic[Value]):
    def __init__(self, name: str, kind: type[Value], shaped_by: tuple[str, ...] = ()) -> None:
        """A value is dropped when the code changes: any of it, or that of the packages `shaped_by`."""
        self._name = name
        self._kind = kind
        self._shaped_by = shaped_by
        self._tidy_at = 0.0

    @property
    def folder(self) -> Path:
        return paths.cache(self._name)

    @property
    def sources(self) -> list[Path]:
        is_all = not self._shaped_by
        return [path for path in _code() if is_all or path.parent.name in self._shaped_by or path == Path(__file__)]

    @cached_property
    def code_version(self) -> int:
        """It follows the code, so that no one has to remember to raise a number."""
        return xxh3_64(b"".join(map(_code().__getitem__, self.sources)) + sys.byteorder.encode()).intdigest()

    def load(self, transcript: Path) -> Value | None:
        saved = self._file_for(transcript)
        try:
            with saved.open("rb") as file:
                value = unpack(file, self._kind) if self._is_intact(file) else None
        except (OSError, EOFError, MsgspecError):
            return None
        with suppress(OSError):
            os.utime(saved)  # the least recently used go first
        return value

    def save(self, transcript: Path, value: Value) -> None:
        with suppress(OSError, UnicodeError, OverflowError):
            pieces = pack(value)
            checksum = xxh3_64(seed=self.code_version)
            for piece in pieces:
                checksum.update(piece)
            saved = self._file_for(transcript)
            saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            saved.unlink(missing_ok=True)  # so that a reader keeps the old one whole
            with open_private(saved, "x") as file:  # the checksum catches a torn one
                file.writelines([checksum.digest(), *pieces])
            if time.monotonic() >= self._tidy_at or sum(map(len, pieces)) > BUDGET // 100:
                self._tidy_at = time.monotonic() + _TIDY_EVERY
                self._tidy()

    def _file_for(self, transcript: Path) -> Path:
        return paths.cache(self._name, xxh3_128_hexdigest(os.fsencode(transcript.absolute())))

    def _is_intact(self, file: BufferedReader) -> bool:
        """Leaves the file at its value."""
        expected = file.read(_CHECKSUM)
        checksum = xxh3_64(seed=self.code_version)
        while piece := file.read1(_PIECE):
            checksum.update(piece)
        file.seek(_CHECKSUM)
        return checksum.digest() == expected

    def _tidy(self) -> None:
        files = sorted(((path.stat(), path) for path in self.folder.iterdir()), key=lambda pair: -pair[0].st_mtime_ns)
        total = 0
        for status, path in files:
            total += status.st_size
            if total > BUDGET or status.st_mtime < time.time() - _UNUSED_FOR:
                path.unlink(missing_ok=True)
