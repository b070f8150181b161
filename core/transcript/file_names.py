"""Handles the file paths in a transcript, which may come from a different operating system."""

import ntpath
from pathlib import PurePath, PurePosixPath, PureWindowsPath


def is_on_windows(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")


def pure_path(path: str) -> PurePath:
    return PureWindowsPath(path) if is_on_windows(path) else PurePosixPath(path)


def normalize_path(path: str) -> str:
    """Normalize a path for comparison. Case and slash direction are ignored in a Windows path."""
    return ntpath.normpath(path).lower() if is_on_windows(path) else path
