"""Parses the lines that begin in a range of bytes. Ranges that tile a file give every line once."""

from typing import BinaryIO

from .entry import Damage, Entry, Fact, Kind
from .parse import parse_line

RANGE = 4 << 20
LINE_LIMIT = 64 << 20
_STRIDE = 1 << 20


class Batch(Fact):
    entries: list[Entry]  # their lines count from 1 within the batch
    lines: int
    end: int  # the offset after the last line read, or 0 if there was none


def scan(file: BinaryIO, start: int, stop: int, *, unfinished: bool = False) -> Batch:
    """A last line with no newline is left for later, unless `unfinished` asks for it."""
    batch = Batch([], 0, 0)
    offset = _end_of_line(file, start - 1, stop) if start else 0
    if offset is None or offset >= stop:
        return batch
    file.seek(offset)
    *lines, rest = file.read(stop - offset).split(b"\n")
    for line in lines:
        _add(batch, parse_line(line, offset), offset + len(line) + 1)
        offset = batch.end
    if rest:
        _add_last(batch, file, offset, unfinished)
    return batch


def _add(batch: Batch, entries: list[Entry], end: int) -> None:
    batch.lines += 1
    batch.end = end
    for entry in entries:
        entry.line = batch.lines
    batch.entries += entries


def _add_last(batch: Batch, file: BinaryIO, offset: int, unfinished: bool) -> None:
    """The line that runs past the range. It is measured before it is read, as it can be any length."""
    size = file.seek(0, 2)
    end = _end_of_line(file, offset, size) or (size if unfinished else None)
    if end is None:
        return
    if end - offset > LINE_LIMIT:
        _add(batch, [Entry(Kind.DAMAGE, details=(Damage("oversize", 0),), offset=offset)], end)
    else:
        file.seek(offset)
        _add(batch, parse_line(file.read(end - offset).removesuffix(b"\n"), offset), end)


def _end_of_line(file: BinaryIO, offset: int, stop: int) -> int | None:
    """The offset after the first newline from `offset`. The search gives up soon after `stop`."""
    file.seek(offset)
    while offset < stop and (piece := file.readline(_STRIDE)):
        offset += len(piece)
        if piece.endswith(b"\n"):
            return offset
    return None
