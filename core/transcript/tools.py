"""What a tool call does, told from its name and arguments."""

import re
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from .entry import Call, Effect, key_of
from .resources import REPOSITORY, Access, id_in, mcp_access, shell_access, words_of

BUILT_IN = {
    "Read": Effect.READ,
    "Edit": Effect.EDIT,
    "MultiEdit": Effect.EDIT,
    "NotebookEdit": Effect.EDIT,
    "Write": Effect.WRITE,
    "Bash": Effect.SHELL,
    "PowerShell": Effect.SHELL,
    "AskUserQuestion": Effect.ASK,
    "EnterPlanMode": Effect.MODE,
    "ExitPlanMode": Effect.MODE,
    "Skill": Effect.MODE,
    "ToolSearch": Effect.LOAD_TOOLS,
    "Agent": Effect.DELEGATE,
    "Task": Effect.DELEGATE,
    "Workflow": Effect.DELEGATE,
    "TodoWrite": Effect.TASK,
    "TaskCreate": Effect.TASK,
    "TaskUpdate": Effect.TASK,
}
TARGETS = ("file_path", "command", "notebook_path")
MCP_PREFIX = "mcp__"
PUBLISHING = re.compile(
    r"(?:^|[;&|(\n])\s*(?:git(?: -[Cc] \S+)* (commit|push)"
    r"|(?:gh|glab) ((?:pr|mr|issue|release) (?:create|comment|merge)))"
    r"(?![\w-])(?![^;&|\n]{0,200}--dry-run)"
)


ALTERING = re.compile(
    r"\b(?:rm|mv|cp|tee|patch|fmt|format|sed -i|git (?:checkout|restore|reset|stash|pull|merge|rebase|apply|revert))\b"
    r"|--(?:fix|write)\b|(?<![0-9&=-])> ?(?!/dev/|&)"
)


def split_mcp_name(name: str) -> tuple[str, str]:
    """The server and the tool in an MCP tool's name."""
    server, _, tool = name.removeprefix(MCP_PREFIX).rpartition("__")
    return server, tool


def describe(call_id: str, name: str, arguments: dict[str, Any]) -> Call:
    if name.startswith(MCP_PREFIX):
        return _describe_mcp(key_of(call_id), name, arguments)
    effect, target = BUILT_IN.get(name, Effect.OTHER), target_of(name, arguments)
    if effect == Effect.SHELL:
        return _describe_command(key_of(call_id), target)
    return Call(key_of(call_id), effect, key_of(target), 0 if effect == Effect.READ else _digest(name, arguments))


def target_of(name: str, arguments: dict[str, Any]) -> str:
    """The file, command or MCP resource that a call works on, or "" if it has none."""
    if name.startswith(MCP_PREFIX):
        return next(iter(mcp_access(split_mcp_name(name)[1], arguments).names), "")
    for key in TARGETS:
        if isinstance(target := arguments.get(key), str):
            return target
    return ""


def _describe_command(call_id: int, command: str) -> Call:
    uses_a_forge = "gh " in command or "glab " in command
    publishes = (uses_a_forge or "git " in command) and PUBLISHING.search(command)
    effect = Effect.PUBLISH if publishes else Effect.ALTER if ALTERING.search(command) else Effect.SHELL
    call = Call(call_id, effect, (key := key_of(command)), key)
    if (uses_a_forge or "curl " in command) and (access := shell_access(command)):
        _note_access(call, access, tuple(map(key_of, access.names)))
    return call


def _describe_mcp(call_id: int, name: str, arguments: dict[str, Any]) -> Call:
    server, tool = split_mcp_name(name)
    access = mcp_access(tool, arguments)
    resources = tuple(key_of(f"{server} {arguments.get(REPOSITORY)} {id_in(each)}") for each in access.names)
    nouns = tuple(sorted(map(key_of, access.nouns.difference(words_of(server)))))
    call = Call(call_id, access.effect, resources[0] if resources else 0, _digest(name, arguments), nouns)
    _note_access(call, access, resources)
    return call


def _note_access(call: Call, access: Access, resources: tuple[int, ...]) -> None:
    if access.effect == Effect.FETCH:
        call.reads = resources
    elif access.effect == Effect.OVERWRITE and resources:
        call.replaces = resources[0]


def _digest(name: str, arguments: dict[str, Any]) -> int:
    return xxh3_64_intdigest(msgspec.json.encode((name, arguments), order="sorted"))
