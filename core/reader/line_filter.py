"""Finds the lines that may contain some text, without decoding the others. This is what makes search fast."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from .pool import OnProgress
from .scan import LINE_LIMIT

try:
    from stringzilla import contains, translate  # five times as fast as the built-in methods
except ImportError:
    contains, translate = bytes.__contains__, bytes.translate

_CHUNK_BYTES = 256 << 10  # small enough to stay in the CPU cache between passes
_LOWER = bytes(range(256)).lower()
_ASCII_ESCAPE = re.compile(rb"\\u00[2-7]")
_ANY_ESCAPE = re.compile(rb"\\u")


def candidate_lines(file: BinaryIO, text: str, on_progress: OnProgress) -> Iterator[tuple[int, bytes]]:
    """Yield the offset and bytes of each line that may contain `text`, ignoring case and JSON escaping."""
    # Search for the longest part that JSON does not have to escape, and whose case `bytes.lower` can fold.
    plain = "".join(c if c.isascii() or c.lower() == c.upper() else "/" for c in text.lower())
    needle = max(re.split(r'["\\/\x00-\x1f\ud800-\udfff\ufffd]', plain), key=len).encode()
    escape = _ASCII_ESCAPE if needle.isascii() else _ANY_ESCAPE

    def may_contain(data: bytes) -> bool:
        if not needle or contains(translate(data, _LOWER), needle):
            return True
        return contains(data, b"\\u") and escape.search(data) is not None

    size = file.seek(0, os.SEEK_END)
    offset = file.seek(0)
    while chunk := file.read(_CHUNK_BYTES):
        chunk += file.readline(LINE_LIMIT)
        if may_contain(chunk):
            line_offset = offset
            for line in chunk.split(b"\n"):
                if line and may_contain(line):
                    yield line_offset, line
                line_offset += len(line) + 1
        offset += len(chunk)
        on_progress(offset / max(size, offset))  # The file may grow while it is read.
