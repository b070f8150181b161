"""Builds a transcript's skeleton: the same lines, including damaged ones, with content replaced by salted hashes."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from ..reader.scan import LINE_LIMIT
from ..transcript.decode import dump, load
from ..transcript.entry import Damage, Entry, Flag, Kind
from ..transcript.parse import parse_line
from .hashing import Hasher

_TRUNCATED_RECORD = b'{"parentUuid":'


def skeleton_of(file: BinaryIO) -> Iterator[bytes]:
    """Yield one redacted line for each line of a transcript. The salt is random on each call, and is not stored."""
    hasher = Hasher(os.urandom(16))
    while line := file.readline(LINE_LIMIT):
        if len(line) == LINE_LIMIT:
            while line and not line.endswith(b"\n"):
                line = file.readline(1 << 20)
            line = _TRUNCATED_RECORD + b"\n"
        entries = parse_line(line, 0)
        records = b"".join(_redact_record(hasher, line, entry) for entry in entries)
        yield _with_damage(records, entries) + (b"\n" if line.endswith(b"\n") else b"")


def _redact_record(hasher: Hasher, line: bytes, entry: Entry) -> bytes:
    record = None if entry.kind == Kind.DAMAGE else load(line[entry.offset : entry.offset + entry.size])
    return dump(hasher.record(record)) if record else b""


def _with_damage(records: bytes, entries: list[Entry]) -> bytes:
    """Reproduce a line's damage around its redacted records, so that clients and rules treat both lines alike."""
    damage = entries[0].details[0] if entries and entries[0].details else None
    if not isinstance(damage, Damage):
        return records
    if not damage.salvaged:
        return {"nul": b"\0\0\0\0", "foreign": b"x"}.get(damage.kind, _TRUNCATED_RECORD)
    has_nuls = damage.kind == "nul"
    if entries[1].flags & Flag.AFTER_NULS:
        records = b"\0" + records
    elif entries[1].flags & Flag.AFTER_JUNK:
        records = _TRUNCATED_RECORD + (b"\0x" if has_nuls else b"x") + records
    if entries[-1].flags & Flag.BEFORE_JUNK:
        records += b"\0" if has_nuls else _TRUNCATED_RECORD
    return records
