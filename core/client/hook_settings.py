"""Reads and edits the hooks and the status line in Claude Code's settings."""

import shlex
from collections.abc import Callable
from typing import Any

from ..transcript.content import dict_in, dicts_in, text_in
from ..transcript.decode import Json
from .hook_protocol import HOOK_EVENTS

HookCommand = str | list[str]  # a shell command line, or a program and its arguments


def with_hooks(
    settings: Json, is_ours: Callable[[str], bool], hook: HookCommand | None, status_line: str | None
) -> Json:
    """Return a copy of the settings with tipwatch's hooks and status line set to the given commands.

    A command of None removes them. All other settings are unchanged.
    """
    changed = dict(settings)
    before = settings.get("hooks", {})
    if not isinstance(before, dict) or not all(isinstance(before.get(event, []), list) for event in HOOK_EVENTS):
        raise ValueError('its "hooks" setting is not a JSON object of lists')
    hooks = dict(before)
    for event in HOOK_EVENTS:
        groups = _with_our_group(before.get(event, []), _our_group(event, hook) if hook else None, is_ours)
        if groups:
            hooks[event] = groups
        elif before.get(event):
            del hooks[event]
    if hooks:
        changed["hooks"] = hooks
    elif before:
        del changed["hooks"]
    if "statusLine" not in settings or is_ours(status_command(settings)):
        if status_line:
            changed["statusLine"] = dict_in(settings, "statusLine") | {"type": "command", "command": status_line}
        else:
            changed.pop("statusLine", None)
    return changed


def _our_group(event: str, command: HookCommand) -> Json:
    matcher, seconds = HOOK_EVENTS[event]
    run = {"command": command} if isinstance(command, str) else {"command": command[0], "args": command[1:]}
    group: Json = {"matcher": matcher} if matcher else {}
    group["hooks"] = [{"type": "command", **run, "timeout": seconds}]
    return group


def _with_our_group(groups: list[Any], ours: Json | None, is_ours: Callable[[str], bool]) -> list[Any]:
    others = [kept for group in groups if (kept := _without_ours(group, is_ours)) is not None]
    if ours is None:
        return others
    already_there = ours in groups and len(others) == len(groups) - 1
    return groups if already_there else [*others, ours]


def hook_commands(settings: Json) -> list[str]:
    groups = (group for event in HOOK_EVENTS for group in dicts_in(settings.get("hooks"), event))
    return [_as_one_line(handler) for group in groups for handler in dicts_in(group, "hooks")]


def _as_one_line(handler: Any) -> str:
    command = text_in(handler, "command")
    has_arguments = isinstance(handler, dict) and isinstance(handler.get("args"), list)
    return shlex.join([command, *map(str, handler["args"])]) if has_arguments else command


def status_command(settings: Json) -> str:
    return text_in(settings.get("statusLine"), "command")


def _without_ours(group: Any, is_ours: Callable[[str], bool]) -> Any:
    handlers = group.get("hooks") if isinstance(group, dict) else None
    if not isinstance(handlers, list) or not handlers:
        return group
    kept = [handler for handler in handlers if not is_ours(_as_one_line(handler))]
    if not kept:
        return None
    return group | {"hooks": kept}
