"""Finds the lines that could hold some text without decoding the rest, which is what makes search fast."""

import os
import re
from collections.abc import Iterator
from typing import BinaryIO

from .pool import OnProgress
from .scan import LINE_LIMIT

try:
    from stringzilla import contains, translate  # five times as fast
except ImportError:
    contains, translate = bytes.__contains__, bytes.translate

_PIECE = 256 << 10  # small enough to stay in the processor's cache between passes
_LOWER = bytes(range(256)).lower()
_ASCII_ESCAPE = re.compile(rb"\\u00[2-7]")
_ANY_ESCAPE = re.compile(rb"\\u")


def candidate_lines(file: BinaryIO, text: str, on_progress: OnProgress) -> Iterator[tuple[int, bytes]]:
    """The offset and bytes of each line in which `text` may be, in any case and however JSON escaped it."""
    # Look for the longest part that JSON may write as it is, and whose case `bytes.lower` can fold.
    plain = "".join(c if c.isascii() or c.lower() == c.upper() else "/" for c in text.lower())
    needle = max(re.split(r'["\\/\x00-\x1f\ud800-\udfff\ufffd]', plain), key=len).encode()
    escape = _ASCII_ESCAPE if needle.isascii() else _ANY_ESCAPE

    def may_hold(data: bytes) -> bool:
        if not needle or contains(translate(data, _LOWER), needle):
            return True
        return contains(data, b"\\u") and escape.search(data) is not None

    size = file.seek(0, os.SEEK_END)
    offset = file.seek(0)
    while piece := file.read(_PIECE):
        piece += file.readline(LINE_LIMIT)
        if may_hold(piece):
            at = offset
            for line in piece.split(b"\n"):
                if line and may_hold(line):
                    yield at, line
                at += len(line) + 1
        offset += len(piece)
        on_progress(offset / max(size, offset))  # the file may grow meanwhile
