"""What a call does to a page, an issue or a file elsewhere. It goes by the shape of the call, and not by product."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from .effect import Effect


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
_QUALIFIERS = _words("format type message comment")  # "contentFormat" is no body, and "versionMessage" no version
_GENERIC = _words("repo by or and for with mcp api content detail full")
# What hangs on a resource, and is not its body.
SUBRESOURCES = _words(
    "comment review reply descendant children ancestor status info transition history version revision label metadata "
    "permission attachment diff commit check link watcher worklog property propertie reaction sub"
)
_VERBS = _READS | _REPLACES | _CREATES
MODES = ("operation", "mode", "command", "action", "method", "type")
REPOSITORY = "repo"  # issue numbers and paths are unique only within one
# Every word that the shapes below depend on.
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
_ID_IN_A_LINK = r"(?:/d/)([\w-]{20,})|[/=]([A-Z][A-Z0-9]+-\d+|\d+)(?=[/?#&]|$)"
_LONGEST_NAME = 2000
_REMOTE_COMMANDS = ("curl ", "gh api", "gh issue ", "gh pr ", "gh mr ", "glab ")
_FORGE_COMMAND = r"(?:^|[;&|(\n])\s*(?:gh|glab) (issue|pr|mr) (view|edit|update)\b([^;&|\n]{0,2000})"
_REQUEST = r"(?:^|[;&|(\n])\s*(?:curl|gh api)\b((?:[^;&|\n]|\\\n){0,4000})"
_ADDRESS = r"https?://[^\s\"'?]+|(?<=\s)[\"']?/?repos/[^\s\"'?]+"
_METHOD = r"(?:-X|--request|--method)[ =]?[\"']?([A-Za-z]+)"
_SENDS_DATA = r"\s(?:-[dFfT]|--data[\w-]*|--json|--form|--upload-file|--(?:raw-)?field|--input)\b"


class ResourceAccess(NamedTuple):
    effect: int
    names: tuple[str, ...] = ()  # of the resources, the main one first
    nouns: frozenset[str] = frozenset()  # what the tool says that it works on


@lru_cache(maxsize=2048)
def words_of(name: str) -> tuple[str, ...]:
    """The words of a snake, kebab or camel case name, in lower case and singular."""
    words = (word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name[:200]))
    return tuple(word if word == "status" else word.removesuffix("s") for word in words)


def id_in(name: str) -> str:
    """The same for a link and for the id in it."""
    name = name[:_LONGEST_NAME]
    is_a_link = name.startswith(("http://", "https://", "ari:"))
    found = re.findall(_UUID, name.lower().partition("?")[0])
    if found and (is_a_link or found[-1] == name.lower()) and not name.startswith("ari:"):
        return str(found[-1].replace("-", ""))
    ids = re.findall(_ID_IN_A_LINK, name.partition("#")[0]) if is_a_link else []
    return "".join(ids[-1]) if ids else name


def decode_json_argument(value: Any) -> Any:
    """Some tools take an object as a string of JSON."""
    is_json = isinstance(value, str) and value.startswith("{") and value.rstrip().endswith("}")
    if not is_json:
        return value
    from .decode import load

    return load(value.encode()) or value


def mcp_access(tool: str, given: dict[str, Any]) -> ResourceAccess:
    words = words_of(tool)
    arguments = _flattened(given)
    modes = _mode_words(arguments)
    effect = _effect(words, modes, arguments)
    nouns = frozenset(words) - _VERBS - _GENERIC - _IDS
    if effect == Effect.FETCH and modes & (SUBRESOURCES | _ADDRESSES):  # as in method: "get_comments"
        nouns |= {"info"}
    return ResourceAccess(effect, _names(words, arguments), nouns)


def shell_access(command: str) -> ResourceAccess | None:
    """For `gh` and `curl`. Anything but a plain read or a whole replacement is None."""
    if not any(map(command.__contains__, _REMOTE_COMMANDS)):
        return None
    accesses = [
        *map(_forge_access, re.finditer(_FORGE_COMMAND, command)),
        *map(_web_access, re.finditer(_REQUEST, command)),
    ]
    found = [access for access in accesses if access]
    reads = tuple(name for access in found if access.effect == Effect.FETCH for name in access.names)
    # A command that reads a resource and then writes it has seen it afresh.
    writes = (access for access in found if access.effect == Effect.OVERWRITE and access.names[0] not in reads)
    return next(writes, ResourceAccess(Effect.FETCH, reads) if reads else None)


def _forge_access(command: re.Match[str]) -> ResourceAccess | None:
    kind, verb, rest = command.groups()
    first = next(iter(rest.split()), "").strip("\"'#")
    name = f"{kind} {id_in(first) if not first.startswith('-') else ''}".strip()
    if verb == "view":
        shows_body = "--json" not in rest or "body" in rest
        return ResourceAccess(Effect.FETCH, (name,)) if shows_body else None
    return (
        ResourceAccess(Effect.OVERWRITE, (name,)) if re.search(r"\s(?:-[bFd]\s|--body|--description)", rest) else None
    )


def _web_access(request: re.Match[str]) -> ResourceAccess | None:
    options = request[1]
    address = re.search(_ADDRESS, options)
    stated = re.search(_METHOD, options)
    method = stated[1].upper() if stated else "POST" if re.search(_SENDS_DATA, options) else "GET"
    if not address or re.search('if-match|sha=|"sha"', options, re.IGNORECASE):
        return None
    name = address[0].strip("\"'/")
    if method == "GET":
        return ResourceAccess(Effect.FETCH, (name,))
    replaces = (method == "PUT" and re.search(_SENDS_DATA, options)) or (method == "PATCH" and "body=" in options)
    return ResourceAccess(Effect.OVERWRITE, (name,)) if replaces else None


def _flattened(arguments: dict[str, Any]) -> dict[str, Any]:
    """With the arguments that are one level down, as under `fields` or `data`."""
    parts = (
        decode_json_argument(part)
        for key, part in arguments.items()
        if not _is_body(words_of(key)) or isinstance(part, dict)
    )
    return arguments | {key: value for part in parts if isinstance(part, dict) for key, value in part.items()}


def _mode_words(arguments: dict[str, Any]) -> set[str]:
    """The words of arguments such as `operation: "append"`. A `type` is often a kind of thing, such as "post"."""
    values = {key: words_of(value) for key in MODES if isinstance(value := arguments.get(key), str)}
    return {word for key, words in values.items() if key != "type" or "content" in words for word in words}


def _is_body(key: tuple[str, ...]) -> bool:
    """As `content` is, and `content_file`."""
    words = key[:-1] if key[1:] and key[-1] in _ADDRESSES else key
    return bool(words) and words[-1] in _BODIES


def _effect(tool: tuple[str, ...], modes: set[str], arguments: dict[str, Any]) -> int:
    verb = next((word for word in tool if word in _VERBS or word in _CHANGES), "")
    if verb in _READS:
        return Effect.FETCH
    if not verb or (verb == "post" and _QUERIES.intersection(tool)):  # the name of an HTTP method, as in post_search
        return Effect.OTHER
    saves_anew = verb in ("save", "upsert") and not _names_its_own(tool, arguments)
    if modes & _CREATES or saves_anew or (verb in _CREATES and not {"or", "update"} <= set(tool)):
        return Effect.CREATE
    return Effect.OVERWRITE if verb not in _CHANGES and _replaces_the_body(tool, modes, arguments) else Effect.PATCH


def _replaces_the_body(tool: tuple[str, ...], modes: set[str], arguments: dict[str, Any]) -> bool:
    given = {
        words: value for key, value in arguments.items() if value not in (None, "", False) and (words := words_of(key))
    }
    keys = [words for words in given if words[-1] not in _QUALIFIERS]
    has_version = any(_VERSIONS.intersection(words) and not isinstance(given[words], list) for words in keys)
    if "content" in modes:
        return "replace" in modes and not has_version and not modes & _PARTIAL
    has_body = any(_is_body(key) and not isinstance(given[key], dict) for key in keys)
    return has_body and not has_version and not modes.union(tool, *keys) & _PARTIAL


def _names_its_own(tool: tuple[str, ...], arguments: dict[str, Any]) -> bool:
    """Whether an argument names the very thing that is saved, and not only what it belongs to."""
    names = (words for key, value in arguments.items() if value and (words := words_of(key)))
    return any(words[-1] in _IDS | _ADDRESSES and set(words[:-1]) <= {*tool, "file"} for words in names)


def _names(tool: tuple[str, ...], arguments: dict[str, Any]) -> tuple[str, ...]:
    """The value, or the list of values, of the argument most likely to name the resource."""
    ranked = []
    for key, value in arguments.items():
        words = words_of(key)
        values = tuple(
            str(each)
            for each in (value if isinstance(value, list) else [value])
            if type(each) in (str, int) and each != ""
        )
        own = any(word in tool for word in words[:-1])  # pageId, in updatePage
        if not words or not values or _is_body(words) or (_SCOPES.intersection(words[:-1]) and not own):
            continue
        for rank, endings in enumerate((_IDS, _ADDRESSES, _NAMES)):
            if words[-1] in endings:
                ranked.append((isinstance(value, list), rank, not own, len(words), values))
    return min(ranked)[-1] if ranked else ()
