"""Opening and naming files."""

import errno
import glob
import os
import sys
from pathlib import Path
from typing import BinaryIO

if sys.platform == "win32":
    import ctypes
    import msvcrt
    from ctypes import wintypes

    _READ, _SHARE_ALL, _EXISTING = 0x80000000, 7, 3
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE
    _create_file.argtypes = [
        wintypes.LPCWSTR,
        *[wintypes.DWORD] * 2,
        wintypes.LPVOID,
        *[wintypes.DWORD] * 2,
        wintypes.HANDLE,
    ]

    def _shared_opener(name: str, flags: int) -> int:
        handle = _create_file(os.fspath(name), _READ, _SHARE_ALL, None, _EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

else:
    _shared_opener = os.open


def open_shared(path: Path | str, buffer: int = -1) -> BinaryIO:
    """Others can still rename or delete the file, which a plain `open` on Windows does not allow."""
    return open(os.fspath(path), "rb", buffer, opener=_shared_opener)


def expand_home(text: str) -> Path:
    """The shells of Windows leave ~ to the program."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (never raises)


def expand_wildcards(text: str) -> list[Path]:
    """They leave * and ? to it as well. Brackets stand for themselves, as they do there."""
    if not set(text) & {"*", "?"}:
        return []
    return sorted(map(Path, glob.glob(str(expand_home(text)).replace("[", "[[]"))))  # noqa: PTH207


def is_closed_pipe(error: OSError) -> bool:
    """Whether a write failed because its reader has gone, as `head` does."""
    as_on_windows = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or as_on_windows
