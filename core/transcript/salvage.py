"""Recovers the complete records from a line that is truncated, joined to another line or padded with NULs."""

import json
import re
from typing import Any, NamedTuple

from .decode import DECODE_ERRORS, float_if_huge
from .entry import DamageKind, Flag

# Matches the start of a record. The excluded types are content blocks, which are nested inside records.
_RECORD_START = re.compile(r'\{\s*"(?:parentUuid"|type":\s*"(?!text"|tool_|thinking"|image"|base64"))')
_PADDING = re.compile(r"[\0\s]*")
_MAX_FAILED_ATTEMPTS = 100  # Each failed attempt costs a pass over the line.
_decode_one = json.JSONDecoder(parse_int=float_if_huge).raw_decode


class SalvagedRecord(NamedTuple):
    start: int
    end: int
    flags: int


def salvage(line: bytes) -> tuple[DamageKind, list[SalvagedRecord]]:
    text = line.decode("latin-1")  # Latin-1 has one character per byte, so string indexes are byte offsets.
    spans = _find_record_spans(text)
    first = _skip_padding(text, 0)
    last = len(text.rstrip())
    records = []
    for start, end in spans:
        flags = Flag.BEFORE_JUNK if end < last else 0
        if start > first:
            flags |= Flag.AFTER_JUNK
        elif "\0" in text[:start]:
            flags |= Flag.AFTER_NULS
        records.append(SalvagedRecord(start, end, flags))
    if "\0" in text:
        return "nul", records
    if records:
        return "glued", records
    opening = text[first : first + 13]
    if _RECORD_START.match(text, first) or '{"parentUuid"'.startswith(opening.rstrip()):
        return "torn", []
    return "foreign", []


def _skip_padding(text: str, position: int) -> int:
    padding = _PADDING.match(text, position)
    return padding.end() if padding else position


def _find_record_spans(text: str) -> list[tuple[int, int]]:
    spans = []
    attempts_left = _MAX_FAILED_ATTEMPTS
    position = _skip_padding(text, 0)
    while position < len(text) and attempts_left:
        try:
            value, end = _decode_one(text, position)
        except DECODE_ERRORS:
            value = None
            end = position + 1
            attempts_left -= 1
        after = _skip_padding(text, end)
        # An object followed by a comma or closing bracket was nested inside a truncated record.
        if _is_record(value) and text[after : after + 1] not in (",", "}", "]"):
            spans.append((position, end))
            position = after
        else:
            opening = _RECORD_START.search(text, end)
            position = opening.start() if opening else len(text)
    return spans


def _is_record(value: Any) -> bool:
    return isinstance(value, dict) and bool(value.keys() & {"parentUuid", "sessionId", "messageId", "leafUuid"})
