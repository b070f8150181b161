"""A transcript line for line, damage included, with its content replaced by salted hashes."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from ..reader.scan import LINE_LIMIT
from ..transcript.decode import dump, load
from ..transcript.entry import Damage, Entry, Flag, Kind
from ..transcript.parse import parse_line
from .hashing import Hasher

_TORN = b'{"parentUuid":'


def skeleton_of(file: BinaryIO) -> Iterator[bytes]:
    """Line for line. The salt is new each time, and is not kept."""
    hasher = Hasher(os.urandom(16))
    while line := file.readline(LINE_LIMIT):
        if len(line) == LINE_LIMIT:
            while line and not line.endswith(b"\n"):
                line = file.readline(1 << 20)
            line = _TORN + b"\n"
        entries = parse_line(line, 0)
        yield _assemble([_piece(hasher, line, entry) for entry in entries], entries) + b"\n" * line.endswith(b"\n")


def _piece(hasher: Hasher, line: bytes, entry: Entry) -> bytes:
    record = None if entry.kind == Kind.DAMAGE else load(line[entry.offset : entry.offset + entry.size])
    return dump(hasher.record(record)) if record else b""


def _assemble(pieces: list[bytes], entries: list[Entry]) -> bytes:
    """A damaged line is damaged in the same way, so that clients and rules read it alike."""
    if not entries or not isinstance(damage := next(iter(entries[0].details), None), Damage):
        return b"".join(pieces)
    if not damage.salvaged:
        return {"nul": b"\0\0\0\0", "foreign": b"x"}.get(damage.kind, _TORN)
    junk = _TORN + b"\0" * (damage.kind == "nul")
    before = b"\0" if entries[1].flags & Flag.AFTER_NULS else junk + b"x" if entries[1].flags & Flag.AFTER_JUNK else b""
    return (
        before
        + b"".join(pieces)
        + (b"\0" if damage.kind == "nul" else _TORN) * bool(entries[-1].flags & Flag.BEFORE_JUNK)
    )
