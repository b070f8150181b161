"""Finds a remote resource, such as an issue or a page, in the JSON that a read or a listing returned."""

from collections.abc import Iterator
from typing import Any

from ..words import one_line
from . import resources
from .content import ToolUse, text_in
from .decode import Json, load
from .tools import MCP_PREFIX, split_mcp_name

_MAX_DEPTH = 6
_CUT_MARKS = ("...", "…", "truncated]", "truncated)")


def listed_whole(listing: ToolUse, output: str, write: ToolUse, earlier_output: str) -> bool:
    """Return whether a call's output has the whole body of the resource that `write` replaces."""
    if not _has_same_scope(listing, write):
        return False
    known = [body for item in _items(earlier_output, write) if (body := _body_of(item))]
    for item in _items(output, write):
        body = _body_of(item)
        is_excerpt = body.rstrip().endswith(_CUT_MARKS) or any(old != body and old.startswith(body) for old in known)
        if body and not is_excerpt:
            return True
    return False


def resource_name(write: ToolUse, read_output: str) -> str:
    """Return a name by which its owner knows a resource, such as "issue 731 (Kiln overshoots) in acme/kiln"."""
    arguments = write.arguments
    name = write.resource
    if write.name.startswith(MCP_PREFIX) and "/" not in name:
        server, tool = split_mcp_name(write.name)
        nouns = resources.mcp_access(tool, arguments).nouns.difference(resources.words_of(server))
        name = " ".join([*(word for word in resources.words_of(tool) if word in nouns), name])
    titles = (text_in(each, "title") for each in (arguments, *_items(read_output, write)))
    if (title := next(filter(None, titles), "")) and title not in name:
        name += f" ({one_line(title, 60)})"
    place = "/".join(filter(None, (text_in(arguments, "owner"), text_in(arguments, resources.REPOSITORY))))
    return f"{name} in {place}" if place else name


def _has_same_scope(listing: ToolUse, write: ToolUse) -> bool:
    """Return whether two calls go to the same server and repository, and the first does not list only comments."""
    if not write.name.startswith(MCP_PREFIX):
        kind = write.resource.partition(" ")[0]
        commands = listing.command_line.commands if listing.name == write.name else ()
        return any(command.subcommands[:1] == (kind,) for command in commands)
    server, tool = split_mcp_name(listing.name)
    repositories = {text_in(use.arguments, resources.REPOSITORY) for use in (listing, write)} - {""}
    is_about_parts = not resources.SUBRESOURCES.isdisjoint(resources.words_of(tool))
    return server == split_mcp_name(write.name)[0] and len(repositories) < 2 and not is_about_parts


def _items(output: str, write: ToolUse) -> Iterator[Json]:
    """Yield the objects in a JSON output that have the id of the resource that `write` replaces."""
    wanted = resources.id_in(write.resource.rpartition(" ")[2])
    for item in _objects(load(f'{{"output":{output}}}'.encode()), _MAX_DEPTH):
        ids = (value for key, value in item.items() if resources.is_id(key) and isinstance(value, str | int))
        if any(resources.id_in(str(value)) == wanted for value in ids):
            yield item


def _objects(value: Any, depth: int) -> Iterator[Json]:
    if isinstance(value, dict):
        yield value
    if depth and isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _objects(child, depth - 1)


def _body_of(item: Json) -> str:
    bodies = (value for key, value in item.items() if isinstance(value, str) and resources.is_main_body(key))
    return max(bodies, key=len, default="")
