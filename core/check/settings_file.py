"""Reads tipwatch's optional settings file. An error message names the key and says what is allowed."""

import re
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from ..errors import TipwatchError, describe_error
from ..settings import RuleLevel, Settings, Thresholds, parse_tokens
from ..store import paths
from ..words import one_line


def load_settings() -> Settings:
    path = paths.settings_file()
    try:
        data = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Settings()
    except OSError as error:
        raise TipwatchError(f"{path}: {describe_error(error)}") from None
    import tomllib  # Most runs have no file to read.

    try:
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
        return _settings_from(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        number = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(number[1]) - 1] if number else text.rpartition("\n")[2]
        raise TipwatchError(f"{path}: {error}: {one_line(line, 80)}") from None
    except ValueError as error:
        raise TipwatchError(f"{path}: {error}") from None


def _settings_from(given: dict[str, Any]) -> Settings:
    from ..rules.registry import RULES  # Most runs have no file to read.

    if isinstance(window := given.get("window"), str):
        given["window"] = parse_tokens(window) or window
    tables = {"folders": list[str], "rules": dict, "thresholds": dict}
    values = _validate("", given, get_type_hints(Settings, include_extras=True) | tables)
    thresholds = _validate("thresholds.", given.get("thresholds", {}), get_type_hints(Thresholds, include_extras=True))
    values["thresholds"] = Thresholds(**thresholds)
    values["rules"] = _validate("rules.", given.get("rules", {}), dict.fromkeys(RULES, RuleLevel))
    values["folders"] = tuple(map(_folder_from, given.get("folders", ())))
    return Settings(**values)


def _folder_from(text: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:
        raise ValueError(
            f"folders has {text!r}, but there is no such user. Did you mean {'~/' + text[1:]!r}?"
        ) from None


def _validate(prefix: str, table: dict[str, Any], types: dict[str, Any]) -> dict[str, Any]:
    for key, value in table.items():
        if key not in types:
            hint = _where_it_belongs(key) or f"the keys allowed here are {', '.join(types)}"
            raise ValueError(f"{prefix}{key} is not a setting; {hint}")
        try:
            msgspec.convert(value, types[key])
        except msgspec.ValidationError as error:
            hint = str(error)
            if get_origin(types[key]) is Literal:
                hint = f"The values allowed are {', '.join(map(repr, get_args(types[key])))}"
            raise ValueError(f"{prefix}{key} is {value!r}. {hint}") from None
    return dict(table)


def _where_it_belongs(key: str) -> str:
    if key in Settings.__struct_fields__:
        return f"move {key} above the first [section]"
    return f"move {key} under [thresholds]" if key in Thresholds.__struct_fields__ else ""
