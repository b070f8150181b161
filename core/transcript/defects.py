"""Finds the content in a transcript record that the API may reject."""

import base64
import io
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from .content import blocks_in, dicts_in, text_in
from .decode import Json, load

Defect = Literal[
    "image", "document", "tool reference", "thinking", "empty text", "invalid field", "broken text", "server result"
]

_VALID_NAME = re.compile(r"[\w.:/-]{1,128}", re.ASCII)
_VALID_ID = re.compile(r"[\w-]+", re.ASCII)
_BROKEN_TEXT = re.compile(
    rb"\\u0000|\\ud[89ab][0-9a-f]{2}(?!\\ud[c-f])|(?<!\\ud[89ab][0-9a-f]{2})\\ud[c-f][0-9a-f]{2}", re.IGNORECASE
)
_IMAGE_HEADER_CHARS = 400_000  # how much base64 to decode to find an image's dimensions


class RecordDefects(NamedTuple):
    kinds: frozenset[Defect]
    images: int
    longest_side: int  # of any image, in pixels
    largest_image: int  # in characters of base64


def find_defects(data: bytes) -> RecordDefects:
    blocks = list(_all_blocks((load(data) or {}).get("message")))
    kinds = {defect for block in blocks if (defect := _defect_of(block))}
    if _BROKEN_TEXT.search(data):
        kinds.add("broken text")
    images = [text_in(block.get("source"), "data") for block in blocks if block.get("type") == "image"]
    longest_side = max(map(_longest_side, images), default=0)
    return RecordDefects(frozenset(kinds), len(images), longest_side, max(map(len, images), default=0))


def has_valid_name(call: Json) -> bool:
    return _VALID_NAME.fullmatch(text_in(call, "name")) is not None


def is_valid_id(call_id: str, *, is_server_tool: bool) -> bool:
    return _VALID_ID.fullmatch(call_id) is not None and (not is_server_tool or call_id.startswith("srvtoolu_"))


def is_server_result(block: Json) -> bool:
    return text_in(block, "type").endswith("_tool_result")


def _all_blocks(container: object) -> Iterator[Json]:
    for block in blocks_in(container):
        yield block
        if block.get("type") == "tool_result" and isinstance(block.get("content"), list):
            yield from blocks_in(block)
        yield from dicts_in(block.get("content"), "tool_references")  # from a server-side tool search


def _defect_of(block: Json) -> Defect | None:
    match kind := block.get("type"):
        case "image":
            return "image"
        case "document":
            return "document"
        case "tool_reference":
            return "tool reference"
        case "thinking" | "redacted_thinking":
            return "thinking"
        case "text" if not text_in(block, "text").strip():
            return "empty text"
        case "tool_use" | "server_tool_use":
            has_valid_id = is_valid_id(text_in(block, "id"), is_server_tool=kind == "server_tool_use")
            is_valid = has_valid_id and has_valid_name(block) and isinstance(block.get("input"), dict)
            return None if is_valid else "invalid field"
    return "server result" if is_server_result(block) else None


def _longest_side(image: str) -> int:
    import imagesize  # Only a stuck session needs it.

    try:
        return int(max(imagesize.get(io.BytesIO(base64.b64decode(image[:_IMAGE_HEADER_CHARS])))))
    except Exception:  # imagesize raises many exception types for a corrupt image.
        return 0
