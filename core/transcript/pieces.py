"""Splits a transcript record into the pieces that it adds to the context window, each with its text length."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from ..settings import parse_tokens
from .content import Content, ToolUse, blocks_in, dict_in, dicts_in, strings_in, text_in
from .decode import Json, dump
from .entry import key_of
from .tools import MCP_PREFIX, split_mcp_name

Part = Literal[
    "system prompt",
    "tools",
    "system prompt and tools",
    "memory files",
    "skills",
    "summary",
    "prompts",
    "replies",
    "thinking",
    "tool calls",
    "files read",
    "commands",
    "other results",
    "images",
    "reminders",
    "earlier turns",
    "not recorded",
]
SETUP: tuple[Part, ...] = ("system prompt", "tools", "system prompt and tools", "memory files", "skills")

_IMAGE_LENGTH = 4_500  # the length of text that uses about as many tokens as a screenshot
_PARTS_BY_ATTACHMENT: dict[str, Part] = {
    "instructions": "memory files",
    "nested_memory": "memory files",
    "skill_listing": "skills",
    "invoked_skills": "skills",
    "agent_listing_delta": "tools",
    "file": "files read",
    "directory": "files read",
    "edited_text_file": "files read",
}
_NOT_SENT = re.compile(r"hook_(?!additional|blocking)|async_hook|prompt_snapshot|command_permissions|.*_record|already")
_SKILL_PREFIX = "Base directory for this skill"
_REPORT_HEADING = "## Context Usage"
_SIZE = r"([\d.]{1,8}k?)"
_REPORT_ROW = re.compile(rf"^\| ([A-Z][\w ]{{1,30}}) \| {_SIZE} \| [\d.]+% \|$", re.MULTILINE)
_MCP_ROW = re.compile(rf"^\| ({MCP_PREFIX}\S+) \| [^|\n]+ \| {_SIZE} \|$", re.MULTILINE)
_MEMORY_ROW = re.compile(rf"^\| \w+ \| ([^|\n]+\.md) \| {_SIZE} \|$", re.MULTILINE)
_MCP_ANNOUNCEMENTS = ("deferred_tools_delta", "mcp_instructions_delta")
MCP_SERVER = "MCP server "  # The start of the name of a piece that comes from one.


class ContentPiece(NamedTuple):
    part: Part
    length: int
    name: str = ""
    call: int = 0  # for a tool result, the key of its call
    digest: int = 0  # a hash of the text
    is_hidden: bool = False  # the transcript does not show its true size


class SetupSource(NamedTuple):
    """Where a piece of the setup comes from: an MCP server, a memory file, or "" for the rest of its part."""

    part: Part
    name: str = ""


_SOURCES_BY_REPORT_LABEL = {
    "System prompt": SetupSource("system prompt"),
    "System tools": SetupSource("tools", "built-in tools"),
    "MCP tools": SetupSource("tools", "MCP tools"),
    "Custom agents": SetupSource("tools", "agent listing"),
    "Memory files": SetupSource("memory files"),
    "Skills": SetupSource("skills", "skill listing"),
}


def pieces_of(content: Content) -> list[ContentPiece]:
    record = content.record
    if attachment := dict_in(record, "attachment"):
        return list(_attachment_pieces(content, attachment))
    return [piece for block in blocks_in(record.get("message")) for piece in _block_pieces(record, block)]


def _block_pieces(record: Json, block: Json) -> Iterator[ContentPiece]:
    match block.get("type"):
        case "text":
            text = text_in(block, "text")
            yield ContentPiece(_part_of_text(record, text), len(text), digest=key_of(text))
        case "thinking" | "redacted_thinking":
            encrypted = text_in(block, "signature") or text_in(block, "data")
            yield ContentPiece("thinking", max(len(text_in(block, "thinking")), len(encrypted) // 2), is_hidden=True)
        case "tool_use" | "server_tool_use":
            use = ToolUse("", text_in(block, "name"), dict_in(block, "input"))
            yield ContentPiece("tool calls", len(dump(use.arguments)), use.summary[:300])
        case "tool_result":
            yield from _result_pieces(block)
        case "image" | "document":
            yield ContentPiece(
                "images", _IMAGE_LENGTH, digest=key_of(text_in(block.get("source"), "data")), is_hidden=True
            )
        case _:
            yield ContentPiece("other results", _json_length(block), is_hidden=True)


def _part_of_text(record: Json, text: str) -> Part:
    if record.get("type") == "assistant":
        return "replies"
    if record.get("isCompactSummary"):
        return "summary"
    if record.get("isMeta"):
        return "skills" if text.startswith(_SKILL_PREFIX) or record.get("sourceToolUseID") else "reminders"
    return "prompts"


def _result_pieces(block: Json) -> Iterator[ContentPiece]:
    call = key_of(text_in(block, "tool_use_id"))
    parts = blocks_in(block)
    text = "\n".join(text_in(part, "text") for part in parts)
    yield ContentPiece("other results", len(text), call=call, digest=key_of(text))
    for part in parts:
        if part.get("type") == "tool_reference":  # A reference loads the tool's definition.
            yield ContentPiece("tools", _IMAGE_LENGTH // 2, _owner_of(text_in(part, "tool_name")), is_hidden=True)
        elif part.get("type") in ("image", "document"):
            yield from (piece._replace(call=call) for piece in _block_pieces({}, part))


def _attachment_pieces(content: Content, attachment: Json) -> Iterator[ContentPiece]:
    kind = text_in(attachment, "type")
    if kind == "queued_command":
        yield ContentPiece("prompts", len(content.text))
    elif kind == "instructions":
        yield from (
            ContentPiece("memory files", _json_length(file), text_in(file, "path"))
            for file in dicts_in(attachment, "files")
        )
    elif kind in _MCP_ANNOUNCEMENTS:
        yield from _announced_pieces(attachment)
    elif not _NOT_SENT.match(kind):
        name = (
            text_in(attachment, "filename")
            or text_in(attachment, "path")
            or kind.removesuffix("_delta").replace("_", " ")
        )
        yield ContentPiece(_PARTS_BY_ATTACHMENT.get(kind, "reminders"), _json_length(attachment), name)


def _announced_pieces(attachment: Json) -> Iterator[ContentPiece]:
    """Yield, for each MCP server, the instructions or the tool names that an attachment announces."""
    names, blocks = strings_in(attachment, "addedNames"), strings_in(attachment, "addedBlocks")
    lengths: Counter[str] = Counter()
    if blocks:
        for name, block in zip(names, blocks, strict=False):
            lengths[MCP_SERVER + re.sub(r"[^\w-]", "_", name, flags=re.ASCII)] += len(block)  # as in its tools' names
    else:
        for name in names:
            lengths[_owner_of(name) if name.startswith(MCP_PREFIX) else "deferred tool listing"] += len(name) + 1
    return (ContentPiece("tools", length, owner) for owner, length in lengths.items())


def _owner_of(tool: str) -> str:
    return MCP_SERVER + split_mcp_name(tool)[0] if tool.startswith(MCP_PREFIX) else "built-in tools"


def _json_length(value: Any) -> int:
    return len(dump(value))


def shape_lengths(content: Content) -> dict[SetupSource, int]:
    """Return the lengths of the system prompt and the loaded tool definitions in an `api-request-shape` record."""
    shape = dict_in(content.record, "shape")
    prompt = sum(len(text_in(block, "text")) for block in dicts_in(shape, "system"))
    lengths: Counter[SetupSource] = Counter()
    for tool in dicts_in(shape, "tools"):
        if not tool.get("defer_loading"):
            lengths[SetupSource("tools", _owner_of(text_in(tool, "name")))] += _json_length(tool)
    return {SetupSource("system prompt"): prompt, **lengths} if prompt and lengths else {}


def reported_setup(text: str) -> dict[SetupSource, int]:
    """Return Claude Code's own token counts, parsed from the tables that /context prints."""
    counts: Counter[SetupSource] = Counter()
    if not text.startswith(_REPORT_HEADING):
        return counts
    for label, size in _REPORT_ROW.findall(text):
        if source := _SOURCES_BY_REPORT_LABEL.get(label):
            counts[source] += parse_tokens(size)
    servers = [(SetupSource("tools", _owner_of(tool)), size) for tool, size in _MCP_ROW.findall(text)]
    files = [(SetupSource("memory files", path), size) for path, size in _MEMORY_ROW.findall(text)]
    for label, details in (("MCP tools", servers), ("Memory files", files)):
        # The details also list deferred tools, which the total leaves out, so they only divide that total.
        if listed := sum(parse_tokens(size) for _, size in details):
            total = counts.pop(_SOURCES_BY_REPORT_LABEL[label], 0)
            for source, size in details:
                counts[source] += round(parse_tokens(size) * total / listed)
    return +counts
