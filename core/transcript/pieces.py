"""Splits a transcript record into the pieces that it adds to the context window, each with its text length."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from .content import Content, ToolUse, blocks_in, dict_in, dicts_in, text_in
from .decode import Json, dump
from .entry import key_of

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
    "deferred_tools_delta": "tools",
    "mcp_instructions_delta": "tools",
    "agent_listing_delta": "tools",
    "file": "files read",
    "directory": "files read",
    "edited_text_file": "files read",
}
_NOT_SENT = re.compile(r"hook_(?!additional|blocking)|async_hook|prompt_snapshot|command_permissions|.*_record|already")
_SKILL_PREFIX = "Base directory for this skill"
_REPORT_HEADING = "## Context Usage"
_REPORT_ROW = re.compile(r"^\| ([A-Z][\w ]{1,30}) \| ([\d.]{1,8})(k?) \| [\d.]+% \|$", re.MULTILINE)
_PARTS_BY_REPORT_LABEL: dict[str, Part] = {
    "System prompt": "system prompt",
    "System tools": "tools",
    "MCP tools": "tools",
    "Custom agents": "tools",
    "Memory files": "memory files",
    "Skills": "skills",
}


class ContentPiece(NamedTuple):
    part: Part
    length: int
    name: str = ""
    call: int = 0  # for a tool result, the key of its call
    digest: int = 0  # a hash of the text
    is_hidden: bool = False  # the transcript does not show its true size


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
            yield ContentPiece("tools", _IMAGE_LENGTH // 2, text_in(part, "tool_name"), is_hidden=True)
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
    elif not _NOT_SENT.match(kind):
        name = text_in(attachment, "filename") or text_in(attachment, "path") or kind.replace("_", " ")
        yield ContentPiece(_PARTS_BY_ATTACHMENT.get(kind, "reminders"), _json_length(attachment), name)


def _json_length(value: Any) -> int:
    return len(dump(value))


def shape_lengths(content: Content) -> dict[Part, int]:
    """Return the lengths of the system prompt and the loaded tool definitions in an `api-request-shape` record."""
    shape = dict_in(content.record, "shape")
    return {
        "system prompt": sum(len(text_in(block, "text")) for block in dicts_in(shape, "system")),
        "tools": sum(_json_length(tool) for tool in dicts_in(shape, "tools") if not tool.get("defer_loading")),
    }


def reported_setup(text: str) -> dict[Part, int]:
    """Return Claude Code's own token counts, parsed from the table that /context prints."""
    counts: dict[Part, int] = {}
    if not text.startswith(_REPORT_HEADING):
        return counts
    for name, number, thousands in _REPORT_ROW.findall(text):
        if (part := _PARTS_BY_REPORT_LABEL.get(name)) and number.count(".") < 2 and number != ".":
            counts[part] = counts.get(part, 0) + round(float(number) * (1000 if thousands else 1))
    return counts
