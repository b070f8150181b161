"""Parses the lines that begin in a range of bytes. Ranges that tile a file give every line once."""

from io import BytesIO
from typing import BinaryIO

from ..transcript.entry import Damage, Entry, Kind
from ..transcript.parse import parse_lines
from .batch import Batch, batch_of

RANGE = 4 << 20
LINE_LIMIT = 64 << 20
_BLOCK = 256 << 10
_STRIDE = 1 << 20
_FAR = 1 << 62


def scan(file: BinaryIO, start: int, stop: int, *, unfinished: bool = False) -> Batch:
    """A last line with no newline is left for later, unless `unfinished` asks for it."""
    return batch_of(*read_entries(file, start, stop, unfinished))


def read_entries(file: BinaryIO, start: int, stop: int, unfinished: bool = False) -> tuple[list[Entry], int, int]:
    """The entries, the number of lines, and the offset after the last of them."""
    found: list[Entry] = []
    lines, end = 0, 0
    offset = _end_of_line(file, start - 1, stop) if start else file.seek(0)
    while offset is not None and offset < stop:
        file.seek(offset)
        # Lines are cut from a block in memory, as a file's own `readline` looks at each byte in turn.
        block = file.read(min(_BLOCK, stop - offset))
        if whole := block.rfind(b"\n") + 1:
            new = BytesIO(block).readlines(whole)  # the next block begins with the rest
            found += parse_lines(new, offset, lines + 1)
            lines += len(new)
            offset += whole
        elif block and (after := _end_of_line(file, offset, _FAR) or (file.tell() if unfinished else None)):
            lines += 1
            found += _parse_long(file, offset, after, lines)
            offset = after
        else:
            break
        end = offset
    return found, lines, end


def _parse_long(file: BinaryIO, start: int, end: int, number: int) -> list[Entry]:
    """A line that was measured before it is read, as it can be of any length."""
    if end - start > LINE_LIMIT:
        return [Entry(Kind.DAMAGE, details=(Damage("oversize", 0),), line=number, offset=start)]
    file.seek(start)
    return parse_lines([file.read(end - start)], start, number)


def _end_of_line(file: BinaryIO, offset: int, stop: int) -> int | None:
    """The offset after the first newline from `offset`. The search gives up soon after `stop`."""
    file.seek(offset)
    while offset < stop and (piece := file.readline(_STRIDE)):
        offset += len(piece)
        if piece.endswith(b"\n"):
            return offset
    return None
