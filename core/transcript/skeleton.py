"""A transcript with its structure intact and its content replaced by salted hashes.

Everything is hashed unless it is known to be safe: keys as well as values, in records of any type.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from typing import Any, BinaryIO

import msgspec

from . import phrases, schema, tools
from .content import text_in
from .decode import Json, dump, load
from .entry import Damage, Entry, Flag, Kind
from .parse import parse_line
from .scan import LINE_LIMIT
from .vocabulary import COMMANDS, is_public

_STRUCTS = [kind for kind in vars(schema).values() if isinstance(kind, type) and issubclass(kind, msgspec.Struct)]
_READ_KEYS = {name for struct in _STRUCTS for name in getattr(struct, "__struct_encode_fields__", ())}
_KEYS = _READ_KEYS | {
    "role",
    "thinking",
    "stop_reason",
    "cwd",
    "entrypoint",
    "messageId",
    "snapshot",
    "requestId",
    "aiTitle",
    "customTitle",
    "operation",
}
_FIXED = {
    "type",
    "subtype",
    "role",
    "stop_reason",
    "model",
    "requestedModel",
    "version",
    "effort",
    "trigger",
    "source",
    "kind",
    "betas",
    "keep",
    "hookName",
    "permissionMode",
    "toolDenialKind",
    "entrypoint",
    "operation",
}
_COUNTS = {name for name in _READ_KEYS if name.lower().endswith("tokens")} | {"messagesSummarized"}
_OPENINGS = (
    *phrases.COMMAND_OPENINGS,
    *phrases.OUTPUT_OPENINGS,
    *phrases.CAVEAT_OPENINGS,
    phrases.NOTIFICATION,
    phrases.INTERRUPT,
    phrases.CONTINUE,
    phrases.PLAN,
)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?", re.ASCII)
_FAMILY = re.compile(
    r"(opus|sonnet|haiku|fable)-\d(-\d(?!\d))?|\[1m\]|^(plan_mode|UserPromptSubmit|clear_thinking)|^\d{1,3}\.\d{1,3}\.\d{1,4}(?!\d)"
)
_TORN = b'{"parentUuid":'
_DEEPEST = 40


def skeleton_of(file: BinaryIO) -> Iterator[bytes]:
    """Line for line. The salt is new each time, and is not kept."""
    hasher = _Hasher(os.urandom(16))
    while line := file.readline(LINE_LIMIT):
        if len(line) == LINE_LIMIT:
            while line and not line.endswith(b"\n"):
                line = file.readline(1 << 20)
            line = _TORN + b"\n"
        entries = parse_line(line, 0)
        yield _assemble([_piece(hasher, line, entry) for entry in entries], entries) + b"\n" * line.endswith(b"\n")


def _piece(hasher: "_Hasher", line: bytes, entry: Entry) -> bytes:
    record = None if entry.kind == Kind.DAMAGE else load(line[entry.offset : entry.offset + entry.size])
    return dump(hasher.record(record)) if record else b""


def _assemble(pieces: list[bytes], entries: list[Entry]) -> bytes:
    """A damaged line is damaged in the same way, so that clients and rules read it alike."""
    if not entries or not isinstance(damage := next(iter(entries[0].details), None), Damage):
        return b"".join(pieces)
    if not damage.salvaged:
        return {"nul": b"\0\0\0\0", "foreign": b"x"}.get(damage.harm, _TORN)
    junk = _TORN + b"\0" * (damage.harm == "nul")
    before = b"\0" if entries[1].flags & Flag.AFTER_NULS else junk + b"x" if entries[1].flags & Flag.AFTER_JUNK else b""
    return (
        before
        + b"".join(pieces)
        + (b"\0" if damage.harm == "nul" else _TORN) * bool(entries[-1].flags & Flag.BEFORE_JUNK)
    )


class _Hasher:
    def __init__(self, salt: bytes) -> None:
        self.salt = salt
        self.failed = False  # the record at hand is an error, whose class is kept

    def record(self, record: Json) -> Any:
        self.failed = record.get("isApiErrorMessage") is True
        return self._value("", record, 0)

    def _hash(self, value: Any, size: int = 8) -> str:
        data = str(value).encode() if isinstance(value, str | int) else msgspec.json.encode(value, order="sorted")
        return "x" + hashlib.blake2b(data, key=self.salt, digest_size=size).hexdigest()

    def _value(self, key: str, value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return self._string(key, value)
        if value is None or isinstance(value, bool) or (key in _COUNTS and isinstance(value, int)):
            return value
        if isinstance(value, list) and depth < _DEEPEST:
            return [self._value(key, item, depth + 1) for item in value]
        if not isinstance(value, dict) or depth >= _DEEPEST:
            return self._hash(value)
        if value.get("type") == "tool_use":
            return self._call(value)
        if value.get("type") == "tool_result" and key == "content":
            return self._result(value, depth)
        return {
            name if name in _KEYS else self._hash(name): self._value(name, item, depth + 1)
            if name in _KEYS and name != "input" and not (key == "toolUseResult" and name != "answers")
            else self._hash(item)
            for name, item in value.items()
        }

    def _string(self, key: str, text: str) -> str:
        if not text.strip():
            return " " * bool(text)
        if key in ("text", "content", "lastPrompt"):
            return self._prose(text)
        if key == "timestamp" and _TIMESTAMP.fullmatch(text):
            return text
        if key == "querySource":
            return next((word for word in ("repl_main", "sdk", "agent") if text.startswith(word)), "x")
        if is_public(text) and (key in _FIXED or key.endswith(("uuid", "Uuid", "Id")) or key == "name"):
            return text
        kept = (found[0] for found in _FAMILY.finditer(text)) if key in _FIXED else ()
        return "-".join((*kept, self._hash(text)))

    def _prose(self, text: str) -> str:
        if text == phrases.NO_RESPONSE:
            return text
        if self.failed:
            refusal = phrases.refusal_in(text)
            return f"{phrases.REFUSALS[refusal][0]} {self._hash(text)}" if refusal else self._hash(text)
        opening = next((words for words in _OPENINGS if text.lstrip().startswith(words)), "")
        if opening in phrases.COMMAND_OPENINGS and (name := phrases.COMMAND_NAME.search(text[:300])):
            return f"<command-name>/{name[1] if name[1] in COMMANDS else self._hash(name[1])}</command-name>"
        # The first hash is as long as an echo, so that a prompt and the pointer that quotes it still match.
        return f"{opening}{self._hash(phrases.opening_words(text), 20)} {self._hash(text, 4)}"

    def _result(self, block: Json, depth: int) -> Json:
        said = dump(block.get("content"))
        known = [phrases.DENIED] if phrases.DENIED.encode() in said[:200] else []
        known += [words for words in phrases.EMPTY_ANSWERS if len(said) < 600 and words.encode() in said]
        content = " ".join((*known, self._hash(said.decode())))
        rest = self._value("", {key: value for key, value in block.items() if key != "content"}, depth)
        return {
            **rest,
            "content": [{"type": "image"}, {"type": "text", "text": content}] if b'"type":"image"' in said else content,
        }

    def _call(self, block: Json) -> Json:
        name, given = text_in(block, "name"), block.get("input")
        arguments = given if isinstance(given, dict) else {}
        outside = name.startswith(tools.OUTSIDE_PREFIX)
        if outside:
            name = tools.OUTSIDE_PREFIX + "__".join(map(self._words, tools.split_outside(name)))
        hidden = {
            self._argument_name(key, outside): self._argument(key, value, outside) for key, value in arguments.items()
        }
        return {
            "type": "tool_use",
            "id": self._string("id", text_in(block, "id")),
            "name": name if outside or is_public(name) else self._hash(name),
            "input": hidden,
        }

    def _words(self, name: str) -> str:
        return "_".join(word if word in tools.VOCABULARY else self._hash(word, 4) for word in tools.words_of(name))

    def _argument_name(self, key: str, outside: bool) -> str:
        if outside:
            return key if key in tools.MODES else self._words(key)
        return key if key in tools.TARGETS else self._hash(key)

    def _argument(self, key: str, value: Any, outside: bool) -> Any:
        if value in (None, "", 0) or value is True:
            return value
        if outside and isinstance(value, dict):  # the tools' shapes reach one level down
            inner = {name: [item] if isinstance(item, dict) and item else item for name, item in value.items()}
            return {self._argument_name(name, True): self._argument(name, item, True) for name, item in inner.items()}
        if not isinstance(value, str | int):
            return [self._hash(value)]
        if isinstance(value, str) and outside and key in tools.MODES:
            return "_".join((*(word for word in tools.words_of(value) if word in tools.VOCABULARY), self._hash(value)))
        if isinstance(value, str) and key == "command" and (verb := tools.PUBLISHING.search(value)):
            return f"{f'git {verb[1]}' if verb[1] else f'gh {verb[2]}'} {self._hash(value)}"
        alters = key == "command" and tools.ALTERING.search(str(value))
        return f"{'> ' * bool(alters)}{self._hash(value)}"
