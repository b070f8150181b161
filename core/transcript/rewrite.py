"""Edits to a record on its way into a new transcript."""

import re
import uuid
from collections import Counter
from collections.abc import Container
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, TypeVar

from .content import Content, blocks_in, dict_in, text_in
from .decode import Json, dump, load
from .defects import has_valid_name, is_server_result, is_valid_id
from .entry import key_of
from .phrases import NOTE

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONG_AGO = 1_000_000_000_000  # milliseconds; some clients resume from the newest entry
_NO_USAGE = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
_STATE_RECORD = re.compile(
    rb'\{"type": ?"(agent-setting|agent-name|agent-color|permission-mode|mode|worktree-state|relocated|pr-link|tag)"'
)
_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")

Removal = Literal["image", "document", "tool reference", "thinking", "result"]
Replacement = TypeVar("Replacement")
_REMOVALS_BY_TYPE: dict[str, Removal] = {"image": "image", "document": "document", "tool_reference": "tool reference"}
_PLACEHOLDERS: dict[Removal, str] = {
    "image": "[An image was removed here, because the API refused the conversation with it.]",
    "document": "[A document was removed here, because the API refused it. Do not read it again the same way.]",
    "tool reference": "[A reference to a tool was removed here, because the tool may be gone. Search for it again.]",
    "result": "[This result was removed to make the conversation short enough. Run the tool again if you need it.]",
}


