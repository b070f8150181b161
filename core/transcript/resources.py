"""Infers how a tool call accesses a remote resource, such as a page, an issue or a file.

It relies on the words in the tool's name and arguments, not on knowledge of specific products.
"""

import re
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from ..shell.effects import ShellEffect
from .effect import Effect

if TYPE_CHECKING:  # The hook's fast path imports this module, and must not import the parser.
    from ..shell.classify import Command, CommandLine


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_READS = _words("get read fetch view retrieve show load open download")
_REPLACES = _words("update write put set replace save edit overwrite upsert modify")
_CREATES = _words("create add post send publish submit reply")
_CHANGES = _words("append patch insert delete remove merge push move close archive transition deploy upload")
_QUERIES = _words("search query list")
_PARTIAL = _words("append prepend patch insert find old search diff range selection section line regex index")
_BODIES = _words("body content description text markdown html document data value note source")
_VERSIONS = _words("version revision etag sha rev expected match checksum")
_IDS = _words("id key uuid gid number identifier")
_ADDRESSES = _words("path filepath filename file uri url slug permalink")
_NAMES = _words("name title")
_SCOPES = _words("cloud workspace space team project parent owner org account user site tenant assignee state status")
_QUALIFIERS = _words("format type message comment")  # "contentFormat" is not a body, nor "versionMessage" a version.
_GENERIC = _words("repo by or and for with mcp api content detail full")
# Things that are attached to a resource but are not its body.
SUBRESOURCES = _words(
    "comment review reply descendant children ancestor status info transition history version revision label metadata "
    "permission attachment diff commit check link watcher worklog property propertie reaction sub"
)
_VERBS = _READS | _REPLACES | _CREATES
MODES = ("operation", "mode", "command", "action", "method", "type")
REPOSITORY = "repo"  # Issue numbers and paths are unique only within a repository.
# Every word that the classification below depends on.
VOCABULARY = _VERBS.union(
    _CHANGES,
    _QUERIES,
    _PARTIAL,
    _BODIES,
    _VERSIONS,
    _IDS,
    _ADDRESSES,
    _NAMES,
    _SCOPES,
    MODES,
    _QUALIFIERS,
    _GENERIC,
    SUBRESOURCES,
)

_UUID = r"(?<![0-9a-f])[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}(?![0-9a-f])"
_ID_IN_URL = r"(?:/d/)([\w-]{20,})|[/=]([A-Z][A-Z0-9]+-\d+|\d+)(?=[/?#&]|$)"
_MAX_NAME_CHARS = 2000
_FORGE_SWITCHES = ("-c", "--comments")  # The options of `gh issue view` that take no value.


class ResourceAccess(NamedTuple):
    effect: int
    names: tuple[str, ...] = ()  # the resources' names, the main one first
    nouns: frozenset[str] = frozenset()  # the words in the tool's name that say what it works on


@lru_cache(maxsize=2048)
def words_of(name: str) -> tuple[str, ...]:
    """Split a snake, kebab or camel case name into lowercase, singular words."""
    words = (word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name[:200]))
    return tuple(word if word == "status" else word.removesuffix("s") for word in words)


def is_id(key: str) -> bool:
    """Return whether a key in a tool's output holds a resource's id or address."""
    return not (_IDS | _ADDRESSES).isdisjoint(words_of(key)[-1:])


def is_main_body(key: str) -> bool:
    return key in ("body", "content", "description", "markdown")


def id_in(name: str) -> str:
    """Return the resource id in a URL, or else the name itself, so that a URL and its id compare equal."""
    name = name[:_MAX_NAME_CHARS]
    is_url = name.startswith(("http://", "https://", "ari:"))
    found = re.findall(_UUID, name.lower().partition("?")[0])
    if found and (is_url or found[-1] == name.lower()) and not name.startswith("ari:"):
        return str(found[-1].replace("-", ""))
    ids = re.findall(_ID_IN_URL, name.partition("#")[0]) if is_url else []
    return "".join(ids[-1]) if ids else name


def decode_json_argument(value: Any) -> Any:
    """Decode an argument that is a JSON object in a string, as some tools expect. Return any other value unchanged."""
    is_json = isinstance(value, str) and value.startswith("{") and value.rstrip().endswith("}")
    if not is_json:
        return value
    from .decode import load

    return load(value.encode()) or value


def mcp_access(tool: str, raw_arguments: dict[str, Any]) -> ResourceAccess:
    words = words_of(tool)
    arguments = _flattened(raw_arguments)
    modes = _mode_words(arguments)
    effect = _effect(words, modes, arguments)
    nouns = frozenset(words) - _VERBS - _GENERIC - _IDS
    if effect == Effect.FETCH and modes & (SUBRESOURCES | _ADDRESSES):  # as in method: "get_comments"
        nouns |= {"info"}
    return ResourceAccess(effect, _resource_names(words, arguments), nouns)


