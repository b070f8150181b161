"""Reads Claude Code's settings from the managed, local, project and user scopes."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..settings import parse_tokens
from ..transcript.content import dict_in
from ..transcript.decode import Json, load

SettingsScope = Literal["managed", "local", "project", "user"]

DAY = 86_400
EXPIRY_NOTICE = 3 * DAY
_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": "C:/Program Files/ClaudeCode"}
_DEFAULT_DAYS_KEPT = 30
_NUMBER_VARIABLES = {
    "compaction_window": "CLAUDE_CODE_AUTO_COMPACT_WINDOW",
    "compaction_percent": "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE",
    "unknown_model_window": "CLAUDE_CODE_MAX_CONTEXT_TOKENS",
    "max_output": "CLAUDE_CODE_MAX_OUTPUT_TOKENS",
}
_NO_COMPACTION = ("DISABLE_AUTO_COMPACT", "DISABLE_COMPACT")
_NO_LONG_WINDOW = "CLAUDE_CODE_DISABLE_1M_CONTEXT"
COMPACTION_VARIABLES = (*_NUMBER_VARIABLES.values(), *_NO_COMPACTION, _NO_LONG_WINDOW)


class SettingsFile(NamedTuple):
    level: SettingsScope
    path: Path
    values: Json


class ClientSettings(NamedTuple):
    """The Claude Code settings that affect findings."""

    compaction_window: int = 0  # For each of these numbers, 0 means not set.
    compaction_percent: int = 0
    unknown_model_window: int = 0
    max_output: int = 0
    allows_long_window: bool = True
    model: str = ""
    compacts_automatically: bool = True
    days_kept: int = 0  # 0: Claude Code's cleanup does not apply to this transcript

    def with_variables(self, variables: Mapping[str, Any]) -> "ClientSettings":
        """Return the settings as the given environment variables change them."""
        numbers: dict[str, Any] = {
            field: _int_or_zero(variables.get(name)) for field, name in _NUMBER_VARIABLES.items()
        }
        turned_on = {name for name, value in variables.items() if str(value).lower() in ("1", "true", "yes", "on")}
        return self._replace(
            **{field: number for field, number in numbers.items() if number},
            compacts_automatically=self.compacts_automatically and turned_on.isdisjoint(_NO_COMPACTION),
            allows_long_window=self.allows_long_window and _NO_LONG_WINDOW not in turned_on,
        )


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
    return ClientSettings(
        compaction_window=_int_or_zero(values.get("autoCompactWindow")),
        model=str(variables.get("ANTHROPIC_MODEL") or values.get("model") or ""),
        compacts_automatically=values.get("autoCompactEnabled") is not False,
        days_kept=_int_or_zero(values.get("cleanupPeriodDays")) or _DEFAULT_DAYS_KEPT,
    ).with_variables(variables)


def setting_that_disables_hooks(files: list[SettingsFile]) -> str:
    """Return the name and file of the setting that disables the user's hooks and status line, or "" if none does."""
    for name in ("disableAllHooks", "allowManagedHooksOnly"):
        file = next((file for file in files if name in file.values), None)
        if file and file.values[name] is True and (name == "disableAllHooks" or file.level == "managed"):
            return f"{name} in {file.path}"
    return ""


def _int_or_zero(value: Any) -> int:
    return parse_tokens(str(value))
