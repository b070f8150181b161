"""Redacts a transcript record of any type by hashing every key and value that is not known to be safe."""

import hashlib
import re
from typing import Any

import msgspec

from ..shell.classify import classify
from ..shell.effects import ShellEffect
from ..transcript import phrases, resources, schema, tools
from ..transcript.api_errors import public_phrase
from ..transcript.content import dict_in, text_in
from ..transcript.decode import Json, dump
from ..transcript.effect import Effect
from ..transcript.file_names import normalize_path
from .vocabulary import COMMANDS, is_public

_KNOWN_KEYS = schema.FIELD_NAMES.union(
    ("role", "thinking", "stop_reason", "cwd", "entrypoint", "operation"),
    ("messageId", "snapshot", "aiTitle", "customTitle"),
)
# The values of these keys are kept if they are in the public vocabulary.
_ENUM_KEYS = frozenset().union(
    ("type", "subtype", "role", "stop_reason", "trigger", "source", "kind", "operation", "hookName", "toolDenialKind"),
    ("model", "requestedModel", "version", "effort", "betas", "keep", "permissionMode", "entrypoint", "commandMode"),
    ("error", "speed"),
)
_COUNT_KEYS = {name for name in schema.FIELD_NAMES if name.lower().endswith("tokens")} | {
    "messagesSummarized",
    "apiErrorStatus",
}
_KNOWN_PREFIXES = (
    *phrases.COMMAND_OPENINGS,
    *phrases.OUTPUT_OPENINGS,
    *phrases.CAVEAT_OPENINGS,
    *phrases.TEAMMATE_OPENINGS,
    phrases.SCHEDULED,
    phrases.NOTE,
    phrases.NOTIFICATION,
    phrases.INTERRUPT,
    phrases.STOP_HOOK,
    phrases.CONTINUE,
    phrases.PLAN,
)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)?", re.ASCII)
_PUBLIC_FRAGMENT = re.compile(
    rf"({'|'.join(phrases.MODEL_FAMILIES)})-\d([-.]\d(?!\d))?|\[1m\]"
    r"|^(plan_mode|UserPromptSubmit|clear_thinking)|^\d{1,3}\.\d{1,3}\.\d{1,4}(?!\d)"
)
_PLACEHOLDER_COMMANDS = {
    ShellEffect.UNKNOWN: "$x",
    ShellEffect.CHANGES_FILES: "> x",
    ShellEffect.NOT_REPEATABLE: "git push",
}
_MAX_DEPTH = 40
_MAX_LINK_CHARS = 2000


