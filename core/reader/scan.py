"""Parses the lines that begin in a byte range. Adjacent ranges that cover a file yield every line exactly once."""

from io import BytesIO
from typing import BinaryIO

from ..transcript.entry import Damage, Entry, Kind
from ..transcript.parse import parse_lines
from .batch import Batch, batch_of

RANGE = 4 << 20
LINE_LIMIT = 64 << 20
_BLOCK_BYTES = 256 << 10
_SEARCH_STEP_BYTES = 1 << 20
_NO_LIMIT = 1 << 62


def scan(file: BinaryIO, start: int, stop: int, *, unfinished: bool = False) -> Batch:
    """Parse a byte range into a batch. A final line with no newline is skipped unless `unfinished` is set."""
    return batch_of(*read_entries(file, start, stop, unfinished))


def read_entries(file: BinaryIO, start: int, stop: int, unfinished: bool = False) -> tuple[list[Entry], int, int]:
    """Parse a byte range, and return its entries, its line count and the offset after its last line."""
    entries: list[Entry] = []
    lines = 0
    end = 0
    offset = _end_of_line(file, start - 1, stop) if start else file.seek(0)
    while offset is not None and offset < stop:
        file.seek(offset)
        # Split lines from a block in memory, because a file's `readline` is slower: it checks byte by byte.
        block = file.read(min(_BLOCK_BYTES, stop - offset))
        if complete_bytes := block.rfind(b"\n") + 1:
            block_lines = BytesIO(block).readlines(complete_bytes)  # The next block starts at the incomplete line.
            entries += parse_lines(block_lines, offset, lines + 1)
            lines += len(block_lines)
            offset += complete_bytes
        elif block:
            line_end = _end_of_line(file, offset, _NO_LIMIT)
            if line_end is None and unfinished:
                line_end = file.tell()
            if not line_end:
                break
            lines += 1
            entries += _parse_long_line(file, offset, line_end, lines)
            offset = line_end
        else:
            break
        end = offset
    return entries, lines, end


def _parse_long_line(file: BinaryIO, start: int, end: int, number: int) -> list[Entry]:
    """Parse a line that did not fit in a block. A line longer than `LINE_LIMIT` is reported as damage, not read."""
    if end - start > LINE_LIMIT:
        return [Entry(Kind.DAMAGE, details=(Damage("oversize", 0),), line=number, offset=start)]
    file.seek(start)
    return parse_lines([file.read(end - start)], start, number)


def _end_of_line(file: BinaryIO, offset: int, stop: int) -> int | None:
    """Return the offset after the first newline from `offset`, or None. The search ends soon after `stop`."""
    file.seek(offset)
    while offset < stop and (chunk := file.readline(_SEARCH_STEP_BYTES)):
        offset += len(chunk)
        if chunk.endswith(b"\n"):
            return offset
    return None
