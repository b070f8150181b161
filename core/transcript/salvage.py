"""Finds the whole records on a line that is torn, glued or filled with NULs."""

import json
import re
from typing import Any, NamedTuple

from .decode import DECODE_ERRORS, float_if_huge
from .entry import DamageKind, Flag

# How records begin. The types left out are those of content blocks, which lie inside records.
_OPENING = re.compile(r'\{\s*"(?:parentUuid"|type":\s*"(?!text"|tool_|thinking"|image"|base64"))')
_PADDING = re.compile(r"[\0\s]*")
_ATTEMPTS = 100  # each failure costs a pass over the line
_read_one = json.JSONDecoder(parse_int=float_if_huge).raw_decode


class SalvagedRecord(NamedTuple):
    start: int
    end: int
    flags: int


def salvage(line: bytes) -> tuple[DamageKind, list[SalvagedRecord]]:
    text = line.decode("latin-1")  # one character a byte, so that positions are offsets
    spans = _whole_records(text)
    first, last = _skip_padding(text, 0), len(text.rstrip())
    pieces = []
    for start, end in spans:
        flags = Flag.BEFORE_JUNK if end < last else 0
        if start > first:
            flags |= Flag.AFTER_JUNK
        elif "\0" in text[:start]:
            flags |= Flag.AFTER_NULS
        pieces.append(SalvagedRecord(start, end, flags))
    if "\0" in text:
        return "nul", pieces
    if pieces:
        return "glued", pieces
    opening = text[first : first + 13]
    return "torn" if _OPENING.match(text, first) or '{"parentUuid"'.startswith(opening.rstrip()) else "foreign", []


def _skip_padding(text: str, at: int) -> int:
    padding = _PADDING.match(text, at)
    return padding.end() if padding else at


def _whole_records(text: str) -> list[tuple[int, int]]:
    spans, attempts = [], _ATTEMPTS
    at = _skip_padding(text, 0)
    while at < len(text) and attempts:
        try:
            value, end = _read_one(text, at)
        except DECODE_ERRORS:
            value, end, attempts = None, at + 1, attempts - 1
        after = _skip_padding(text, end)
        # What a comma or a bracket follows was nested in a torn record.
        if _is_record(value) and text[after : after + 1] not in (",", "}", "]"):
            spans.append((at, end))
            at = after
        else:
            opening = _OPENING.search(text, end)
            at = opening.start() if opening else len(text)
    return spans


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.keys() & {"parentUuid", "sessionId", "messageId", "leafUuid"})