class Hasher:
    def __init__(self, salt: bytes) -> None:
        self.salt = salt
        self.failed = False  # The current record is an API error, whose category is preserved.
        self.is_summary = False

    def record(self, record: Json) -> Any:
        self.is_summary = record.get("isCompactSummary") is True
        self.failed = record.get("isApiErrorMessage") is True
        return self._value("", record, 0)

    def _hash(self, value: Any, size: int = 8) -> str:
        data = str(value).encode() if isinstance(value, str | int) else msgspec.json.encode(value, order="sorted")
        return "x" + hashlib.blake2b(data, key=self.salt, digest_size=size).hexdigest()

    def _value(self, key: str, value: Any, depth: int) -> Any:
        if isinstance(value, str):
            return self._string(key, value)
        if value is None or isinstance(value, bool) or (key in _COUNT_KEYS and isinstance(value, int)):
            return value
        if isinstance(value, list) and depth < _MAX_DEPTH:
            return [self._value(key, item, depth + 1) for item in value]
        if not isinstance(value, dict) or depth >= _MAX_DEPTH:
            return self._hash(value)
        if value.get("type") == "tool_use":
            return self._call(value)
        if value.get("type") == "tool_result" and key == "content":
            return self._result(value, depth)
        return dict(self._field(key, name, item, depth) for name, item in value.items())

    def _field(self, parent_key: str, name: str, value: Any, depth: int) -> tuple[str, Any]:
        if name not in _KNOWN_KEYS:
            return self._hash(name), self._hash(value)
        # A tool's data can use any key, so a known key there does not make its value safe.
        is_tool_data = name == "input" or (parent_key == "toolUseResult" and name != "answers")
        return name, self._hash(value) if is_tool_data else self._value(name, value, depth + 1)

    def _string(self, key: str, text: str) -> str:
        if not text.strip():
            return " " if text else ""
        if key in ("text", "content", "lastPrompt"):
            return self._prose(text)
        if key == "timestamp" and _TIMESTAMP.fullmatch(text):
            return text
        if key == "querySource":
            return next((word for word in ("repl_main", "sdk", "agent") if text.startswith(word)), "x")
        if is_public(text) and (key in _ENUM_KEYS or key.endswith(("uuid", "Uuid", "Id")) or key == "name"):
            return text
        kept = (found[0] for found in _PUBLIC_FRAGMENT.finditer(text)) if key in _ENUM_KEYS else ()
        return "-".join((*kept, self._hash(text)))

    def _prose(self, text: str) -> str:
        if text == phrases.NO_RESPONSE:
            return text
        if self.is_summary and (fault := phrases.fault_in_summary(text)):
            return f"API Error {self._hash(text)}" if fault == "error" else ""
        if self.failed:
            return f"{public_phrase(text)} {self._hash(text)}".lstrip()
        opening = next((prefix for prefix in _KNOWN_PREFIXES if text.lstrip().startswith(prefix)), "")
        if opening in phrases.COMMAND_OPENINGS and (name := phrases.COMMAND_NAME.search(text[:300])):
            return f"<command-name>/{name[1] if name[1] in COMMANDS else self._hash(name[1])}</command-name>"
        # The first hash is longer than the prefix that `opening_words` keeps, so a prompt still matches its bookmark.
        return f"{opening}{self._hash(phrases.opening_words(text), 20)} {self._hash(text, 4)}"

    def _result(self, block: Json, depth: int) -> Json:
        raw = dump(block.get("content"))
        kept_phrases = [phrases.DENIED] if phrases.DENIED.encode() in raw[:200] else []
        if len(raw) < phrases.LONGEST_EMPTY_ANSWER:
            kept_phrases += [phrase for phrase in phrases.EMPTY_ANSWERS if phrase.encode() in raw]
        content = " ".join((*kept_phrases, self._hash(raw.decode())))
        rest = self._value("", {key: value for key, value in block.items() if key != "content"}, depth)
        if b'"type":"image"' in raw:
            return {**rest, "content": [{"type": "image"}, {"type": "text", "text": content}]}
        return {**rest, "content": content}

    def _call(self, block: Json) -> Json:
        name = text_in(block, "name")
        arguments = dict_in(block, "input")
        is_mcp = name.startswith(tools.MCP_PREFIX)
        if is_mcp:
            name = tools.MCP_PREFIX + "__".join(map(self._words, tools.split_mcp_name(name)))
        redacted = {
            self._argument_name(key, is_mcp): self._argument(key, value, is_mcp) for key, value in arguments.items()
        }
        return {
            "type": "tool_use",
            "id": self._string("id", text_in(block, "id")),
            "name": name if is_mcp or is_public(name) else self._hash(name),
            "input": redacted,
        }

    def _words(self, name: str) -> str:
        return "_".join(
            word if word in resources.VOCABULARY else self._hash(word, 4) for word in resources.words_of(name)
        )

    def _argument_name(self, key: str, is_mcp: bool) -> str:
        if is_mcp:
            return key if key in resources.MODES else self._words(key)
        return key if key in tools.TARGETS else self._hash(key)

    def _argument(self, key: str, value: Any, is_mcp: bool) -> Any:
        if value in (None, "", 0) or value is True:
            return value
        if is_mcp and key not in ("body", "content"):
            value = resources.decode_json_argument(value)
        if is_mcp and isinstance(value, dict):  # MCP calls are classified by arguments up to one level deep.
            inner = {name: [item] if isinstance(item, dict) and item else item for name, item in value.items()}
            return {self._argument_name(name, True): self._argument(name, item, True) for name, item in inner.items()}
        if isinstance(value, list) and is_mcp:
            return [
                self._hash(resources.id_in(item)) if isinstance(item, str) else [self._hash(item)] for item in value
            ]
        if not isinstance(value, str | int):
            return [self._hash(value)]
        if isinstance(value, str) and is_mcp and key in resources.MODES:
            kept_words = [word for word in resources.words_of(value) if word in resources.VOCABULARY]
            return "_".join((*kept_words, self._hash(value)))
        if isinstance(value, str) and key == "command" and not is_mcp:
            return self._command(value)
        if isinstance(value, str) and key in tools.TARGETS and not is_mcp:
            return self._hash(normalize_path(value))
        if isinstance(value, str) and is_mcp and len(value) < _MAX_LINK_CHARS:
            return self._hash(resources.id_in(value))
        return self._hash(value)

    def _command(self, command: str) -> str:
        """Return a command line that reveals nothing, but has the effects that the rules look for."""
        line = classify(command)
        placeholders = (placeholder for effects, placeholder in _PLACEHOLDER_COMMANDS.items() if line.effects & effects)
        parts = [self._hash(command), *placeholders]
        if access := resources.shell_access(line):
            options = "" if access.effect == Effect.FETCH else "-X PUT -d x "
            parts += [f"curl {options}https://{self._hash(name)}" for name in access.names]
        return " ; ".join(parts)
