"""Reads the one optional TOML file. A mistake names the key and the values allowed."""

from pathlib import Path
from typing import Any, get_args

from msgspec import structs

from ..errors import TipwatchError, describe_error
from ..settings import Level, Notify, OnStaleWrite, OnUnattendedLoss, Settings, Theme, Thresholds, parse_tokens
from ..store import paths


def load_settings() -> Settings:
    path = paths.settings_file()
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        raise TipwatchError(f"{path}: {describe_error(error)}") from None
    import tomllib  # most runs have no file to read

    try:
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
        return _settings_from(tomllib.loads(text))
    except ValueError as error:
        raise TipwatchError(f"{path}: {error}") from None


def _settings_from(given: dict[str, Any]) -> Settings:
    from ..rules.registry import RULES  # as for tomllib

    _table("", given, Settings.__struct_fields__)
    rules = _table("rules.", given.get("rules", {}), tuple(RULES))
    limits = _table("thresholds.", given.get("thresholds", {}), Thresholds.__struct_fields__)
    folders = given.get("folders", [])
    if not isinstance(folders, list) or not all(isinstance(folder, str) for folder in folders):
        raise ValueError(f'folders is {folders!r}; it must be a list of paths, such as ["~/.claude-work"]')
    for name, kind in (
        ("notify", Notify),
        ("theme", Theme),
        ("on_stale_write", OnStaleWrite),
        ("on_unattended_loss", OnUnattendedLoss),
    ):
        _choice(name, given.get(name, get_args(kind)[0]), get_args(kind))
    for rule, level in rules.items():
        _choice(f"rules.{rule}", level, (*get_args(Level), "off"))
    for name, value in limits.items():
        _number(f"thresholds.{name}", value, 1 if name.endswith(("minutes", "turns", "calls", "requests")) else 2)
    _number("notify_wait_seconds", given.get("notify_wait_seconds", 0), 0)
    if isinstance(window := given.get("window"), str):
        given["window"] = parse_tokens(window) or window
    _number("window", given.get("window", 1000), 1000)
    converted = {"folders": tuple(Path(folder).expanduser() for folder in folders), "thresholds": Thresholds(**limits)}
    return structs.replace(Settings(), **given | converted)


def _table(prefix: str, table: Any, allowed: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError(f"{prefix[:-1]} must be a table, [{prefix[:-1]}], with the keys {', '.join(allowed)}")
    for key in table.keys() - set(allowed):
        raise ValueError(f"{prefix}{key} is not a setting; the keys allowed here are {', '.join(allowed)}")
    return table


def _choice(key: str, value: Any, allowed: tuple[str, ...]) -> None:
    if value not in allowed:
        raise ValueError(f"{key} is {value!r}; the values allowed are {', '.join(map(repr, allowed))}")


def _number(key: str, value: Any, least: int) -> None:
    most = 100 if key.endswith("percent") else 100_000_000
    if type(value) is not int or not least <= value <= most:
        raise ValueError(f"{key} is {value!r}; the values allowed are whole numbers from {least} to {most}")
