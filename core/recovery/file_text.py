"""Converts between a file's bytes and the text that Claude Code records for it, and applies edits to that text."""

from codecs import BOM_UTF16_LE

from ..transcript.tool_results import Replacement

_BOM = "\ufeff"


def as_recorded(content: bytes) -> str:
    """Return a file as Claude Code reads it: with LF line endings, and with U+FFFD for each byte that is not valid."""
    return normalized(content.decode(_encoding_of(content), errors="replace"))


def normalized(text: str) -> str:
    return text.removeprefix(_BOM).replace("\r\n", "\n")


def encode_like(text: str, reference: bytes) -> bytes:
    """Encode text with the encoding, byte order mark and line endings of another version of the file."""
    encoding = _encoding_of(reference)
    original = reference.decode(encoding, errors="replace")
    if original.count("\r\n") * 2 > original.count("\n"):
        text = text.replace("\r\n", "\n").replace("\n", "\r\n")
    if original.startswith(_BOM):
        text = _BOM + text.removeprefix(_BOM)
    return text.encode(encoding, errors="replace")


def encode_written(text: str, previous: bytes) -> bytes:
    """Return the bytes of a whole-file write, which keeps the file's encoding but not its line endings."""
    return text.encode(_encoding_of(previous), errors="replace")


def apply_replacements(before: bytes, replacements: list[Replacement]) -> bytes | None:
    """Apply an edit. Return None if the text to replace is missing, which means that `before` is wrong."""
    text = as_recorded(before)
    for replacement in replacements:
        old, new = normalized(replacement.old), normalized(replacement.new)
        if old not in text:
            return None
        if not new and not old.endswith("\n") and old + "\n" in text:
            old += "\n"  # Claude Code also deletes the trailing newline.
        text = text.replace(old, new, -1 if replacement.everywhere else 1) if old else new
    return encode_like(text, before)


def _encoding_of(content: bytes) -> str:
    return "utf-16-le" if content.startswith(BOM_UTF16_LE) else "utf-8"  # Claude Code's file tools know only these.
