"""What a tool call does, told from its name and arguments. MCP tools are told by shape, not by product."""

import re
from functools import lru_cache
from typing import Any

import msgspec
from xxhash import xxh3_64_intdigest

from .entry import Call, Effect, key_of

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
REPOSITORY = "repo"  # issue numbers and paths are unique only within one
PUBLISHING = re.compile(
    r"(?:^|[;&|(\n])\s*(?:git(?: -[Cc] \S+)* (commit|push)"
    r"|(?:gh|glab) ((?:pr|mr|issue|release) (?:create|comment|merge)))"
    r"(?![\w-])(?![^;&|\n]{0,200}--dry-run)"
)


ALTERING = re.compile(
    r"\b(?:rm|mv|cp|tee|patch|fmt|format|sed -i|git (?:checkout|restore|reset|stash|pull|merge|rebase|apply|revert))\b"
    r"|--(?:fix|write)\b|(?<![0-9&=-])> ?(?!/dev/|&)"
)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = _words("get read fetch view retrieve show load open download")
_REPLACES = _words("update write put set replace save edit overwrite upsert modify")
_CREATES = _words("create add post send publish submit reply")
_QUERIES = _words("search query list")
_PARTIAL = _words("append prepend patch insert find old search diff range selection section line regex")
_BODIES = _words("body content description text markdown html document data value note source")
_VERSIONS = _words("version revision etag sha rev expected match checksum")
_IDS = _words("id key uuid gid number identifier")
_ADDRESSES = _words("path filepath filename file uri url slug permalink")
_NAMES = _words("name title")
_SCOPES = _words("cloud workspace space team project parent owner org account user site tenant assignee state status")
MODES = ("operation", "mode", "command", "action", "method")
_QUALIFIERS = _words("format type message comment")  # "contentFormat" is no body, and "versionMessage" no version
_GENERIC = _words("repo by or and for with mcp api content detail info full")
_VERBS = _READS | _REPLACES | _CREATES
# Every word that the shapes below depend on.
VOCABULARY = _VERBS.union(
    _QUERIES, _PARTIAL, _BODIES, _VERSIONS, _IDS, _ADDRESSES, _NAMES, _SCOPES, MODES, _QUALIFIERS, _GENERIC
)


@lru_cache(maxsize=2048)
def words_of(name: str) -> tuple[str, ...]:
    """The words of a snake, kebab or camel case name, in lower case and singular."""
    words = (word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name[:200]))
    return tuple(word if word == "status" else word.removesuffix("s") for word in words)


def split_mcp_name(name: str) -> tuple[str, str]:
    """The server and the tool in an MCP tool's name."""
    server, _, tool = name.removeprefix(MCP_PREFIX).rpartition("__")
    return server, tool


def describe(call_id: str, name: str, arguments: dict[str, Any]) -> Call:
    effect, target = BUILT_IN.get(name, Effect.OTHER), target_of(name, arguments)
    if effect == Effect.SHELL:
        publishes = ("git " in target or "gh " in target or "glab " in target) and PUBLISHING.search(target)
        effect = Effect.PUBLISH if publishes else Effect.ALTER if ALTERING.search(target) else effect
        return Call(key_of(call_id), effect, (command := key_of(target)), command)
    if name.startswith(MCP_PREFIX):
        server, tool = split_mcp_name(name)
        nouns = set(words_of(tool)) - _VERBS - _GENERIC - _IDS - set(words_of(server))
        resource = key_of(f"{server} {arguments.get(REPOSITORY)} {target}") if target else 0
        effect = _mcp_effect(words_of(tool), _flattened(arguments))
        return Call(key_of(call_id), effect, resource, _digest(name, arguments), tuple(sorted(map(key_of, nouns))))
    return Call(key_of(call_id), effect, key_of(target), 0 if effect == Effect.READ else _digest(name, arguments))


def target_of(name: str, arguments: dict[str, Any]) -> str:
    """The file, command or MCP resource that a call works on, or "" if it has none."""
    if name.startswith(MCP_PREFIX):
        return _resource(words_of(split_mcp_name(name)[1]), _flattened(arguments))
    for key in TARGETS:
        if isinstance(target := arguments.get(key), str):
            return target
    return ""


def _flattened(arguments: dict[str, Any]) -> dict[str, Any]:
    """With the arguments that are one level down, as under `fields` or `data`."""
    inner = {key: value for part in arguments.values() if isinstance(part, dict) for key, value in part.items()}
    return arguments | inner


def _mode_words(arguments: dict[str, Any]) -> set[str]:
    """The words of arguments such as `operation: "append"`, which say how a tool writes."""
    return {word for key in MODES if isinstance(value := arguments.get(key), str) for word in words_of(value)}


def _digest(name: str, arguments: dict[str, Any]) -> int:
    return xxh3_64_intdigest(msgspec.json.encode((name, arguments), order="sorted"))


def _mcp_effect(tool: tuple[str, ...], arguments: dict[str, Any]) -> int:
    verb = next((word for word in tool if word in _VERBS or word in ("append", "patch", "insert")), "")
    if verb in _READS:
        return Effect.FETCH
    if _QUERIES.intersection(tool) and verb in ("", "post"):  # the name of an HTTP method, as in post_search
        return Effect.OTHER
    if _mode_words(arguments) & _CREATES or (verb in ("save", "upsert") and not _names_its_own(tool, arguments)):
        return Effect.CREATE
    if verb in _CREATES and not {"or", "update"} <= set(tool):
        return Effect.CREATE
    if not verb:
        return Effect.OTHER
    given = [words for key, value in arguments.items() if value not in (None, "", False) and (words := words_of(key))]
    keys = [words for words in given if words[-1] not in _QUALIFIERS]
    modes = _mode_words(arguments)
    said = modes.union(tool, *keys)
    has_body = any(words[-1] in _BODIES for words in keys) or {"replace", "content"} <= modes
    has_version = any(_VERSIONS.intersection(words) for words in keys)
    return Effect.OVERWRITE if has_body and not has_version and not said & _PARTIAL else Effect.PATCH


def _names_its_own(tool: tuple[str, ...], arguments: dict[str, Any]) -> bool:
    """Whether an argument names the very thing that is saved, and not only what it belongs to."""
    names = (words for key, value in arguments.items() if value and (words := words_of(key)))
    return any(words[-1] in _IDS | _ADDRESSES and set(words[:-1]) <= {*tool, "file"} for words in names)


def _resource(tool: tuple[str, ...], arguments: dict[str, Any]) -> str:
    """The value of the argument most likely to name the resource."""
    ranked = []
    for key, value in arguments.items():
        words = words_of(key)
        if not words or isinstance(value, bool) or not isinstance(value, str | int) or value == "":
            continue
        own = any(word in tool for word in words[:-1])  # pageId, in updatePage
        if _SCOPES.intersection(words[:-1]) and not own:
            continue
        for rank, endings in enumerate((_IDS, _ADDRESSES, _NAMES)):
            if words[-1] in endings:
                ranked.append((rank, not own, len(words), str(value)))
    return min(ranked)[-1] if ranked else ""
