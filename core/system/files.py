"""Portable helpers for opening files, expanding paths and detecting a closed pipe."""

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

    _GENERIC_READ = 0x80000000
    _FILE_SHARE_ALL = 7  # read, write and delete
    _OPEN_EXISTING = 3
    _create_file = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
    _create_file.restype = wintypes.HANDLE
    _create_file.argtypes = [
        wintypes.LPCWSTR,
        wintypes.DWORD,
        wintypes.DWORD,
        wintypes.LPVOID,
        wintypes.DWORD,
        wintypes.DWORD,
        wintypes.HANDLE,
    ]

    def _shared_opener(name: str, flags: int) -> int:
        handle = _create_file(os.fspath(name), _GENERIC_READ, _FILE_SHARE_ALL, None, _OPEN_EXISTING, 0, None)
        if handle == wintypes.HANDLE(-1).value:
            raise ctypes.WinError(ctypes.get_last_error())
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)

else:
    _shared_opener = os.open


def open_shared(path: Path | str, buffer: int = -1) -> BinaryIO:
    """Open a file for reading, and let other processes rename or delete it. On Windows, `open` prevents that."""
    return open(os.fspath(path), "rb", buffer, opener=_shared_opener)


def expand_home(text: str) -> Path:
    """Expand a leading ~ in a path, which Windows shells leave to the program."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (never raises)


def expand_wildcards(text: str) -> list[Path]:
    """Return the paths that a pattern with * or ? matches, since Windows shells do not expand wildcards.

    Brackets are literal, as they are in those shells. Text with no wildcard gives an empty list.
    """
    if not set(text) & {"*", "?"}:
        return []
    return sorted(map(Path, glob.glob(str(expand_home(text)).replace("[", "[[]"))))  # noqa: PTH207


def is_closed_pipe(error: OSError) -> bool:
    """Return whether a write failed because the reader closed the pipe, as `head` does."""
    is_windows_broken_pipe = sys.platform == "win32" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or is_windows_broken_pipe
