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
        records = b"".join(_piece(hasher, line, entry) for entry in entries)
        yield _with_damage(records, entries) + (b"\n" if line.endswith(b"\n") else b"")


def _piece(hasher: Hasher, line: bytes, entry: Entry) -> bytes:
    record = None if entry.kind == Kind.DAMAGE else load(line[entry.offset : entry.offset + entry.size])
    return dump(hasher.record(record)) if record else b""


def _with_damage(records: bytes, entries: list[Entry]) -> bytes:
    """A damaged line is damaged in the same way, so that clients and rules read it alike."""
    damage = entries[0].details[0] if entries and entries[0].details else None
    if not isinstance(damage, Damage):
        return records
    if not damage.salvaged:
        return {"nul": b"\0\0\0\0", "foreign": b"x"}.get(damage.kind, _TORN)
    has_nuls = damage.kind == "nul"
    if entries[1].flags & Flag.AFTER_NULS:
        records = b"\0" + records
    elif entries[1].flags & Flag.AFTER_JUNK:
        records = _TORN + (b"\0x" if has_nuls else b"x") + records
    if entries[-1].flags & Flag.BEFORE_JUNK:
        records += b"\0" if has_nuls else _TORN
    return records
