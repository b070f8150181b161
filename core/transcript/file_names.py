"""The paths in a transcript, which may have been written on another system than this one."""

import ntpath
from pathlib import PurePath, PurePosixPath, PureWindowsPath


def is_on_windows(path: str) -> bool:
    return path[1:3] in (":\\", ":/") or path.startswith("\\\\")


def pure_path(path: str) -> PurePath:
    return PureWindowsPath(path) if is_on_windows(path) else PurePosixPath(path)


def normalize_path(path: str) -> str:
    """Equal for paths to one file. On Windows, neither case nor the kind of slash counts."""
    return ntpath.normpath(path).lower() if is_on_windows(path) else path