def timestamp(milliseconds: int) -> str:
    return (_EPOCH + timedelta(milliseconds=milliseconds)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def backup_owner(data: bytes) -> str:
    """For a record of file backups, the uuid of the prompt that /rewind would restore them at. Else nothing."""
    record = (load(data) or {}) if b"file-history" in data else {}
    owner = text_in(record, "snapshotMessageId") or text_in(record.get("snapshot"), "messageId")
    return owner if text_in(record, "type").startswith("file-history") else ""


def session_state_type(data: bytes) -> str:
    """For a record of the worktree, agent, permission mode and the like, its type. Else nothing."""
    found = _STATE_RECORD.match(data)
    return found[1].decode() if found else ""


def is_exit(data: bytes) -> bool:
    return data.startswith(b'{"type":"cost-state"')


def note_lines(model: Content, parent: str | None, text: str, session_id: str, milliseconds: int) -> tuple[str, bytes]:
    """A marked message to the model, and a bookmark on it. Gives its uuid too. `model` is an entry to be like."""
    note_id = str(uuid.uuid4())
    shared = {key: model.record[key] for key in ("cwd", "version", "gitBranch", "userType") if key in model.record}
    message = {"role": "user", "content": f"{NOTE}\n{text}\n</tipwatch-note>"}
    note = {"parentUuid": parent, "isSidechain": False, "type": "user", "message": message, "isMeta": True}
    note |= {"uuid": note_id, "timestamp": timestamp(milliseconds), "sessionId": session_id} | shared
    return note_id, dump(note) + b"\n" + bookmark_line(note_id, session_id)


def bookmark_line(leaf: str, session_id: str) -> bytes:
    return dump({"type": "last-prompt", "leafUuid": leaf, "sessionId": session_id}) + b"\n"


class RecordEdits(NamedTuple):
    """For one record."""

    paired: Container[int]  # the calls that stay
    removals: Container[Removal]
    keeps_usage: bool


class Rewriter:
    """Writes records as one straight chain of a new session, in the compact form that every client reads."""

    def __init__(self, old_id: str, session_id: str, *, binds_thinking: bool) -> None:
        """Where the model `binds_thinking` to all that came before it, any change voids the thinking after it."""
        self.session_id = session_id
        self.tip: str | None = None
        self.removed: Counter[str] = Counter()
        self.has_changed = False  # what the API is sent
        self._binds_thinking = binds_thinking
        self._old_folder = re.compile(rf"(?<=[/\\]){re.escape(old_id)}(?=[/\\]+(?:tool-results|subagents)\b)".encode())
        self._server_calls: set[str] = set()

    def link(self, data: bytes, milliseconds: int, edits: RecordEdits) -> bytes:
        """The next line of the chain, or nothing if no content is left."""
        data, paths_changed = self._old_folder.subn(self.session_id.encode(), data)
        self.has_changed |= paths_changed > 0
        record = load(data) or {}
        if ("message" in record or record.get("type") in ("user", "assistant")) and not self._edit(record, edits):
            return b""
        for key in ("preservedSegment", "preservedMessages"):  # what they name is in the chain itself now
            dict_in(record, "compactMetadata").pop(key, None)
        if text_in(record, "entrypoint").startswith("sdk"):  # the picker hides such a session
            record["entrypoint"] = "cli"
        record.pop("parentUuid", None)
        record = {"parentUuid": self.tip} | self._owned(record) | {"timestamp": timestamp(milliseconds)}
        record |= {"isSidechain": False, "sessionId": self.session_id}
        self.tip = text_in(record, "uuid")
        return dump(record) + b"\n"

    def detached(self, data: bytes) -> bytes:
        """An entry with no parent and no child. Written before the chain, it is in the file but is never loaded."""
        record = self._owned(load(data) or {})
        record.pop("parentUuid", None)
        return dump({"parentUuid": None} | record | {"timestamp": timestamp(_LONG_AGO)}) + b"\n"

    def adopt(self, data: bytes) -> bytes:
        """A record that is not on the chain, as one of the new session's."""
        record = self._owned(load(data) or {})
        if worktree := dict_in(record, "worktreeSession"):
            record["worktreeSession"] = self._owned(worktree)
        return dump(record) + b"\n"

    def title(self, title: str) -> bytes:
        return dump({"type": "custom-title", "customTitle": title, "sessionId": self.session_id}) + b"\n"

    def _owned(self, record: Json) -> Json:
        return record | {key: self.session_id for key in ("sessionId", "session_id") if key in record}

    def _edit(self, record: Json, edits: RecordEdits) -> bool:
        """Whether any content is left."""
        message = dict_in(record, "message")
        kept = self._cleaned(blocks_in(message), edits)
        if not kept:
            return False
        message["content"] = kept if isinstance(message["content"], list) else kept[0]["text"]
        if not edits.keeps_usage and "usage" in message:
            message["usage"] = dict_in(message, "usage") | _NO_USAGE | {"iterations": []}
        if any(removal in edits.removals for removal in _PLACEHOLDERS):
            record.pop("toolUseResult", None)  # it holds the same again
        return True

    def _cleaned(self, blocks: list[Json], edits: RecordEdits) -> list[Json]:
        return [cleaned for block in blocks if (cleaned := self._clean(block, edits))]

    def _clean(self, block: Json, edits: RecordEdits) -> Json | None:
        kind = text_in(block, "type")
        if reason := self._reason_to_drop(kind, block, edits):
            return self._count(reason, None)
        if (removal := _REMOVALS_BY_TYPE.get(kind)) and removal in edits.removals:
            return self._count(removal, {"type": "text", "text": _PLACEHOLDERS[removal]})
        if kind in ("tool_use", "server_tool_use"):
            return self._clean_call(block)
        if kind == "tool_result" or is_server_result(block):
            return self._clean_result(block, edits)
        return self._without_nuls(block) if kind == "text" else block

    def _reason_to_drop(self, kind: str, block: Json, edits: RecordEdits) -> str:
        is_thinking = kind in ("thinking", "redacted_thinking")
        reasons = {
            "empty text block": kind == "text" and not text_in(block, "text").strip(),
            "unsigned thinking block": kind == "thinking" and not text_in(block, "signature"),
            "refused thinking block": is_thinking and "thinking" in edits.removals,
            "voided thinking block": is_thinking and self._binds_thinking and self.has_changed,
            "unanswered tool call": kind == "tool_use" and key_of(text_in(block, "id")) not in edits.paired,
            "unpaired tool result": (
                key_of(text_in(block, "tool_use_id")) not in edits.paired
                if kind == "tool_result"
                else is_server_result(block) and text_in(block, "tool_use_id") not in self._server_calls
            ),
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    def _clean_call(self, call: Json) -> Json:
        on_the_server = call["type"] == "server_tool_use"
        if on_the_server:
            self._server_calls.add(text_in(call, "id"))
        fixes = call | {
            "id": _valid_id(text_in(call, "id"), on_the_server=on_the_server),
            "name": call["name"] if has_valid_name(call) else "invalid_tool_name",
            "input": dict_in(call, "input"),
        }
        return self._without_nuls(call if fixes == call else self._count("invalid name or id", fixes))

    def _clean_result(self, result: Json, edits: RecordEdits) -> Json:
        on_the_server = is_server_result(result)
        result = result | {"tool_use_id": _valid_id(text_in(result, "tool_use_id"), on_the_server=on_the_server)}
        if "result" in edits.removals:
            return self._count("large result", result | {"content": _PLACEHOLDERS["result"]})
        if "tool reference" in edits.removals and dict_in(result, "content").get("tool_references"):
            return self._count("tool reference", result | {"content": result["content"] | {"tool_references": []}})
        if isinstance(result.get("content"), list) and not on_the_server:
            return result | {"content": self._cleaned(blocks_in(result), edits)}
        return self._without_nuls(result)

    def _without_nuls(self, block: Json) -> Json:
        written = dump(block)
        fixes = _NUL.sub(rb"\1\\ufffd", written) if b"\\u0000" in written else written
        return block if fixes == written else self._count("run of NUL characters", load(fixes) or block)

    def _count(self, what: str, replacement: Replacement) -> Replacement:
        self.removed[what] += 1
        self.has_changed = True
        return replacement


def _valid_id(call_id: str, *, on_the_server: bool) -> str:
    if is_valid_id(call_id, on_the_server=on_the_server):
        return call_id
    return f"{'srvtoolu' if on_the_server else 'toolu'}_{key_of(call_id):x}"
