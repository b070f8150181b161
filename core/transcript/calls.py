"""Converts a tool call to the compact `Call` that the index stores."""

from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from ..shell.prefilter import possible_effects
from .content import ToolUse
from .effect import Effect
from .entry import Call, key_of
from .file_names import is_on_windows, normalize_path
from .resources import REPOSITORY, ResourceAccess, id_in, mcp_access, shell_access, words_of
from .tools import BUILT_IN, MCP_PREFIX, TARGETS, split_mcp_name, target_of


def index_call(call_id: str, name: str, arguments: dict[str, Any]) -> Call:
    if name.startswith(MCP_PREFIX):
        return _index_mcp_call(key_of(call_id), name, arguments)
    effect = BUILT_IN.get(name, Effect.OTHER)
    target = target_of(name, arguments)
    if effect == Effect.SHELL:
        key = key_of(target)
        return Call(key_of(call_id), effect, key, key, possible_effects=possible_effects(target))
    if is_on_windows(target):
        target = normalize_path(target)
        arguments = arguments | dict.fromkeys(arguments.keys() & TARGETS, target)
    return Call(key_of(call_id), effect, key_of(target), 0 if effect == Effect.READ else _digest(name, arguments))


def with_remote_access(call: Call, use: ToolUse) -> Call:
    """Return a copy of a shell call with `reads` and `replaces` filled in. This parses its command."""
    call = msgspec.structs.replace(call)
    if access := shell_access(use.command_line):
        _set_access(call, access, tuple(map(key_of, access.names)))
    return call


def _index_mcp_call(call_id: int, name: str, arguments: dict[str, Any]) -> Call:
    server, tool = split_mcp_name(name)
    access = mcp_access(tool, arguments)
    resources = tuple(key_of(f"{server} {arguments.get(REPOSITORY)} {id_in(each)}") for each in access.names)
    nouns = tuple(sorted(map(key_of, access.nouns.difference(words_of(server)))))
    call = Call(call_id, access.effect, resources[0] if resources else 0, _digest(name, arguments), nouns)
    call.server = key_of(server)
    _set_access(call, access, resources)
    return call


def _set_access(call: Call, access: ResourceAccess, resources: tuple[int, ...]) -> None:
    if access.effect == Effect.FETCH:
        call.reads = resources
    elif access.effect == Effect.OVERWRITE and resources:
        call.replaces = resources[0]


def _digest(name: str, arguments: dict[str, Any]) -> int:
    return xxh3_64_intdigest(msgspec.json.encode((name, arguments), order="sorted"))
