"""Opens a transcript as UTF-8 bytes, and refuses at once what cannot be one."""

import codecs
import io
import stat
from functools import lru_cache
from pathlib import Path
from typing import IO, BinaryIO

from ..errors import PathError, describe_error
from ..system.files import open_shared

BUFFER = 32 << 10
_SNIFF = 4096
_TEXT_BYTES = bytes([0, 9, 10, 13, 27, *range(32, 256)])  # NULs are what a power cut leaves


class UnreadableError(PathError):
    """A transcript, or a folder of them, that cannot be read."""


def open_transcript(path: Path) -> BinaryIO:
    """Read-only, always. Offsets into a UTF-16 file count the bytes of its UTF-8 form."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableError(path, "not a regular file")
        file = open_shared(path, BUFFER)
        head = file.read(_SNIFF)
        file.seek(0)
        if encoding := _utf16(head):
            file.close()
            return open_shared(_utf8_copy(path, encoding, status.st_mtime_ns, status.st_size).name, BUFFER)
    except OSError as error:
        raise UnreadableError(path, describe_error(error)) from None
    if head.translate(None, _TEXT_BYTES) and not head.lstrip(b"\0\xef\xbb\xbf \r\n").startswith(b'{"'):
        file.close()
        raise UnreadableError(path, "a binary file, not a Claude Code transcript")
    return file


def _utf16(head: bytes) -> str | None:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return {b'{\0"\0': "utf-16-le", b'\0{\0"': "utf-16-be"}.get(head[:4])


@lru_cache(maxsize=4)
def _utf8_copy(path: Path, encoding: str, *_version: int) -> IO[bytes]:
    """A private temporary file, removed when it leaves the cache or the process ends."""
    import shutil
    import tempfile  # slow to import, and seldom needed

    copy = tempfile.NamedTemporaryFile(prefix="tipwatch-")  # noqa: SIM115
    with io.TextIOWrapper(open_shared(path), encoding, errors="replace", newline="") as text:
        shutil.copyfileobj(text, codecs.getwriter("utf-8")(copy))
    copy.flush()
    return copy
