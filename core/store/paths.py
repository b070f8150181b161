"""Defines the locations of tipwatch's own files."""

import os
import sys
from pathlib import Path

from platformdirs import PlatformDirs

_FOLDERS = PlatformDirs("tipwatch", appauthor=False)


def settings_file() -> Path:
    """Return the settings file in use: the first that exists, or else the usual one for this system."""
    candidates = settings_files()
    return next(filter(os.path.exists, candidates), candidates[0])


def settings_files() -> list[Path]:
    folders = [_FOLDERS.user_config_path]
    if sys.platform == "darwin":  # Most terminal programs use this folder there too, so users expect it.
        folders.append(Path("~/.config/tipwatch").expanduser())
    return [folder / "settings.toml" for folder in dict.fromkeys(folders)]


def journals() -> Path:
    return _FOLDERS.user_state_path / "sessions"


def last_run(command: str) -> Path:
    """Return the empty file whose modification time says when Claude Code last ran `hook` or `statusline`."""
    return journals().with_name(f"{command}.last-run")


def cache(name: str = "") -> Path:
    return _FOLDERS.user_cache_path / name


def debug_log() -> Path:
    return _FOLDERS.user_log_path / "debug.log"


def hook_log() -> Path:
    return _FOLDERS.user_log_path / "hook.log"
