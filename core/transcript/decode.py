"""Decodes JSON bytes into transcript records.

A line that the typed decoder rejects is cleaned and passed to it again, so every line is interpreted the same way.
"""

import json
import re
from collections.abc import Sequence
from functools import cache
from typing import Any, get_args, get_origin

import msgspec

from .schema import Record

Json = dict[str, Any]

BOM = b"\xef\xbb\xbf"
DECODE_ERRORS = (ValueError, RecursionError, msgspec.DecodeError)  # everything that the JSON decoders raise
_SURROGATE = re.compile("[\ud800-\udfff]")

_decode_typed = msgspec.json.Decoder(Record, strict=False).decode  # 12.0 and "12" are accepted as 12.


def load(data: bytes) -> Json | None:
    """Parse a JSON object, or return None if the data is not one.

    Fall back to the standard parser, because JavaScript writes JSON that orjson rejects, such as a lone surrogate.
    """
    import orjson  # It is slow to import, and workers seldom need it.

    try:
        value = orjson.loads(data)
    except orjson.JSONDecodeError:
        try:
            value = replace_surrogates(
                json.loads(data.removeprefix(BOM).decode("utf-8", "replace"), parse_int=float_if_huge)
            )
        except DECODE_ERRORS:
            return None
    return value if isinstance(value, dict) else None


def dump(value: Any) -> bytes:
    """Serialize a value as compact JSON, as Claude Code does."""
    return msgspec.json.encode(value)


def decode(data: bytes) -> Record | None:
    """Decode a transcript record, or return None. A field of the wrong type is dropped, and the rest is kept."""
    try:
        return _decode_typed(data)
    except DECODE_ERRORS:
        value = load(data)
    try:
        return None if value is None else _decode_typed(dump(_conform(value, Record)))
    except DECODE_ERRORS:
        return None


def decode_each(lines: list[bytes]) -> Sequence[Record | None]:
    try:
        return list(map(_decode_typed, lines))
    except DECODE_ERRORS:
        return list(map(decode, lines))


def float_if_huge(digits: str) -> float:
    """Parse a JSON integer, as a float if it is very long. Python refuses to parse an int with thousands of digits."""
    return int(digits) if len(digits) < 20 else float(digits)


def replace_surrogates(value: Any) -> Any:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [replace_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {replace_surrogates(key): replace_surrogates(item) for key, item in value.items()}
    return value


@cache
def _fields(struct: type[msgspec.Struct]) -> dict[str, Any]:
    return {field.encode_name: field.type for field in msgspec.structs.fields(struct)}


def _conform(value: Any, expected_type: Any) -> Any:
    """Return `value` without the parts that do not match the type `expected_type`, or None if nothing matches."""
    for option in (expected_type, *get_args(expected_type)):
        if isinstance(value, dict) and isinstance(option, type) and issubclass(option, msgspec.Struct):
            parts = ((name, _conform(value[name], kind)) for name, kind in _fields(option).items() if name in value)
            return {name: part for name, part in parts if part is not None}
        if isinstance(value, list) and get_origin(option) in (list, tuple):
            items = (_conform(item, get_args(option)[0]) for item in value)
            return [item for item in items if item is not None]
    try:
        msgspec.json.decode(dump(value), type=expected_type, strict=False)
    except DECODE_ERRORS:
        return None
    return value
