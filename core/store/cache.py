"""Caches values on disk for each transcript or folder, to speed up the next run. Losing them costs only time."""

import os
import sys
import time
from collections.abc import Iterable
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

BUDGET = 512 << 20  # The size limit of each cache, in bytes.
_MAX_UNUSED_SECONDS = 30 * 86_400  # An unused value is deleted after this long, as its transcript may be gone too.
_EVICTION_INTERVAL_SECONDS = 60
_CHUNK_BYTES = 64 << 10
_CHECKSUM_BYTES = 8
_CORE = Path(__file__).parent.parent


@cache
def _source_code() -> dict[Path, bytes]:
    """Return the source code of the core package, by path.

    It is read once for all caches, and therefore early, because tipwatch may be upgraded while a dashboard is running.
    """
    files = [*_CORE.glob("*.py"), *_CORE.glob("*/*.py")]
    return {path: path.read_bytes() for path in sorted(files, key=str)}


def _file_name(transcript: Path) -> str:
    return xxh3_128_hexdigest(os.fsencode(transcript.absolute()))


class Cache(Generic[Value]):
    def __init__(self, name: str, kind: type[Value], shaped_by: tuple[str, ...] = ()) -> None:
        """Create a cache that is invalidated when the code of the `shaped_by` packages changes (by default, any)."""
        self._name = name
        self._kind = kind
        self._shaped_by = shaped_by
        self._next_eviction = 0.0

    @property
    def folder(self) -> Path:
        return paths.cache(self._name)

    @property
    def sources(self) -> list[Path]:
        if not self._shaped_by:
            return list(_source_code())
        named = {Path(__file__), *(_CORE / name for name in self._shaped_by)}
        return [path for path in _source_code() if path in named or path.parent in named]

    @cached_property
    def code_version(self) -> int:
        """A hash of the source code that the cache depends on, so that no one has to bump a version number."""
        return xxh3_64(b"".join(map(_source_code().__getitem__, self.sources)) + sys.byteorder.encode()).intdigest()

    def load(self, transcript: Path) -> Value | None:
        return self._load(self.folder / _file_name(transcript))

    def load_many(self, transcripts: Iterable[Path]) -> dict[Path, Value]:
        """Return the values that are cached. This is faster than `load`, which looks up the folder for each."""
        folder = self.folder
        return {path: value for path in transcripts if (value := self._load(folder / _file_name(path))) is not None}

    def _load(self, saved: Path) -> Value | None:
        try:
            with saved.open("rb") as file:
                value = unpack(file, self._kind) if self._is_intact(file) else None
        except (OSError, EOFError, MsgspecError):
            return None
        with suppress(OSError):
            os.utime(saved)  # Eviction deletes the least recently used files first.
        return value

    def save(self, transcript: Path, value: Value) -> None:
        with suppress(OSError, UnicodeError, OverflowError):
            chunks = pack(value)
            checksum = xxh3_64(seed=self.code_version)
            for chunk in chunks:
                checksum.update(chunk)
            saved = self.folder / _file_name(transcript)
            saved.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            saved.unlink(missing_ok=True)  # Unlink first, so that a concurrent reader keeps the old file intact.
            with open_private(saved, "x") as file:  # The checksum detects a partial write.
                file.writelines([checksum.digest(), *chunks])
            if time.monotonic() >= self._next_eviction or sum(map(len, chunks)) > BUDGET // 100:
                self._next_eviction = time.monotonic() + _EVICTION_INTERVAL_SECONDS
                self._evict()

    def _is_intact(self, file: BufferedReader) -> bool:
        """Return whether a cache file's checksum matches, and leave the file positioned at the start of the value."""
        expected = file.read(_CHECKSUM_BYTES)
        checksum = xxh3_64(seed=self.code_version)
        while chunk := file.read1(_CHUNK_BYTES):
            checksum.update(chunk)
        file.seek(_CHECKSUM_BYTES)
        return checksum.digest() == expected

    def _evict(self) -> None:
        files = sorted(((path.stat(), path) for path in self.folder.iterdir()), key=lambda pair: -pair[0].st_mtime_ns)
        total = 0
        for status, path in files:
            total += status.st_size
            if total > BUDGET or status.st_mtime < time.time() - _MAX_UNUSED_SECONDS:
                path.unlink(missing_ok=True)
