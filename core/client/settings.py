"""Reads Claude Code's settings from the managed, local, project and user scopes."""

import os
import sys
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..transcript.content import dict_in
from ..transcript.decode import Json, load

SettingsScope = Literal["managed", "local", "project", "user"]

DAY = 86_400
EXPIRY_NOTICE = 3 * DAY
_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
_DEFAULT_DAYS_KEPT = 30
_WINDOW_VARIABLE = "CLAUDE_CODE_AUTO_COMPACT_WINDOW"


class SettingsFile(NamedTuple):
    level: SettingsScope
    path: Path
    values: Json


class ClientSettings(NamedTuple):
    """The Claude Code settings that affect findings."""

    compaction_window: int = 0  # 0: not set
    compacts_automatically: bool = True
    days_kept: int = 0  # 0: Claude Code's cleanup does not apply to this transcript


def path_of(level: SettingsScope, root: Path, project: Path) -> Path:
    match level:
        case "managed":
            default_folder = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")
            return Path(os.environ.get("CLAUDE_CODE_MANAGED_SETTINGS_PATH") or default_folder, "managed-settings.json")
        case "local":
            return project / ".claude" / "settings.local.json"
        case "project":
            return project / ".claude" / "settings.json"
        case "user":
            return root / "settings.json"


def settings_files(root: Path, project: Path | None) -> list[SettingsFile]:
    """Return the readable settings files, highest precedence first. Claude Code also skips unreadable ones."""
    levels: tuple[SettingsScope, ...] = ("managed", "local", "project", "user") if project else ("managed", "user")
    paths = ((level, path_of(level, root, project or root)) for level in levels)
    return [SettingsFile(level, path, values) for level, path in paths if (values := read_json(path))]


def read_json(path: Path) -> Json | None:
    try:
        return load(path.read_bytes()) if path.is_file() else None
    except (OSError, ValueError):
        return None


def client_settings(files: list[SettingsFile]) -> ClientSettings:
    values: Json = {}
    variables: Json = {}
    for file in reversed(files):
        values |= file.values
        variables |= dict_in(file.values, "env")
    turned_off = any(str(variables.get(name)) in ("1", "true") for name in ("DISABLE_AUTO_COMPACT", "DISABLE_COMPACT"))
    return ClientSettings(
        compaction_window=_int_or_zero(variables.get(_WINDOW_VARIABLE))
        or _int_or_zero(values.get("autoCompactWindow")),
        compacts_automatically=values.get("autoCompactEnabled") is not False and not turned_off,
        days_kept=_int_or_zero(values.get("cleanupPeriodDays")) or _DEFAULT_DAYS_KEPT,
    )


def setting_that_disables_hooks(files: list[SettingsFile]) -> str:
    """Return the name and file of the setting that disables the user's hooks and status line, or "" if none does."""
    for name in ("disableAllHooks", "allowManagedHooksOnly"):
        file = next((file for file in files if name in file.values), None)
        if file and file.values[name] is True and (name == "disableAllHooks" or file.level == "managed"):
            return f"{name} in {file.path}"
    return ""


def _int_or_zero(value: Any) -> int:
    return int(value) if str(value).isdecimal() and len(str(value)) < 10 else 0
