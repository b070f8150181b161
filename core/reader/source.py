"""Opens a transcript as UTF-8 bytes, and rejects a file that cannot be a transcript before parsing it."""

import codecs
import io
import stat
from functools import lru_cache
from pathlib import Path
from typing import IO, BinaryIO

from ..errors import PathError, describe_error
from ..system.files import open_shared

BUFFER = 32 << 10
_SNIFF_BYTES = 4096
_TEXT_BYTES = bytes([0, 9, 10, 13, 27, *range(32, 256)])  # NUL is allowed, because a power failure can leave NULs.


class UnreadableError(PathError):
    """Raised when a transcript, or a folder of transcripts, cannot be read."""


def open_transcript(path: Path) -> BinaryIO:
    """Open a transcript read-only. A UTF-16 file is converted, so its offsets refer to the UTF-8 copy."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError(path, "not a regular file")
        file = open_shared(path, BUFFER)
        head = file.read(_SNIFF_BYTES)
        file.seek(0)
        if encoding := _detect_utf16(head):
            file.close()
            return open_shared(_utf8_copy(path, encoding, status.st_mtime_ns, status.st_size).name, BUFFER)
    except OSError as error:
        raise UnreadableError(path, describe_error(error)) from None
    if head.translate(None, _TEXT_BYTES) and not head.lstrip(b"\0\xef\xbb\xbf \r\n").startswith(b'{"'):
        file.close()
        raise UnreadableError(path, "a binary file, not a Claude Code transcript")
    return file


def _detect_utf16(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return {b'{\0"\0': "utf-16-le", b'\0{\0"': "utf-16-be"}.get(head[:4])


@lru_cache(maxsize=4)
def _utf8_copy(path: Path, encoding: str, *_version: int) -> IO[bytes]:
    """Convert a file to UTF-8 in a private temporary file, which is deleted on cache eviction or process exit."""
    import shutil
    import tempfile  # It is slow to import and seldom needed.

    copy = tempfile.NamedTemporaryFile(prefix="tipwatch-")  # noqa: SIM115
    with io.TextIOWrapper(open_shared(path), encoding, errors="replace", newline="") as text:
        shutil.copyfileobj(text, codecs.getwriter("utf-8")(copy))
    copy.flush()
    return copy