def shell_access(line: "CommandLine") -> ResourceAccess | None:
    """Return the resource that a command line replaces, or else those that it reads, or None if it does neither."""
    reads = tuple(_resource_name(command) for command in line.having(ShellEffect.READS_REMOTE) if _shows_body(command))
    for command in line.having(ShellEffect.REPLACES_REMOTE):
        if (name := _resource_name(command)) not in reads:  # A line that reads first does not write from a stale read.
            return ResourceAccess(Effect.OVERWRITE, (name,))
    return ResourceAccess(Effect.FETCH, reads) if reads else None


def _resource_name(command: "Command") -> str:
    """Return a request's URL, or a name such as "issue 7". With no number, it is the current branch's."""
    if command.url:
        return command.url
    kind = command.subcommands[0]
    references = (
        word
        for previous, word in pairwise(("", *command.arguments))
        if not word.startswith("-") and (previous in _FORGE_SWITCHES or not previous.startswith("-") or "=" in previous)
    )
    return f"{kind} {id_in(next(references, '').lstrip('#'))}".strip()


def _shows_body(command: "Command") -> bool:
    """Return whether a command prints a resource's body. `gh issue view --json state` prints only that field."""
    arguments = " ".join(command.arguments)
    return bool(command.url) or "--json" not in arguments or "body" in arguments


def _flattened(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a call's arguments merged with those nested one level down, such as under `fields` or `data`."""
    parts = (
        decode_json_argument(part)
        for key, part in arguments.items()
        if not _is_body(words_of(key)) or isinstance(part, dict)
    )
    return arguments | {key: value for part in parts if isinstance(part, dict) for key, value in part.items()}


def _mode_words(arguments: dict[str, Any]) -> set[str]:
    """Return the words in arguments that select a mode, such as `operation: "append"`.

    `type` counts only if it mentions content, because it often names a kind of object, such as "post".
    """
    values = {key: words_of(value) for key in MODES if isinstance(value := arguments.get(key), str)}
    return {word for key, words in values.items() if key != "type" or "content" in words for word in words}


def _is_body(key: tuple[str, ...]) -> bool:
    """Return whether an argument's name denotes a resource's body, as `content` and `content_file` do."""
    words = key[:-1] if key[1:] and key[-1] in _ADDRESSES else key
    return bool(words) and words[-1] in _BODIES


def _effect(tool: tuple[str, ...], modes: set[str], arguments: dict[str, Any]) -> int:
    verb = next((word for word in tool if word in _VERBS or word in _CHANGES), "")
    if verb in _READS:
        return Effect.FETCH
    if not verb or (verb == "post" and _QUERIES.intersection(tool)):  # "post" is the HTTP method in post_search.
        return Effect.OTHER
    saves_new_resource = verb in ("save", "upsert") and not _identifies_resource(tool, arguments)
    if modes & _CREATES or saves_new_resource or (verb in _CREATES and not {"or", "update"} <= set(tool)):
        return Effect.CREATE
    if verb not in _CHANGES and _replaces_body(tool, modes, arguments):
        return Effect.OVERWRITE
    return Effect.PATCH


def _replaces_body(tool: tuple[str, ...], modes: set[str], arguments: dict[str, Any]) -> bool:
    values_by_key = {
        words: value for key, value in arguments.items() if value not in (None, "", False) and (words := words_of(key))
    }
    keys = [words for words in values_by_key if words[-1] not in _QUALIFIERS]
    has_version = any(_VERSIONS.intersection(words) and not isinstance(values_by_key[words], list) for words in keys)
    if "content" in modes:
        return "replace" in modes and not has_version and not modes & _PARTIAL
    has_body = any(_is_body(key) and not isinstance(values_by_key[key], dict) for key in keys)
    return has_body and not has_version and not modes.union(tool, *keys) & _PARTIAL


def _identifies_resource(tool: tuple[str, ...], arguments: dict[str, Any]) -> bool:
    """Return whether an argument identifies the saved resource itself, rather than only its container."""
    names = (words for key, value in arguments.items() if value and (words := words_of(key)))
    return any(words[-1] in _IDS | _ADDRESSES and set(words[:-1]) <= {*tool, "file"} for words in names)


def _resource_names(tool: tuple[str, ...], arguments: dict[str, Any]) -> tuple[str, ...]:
    """Return the value or values of the argument that most likely identifies the resource."""
    ranked = []
    for key, value in arguments.items():
        words = words_of(key)
        items = value if isinstance(value, list) else [value]
        values = tuple(str(item) for item in items if type(item) in (str, int) and item != "")
        matches_tool = any(word in tool for word in words[:-1])  # as with pageId in updatePage
        if not words or not values or _is_body(words) or (_SCOPES.intersection(words[:-1]) and not matches_tool):
            continue
        for rank, endings in enumerate((_IDS, _ADDRESSES, _NAMES)):
            if words[-1] in endings:
                ranked.append((isinstance(value, list), rank, not matches_tool, len(words), values))
    return min(ranked)[-1] if ranked else ()
