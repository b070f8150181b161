"""What a record puts into the model's context, piece by piece, each with the length of its text."""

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

_IMAGE_LENGTH = 4_500  # the text that costs about as much as a screenshot
_ATTACHMENTS: dict[str, Part] = {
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
_SKILL_OPENING = "Base directory for this skill"
_REPORT_OPENING = "## Context Usage"
_REPORT_ROW = re.compile(r"^\| ([A-Z][\w ]{1,30}) \| ([\d.]{1,8})(k?) \| [\d.]+% \|$", re.MULTILINE)
_REPORTED: dict[str, Part] = {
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
    call: int = 0  # for a result, the key of its call
    digest: int = 0  # equal for equal text
    is_hidden: bool = False  # its size cannot be told from the transcript


def pieces_of(content: Content) -> list[ContentPiece]:
    record = content.record
    if attachment := dict_in(record, "attachment"):
        return list(_attachment(content, attachment))
    return [piece for block in blocks_in(record.get("message")) for piece in _block(record, block)]


def _block(record: Json, block: Json) -> Iterator[ContentPiece]:
    match block.get("type"):
        case "text":
            text = text_in(block, "text")
            yield ContentPiece(_speaker(record, text), len(text), digest=key_of(text))
        case "thinking" | "redacted_thinking":
            sealed = text_in(block, "signature") or text_in(block, "data")
            yield ContentPiece("thinking", max(len(text_in(block, "thinking")), len(sealed) // 2), is_hidden=True)
        case "tool_use" | "server_tool_use":
            use = ToolUse("", text_in(block, "name"), dict_in(block, "input"))
            yield ContentPiece("tool calls", len(dump(use.arguments)), use.summary[:300])
        case "tool_result":
            yield from _result(block)
        case "image" | "document":
            yield ContentPiece(
                "images", _IMAGE_LENGTH, digest=key_of(text_in(block.get("source"), "data")), is_hidden=True
            )
        case _:
            yield ContentPiece("other results", _length(block), is_hidden=True)


def _speaker(record: Json, text: str) -> Part:
    if record.get("type") == "assistant":
        return "replies"
    if record.get("isCompactSummary"):
        return "summary"
    if record.get("isMeta"):
        return "skills" if text.startswith(_SKILL_OPENING) or record.get("sourceToolUseID") else "reminders"
    return "prompts"


def _result(block: Json) -> Iterator[ContentPiece]:
    call = key_of(text_in(block, "tool_use_id"))
    parts = blocks_in(block)
    text = "\n".join(text_in(part, "text") for part in parts)
    yield ContentPiece("other results", len(text), call=call, digest=key_of(text))
    for part in parts:
        if part.get("type") == "tool_reference":  # it loads the tool's definition
            yield ContentPiece("tools", _IMAGE_LENGTH // 2, text_in(part, "tool_name"), is_hidden=True)
        elif part.get("type") in ("image", "document"):
            yield from (piece._replace(call=call) for piece in _block({}, part))


def _attachment(content: Content, attachment: Json) -> Iterator[ContentPiece]:
    kind = text_in(attachment, "type")
    if kind == "queued_command":
        yield ContentPiece("prompts", len(content.text))
    elif kind == "instructions":
        yield from (
            ContentPiece("memory files", _length(file), text_in(file, "path")) for file in dicts_in(attachment, "files")
        )
    elif not _NOT_SENT.match(kind):
        name = text_in(attachment, "filename") or text_in(attachment, "path") or kind.replace("_", " ")
        yield ContentPiece(_ATTACHMENTS.get(kind, "reminders"), _length(attachment), name)


def _length(value: Any) -> int:
    return len(dump(value))


def shape_lengths(content: Content) -> dict[Part, int]:
    """The lengths of the system prompt and the loaded tools, from a record that holds them."""
    shape = dict_in(content.record, "shape")
    return {
        "system prompt": sum(len(text_in(block, "text")) for block in dicts_in(shape, "system")),
        "tools": sum(_length(tool) for tool in dicts_in(shape, "tools") if not tool.get("defer_loading")),
    }


def reported_setup(text: str) -> dict[Part, int]:
    """The client's own counts, from the table that /context writes."""
    counts: dict[Part, int] = {}
    for name, number, thousands in _REPORT_ROW.findall(text) if text.startswith(_REPORT_OPENING) else ():
        if (part := _REPORTED.get(name)) and number.count(".") < 2 and number != ".":
            counts[part] = counts.get(part, 0) + round(float(number) * (1000 if thousands else 1))
    return counts
