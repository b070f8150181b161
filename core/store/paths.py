"""Defines the locations of tipwatch's own files."""

from pathlib import Path

from platformdirs import PlatformDirs

_FOLDERS = PlatformDirs("tipwatch", appauthor=False)


def settings_file() -> Path:
    return _FOLDERS.user_config_path / "settings.toml"


def journals() -> Path:
    return _FOLDERS.user_state_path / "sessions"


def cache(*names: str) -> Path:
    return Path(_FOLDERS.user_cache_dir, *names)


def debug_log() -> Path:
    return _FOLDERS.user_log_path / "debug.log"


def hook_log() -> Path:
    return _FOLDERS.user_log_path / "hook.log"
