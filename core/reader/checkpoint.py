"""Records how far a file has been read, and detects whether that part has changed since."""

import os
from enum import Enum, auto
from typing import BinaryIO

from msgspec import Struct
from xxhash import xxh3_64

_HASHED_WHOLE = 16 << 20  # Up to this many bytes are hashed in full. More are sampled.
_SAMPLES = 256
_SAMPLE_BYTES = 4096


class FileState(Enum):
    UNCHANGED = auto()
    APPENDED = auto()
    REWRITTEN = auto()


class FileStamp(Struct, frozen=True, gc=False):
    """A file's inode, size and timestamps. Any write to the file changes them."""

    inode: int = 0
    size: int = 0
    modified_ns: int = 0
    changed_ns: int = 0

    @classmethod
    def of(cls, status: os.stat_result) -> "FileStamp":
        return cls(status.st_ino % 2**64, status.st_size, status.st_mtime_ns, status.st_ctime_ns)

    @property
    def modified(self) -> float:
        return self.modified_ns / 1e9


class Checkpoint(Struct, frozen=True):
    stamp: FileStamp = FileStamp()
    offset: int = 0
    fingerprint: int = 0

    @classmethod
    def at(cls, file: BinaryIO, stamp: FileStamp, offset: int) -> "Checkpoint":
        return cls(stamp, offset, _fingerprint(file, offset))

    def change(self, file: BinaryIO, stamp: FileStamp) -> FileState:
        if stamp == self.stamp:
            return FileState.UNCHANGED
        if not self.offset:
            return FileState.APPENDED
        # Samples can miss an edit to a large file, so only growth of the same file counts as an append.
        grew = stamp.inode == self.stamp.inode and stamp.size > self.stamp.size
        if (grew or self.offset <= _HASHED_WHOLE) and _fingerprint(file, self.offset) == self.fingerprint:
            return FileState.APPENDED
        return FileState.REWRITTEN


def _fingerprint(file: BinaryIO, end: int) -> int:
    """Hash a file's bytes before `end`: all of them in a small file, and evenly spaced samples in a large one."""
    if end <= _HASHED_WHOLE:
        ranges = [(offset, min(1 << 20, end - offset)) for offset in range(0, end, 1 << 20)]
    else:
        ranges = [((end - _SAMPLE_BYTES) * number // _SAMPLES, _SAMPLE_BYTES) for number in range(_SAMPLES + 1)]
    digest = xxh3_64()
    for offset, size in ranges:
        file.seek(offset)
        digest.update(file.read(size))
    return digest.intdigest()
