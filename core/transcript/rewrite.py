"""Rewrites transcript records as they are copied into a new transcript."""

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
from .record_types import SESSION_STATE

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DETACHED_TIMESTAMP_MS = 1_000_000_000_000  # It is far in the past, because some clients resume from the newest entry.
_NO_USAGE = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
_STATE_RECORD = re.compile(rf'\{{"type": ?"({"|".join(SESSION_STATE)})"'.encode())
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
    """Return the uuid of the prompt at which /rewind restores a record's file backups, or "" for other records."""
    if b"file-history" not in data:
        return ""
    record = load(data) or {}
    owner = text_in(record, "snapshotMessageId") or text_in(record.get("snapshot"), "messageId")
    return owner if text_in(record, "type").startswith("file-history") else ""


def session_state_type(data: bytes) -> str:
    """Return the type of a record of session state (worktree, agent, permission mode and so on), or else ""."""
    found = _STATE_RECORD.match(data)
    return found[1].decode() if found else ""


def is_exit(data: bytes) -> bool:
    return data.startswith(b'{"type":"cost-state"')


def note_lines(
    template: Content, parent: str | None, text: str, session_id: str, milliseconds: int
) -> tuple[str, bytes]:
    """Build a tipwatch note to the model and a bookmark that points to it. Return the note's uuid and both lines.

    The note copies its working directory, version, git branch and user type from the entry `template`.
    """
    note_id = str(uuid.uuid4())
    shared_keys = ("cwd", "version", "gitBranch", "userType")
    shared = {key: template.record[key] for key in shared_keys if key in template.record}
    message = {"role": "user", "content": f"{NOTE}\n{text}\n</tipwatch-note>"}
    note = {"parentUuid": parent, "isSidechain": False, "type": "user", "message": message, "isMeta": True}
    note |= {"uuid": note_id, "timestamp": timestamp(milliseconds), "sessionId": session_id} | shared
    return note_id, dump(note) + b"\n" + bookmark_line(note_id, session_id)


def bookmark_line(leaf: str, session_id: str) -> bytes:
    return dump({"type": "last-prompt", "leafUuid": leaf, "sessionId": session_id}) + b"\n"


class RecordEdits(NamedTuple):
    """The edits to apply to one record when it is copied."""

    paired: Container[int]  # the keys of the tool calls to keep
    removals: Container[Removal]
    keeps_usage: bool


class Rewriter:
    """Rewrites records as one linear chain in a new session, in the compact JSON that every client can read."""

    def __init__(self, old_id: str, session_id: str, *, binds_thinking: bool) -> None:
        """Set `binds_thinking` if the model's thinking blocks are valid only while all earlier content is unchanged."""
        self.session_id = session_id
        self.tip: str | None = None
        self.removed: Counter[str] = Counter()
        self.has_changed = False  # whether any content that is sent to the API has changed
        self._binds_thinking = binds_thinking
        self._old_folder = re.compile(rf"(?<=[/\\]){re.escape(old_id)}(?=[/\\]+(?:tool-results|subagents)\b)".encode())
        self._server_calls: set[str] = set()

    def link(self, data: bytes, milliseconds: int, edits: RecordEdits) -> bytes:
        """Rewrite a record as the next line of the chain. Return empty bytes if none of its content is left."""
        data, paths_changed = self._old_folder.subn(self.session_id.encode(), data)
        self.has_changed |= paths_changed > 0
        record = load(data) or {}
        if ("message" in record or record.get("type") in ("user", "assistant")) and not self._edit(record, edits):
            return b""
        for key in ("preservedSegment", "preservedMessages"):  # The messages that these list are now in the chain.
            dict_in(record, "compactMetadata").pop(key, None)
        if text_in(record, "entrypoint").startswith("sdk"):  # The /resume picker hides SDK sessions.
            record["entrypoint"] = "cli"
        for key in ("parentUuid", "sessionKind", "forkedFrom"):  # The copy is neither a background session nor a fork.
            record.pop(key, None)
        record = {"parentUuid": self.tip} | self._with_session_id(record) | {"timestamp": timestamp(milliseconds)}
        record |= {"isSidechain": False, "sessionId": self.session_id}
        self.tip = text_in(record, "uuid")
        return dump(record) + b"\n"

    def detached(self, data: bytes) -> bytes:
        """Rewrite an entry to have no parent or child. If written before the chain, it is stored but never loaded."""
        record = self._with_session_id(load(data) or {})
        record.pop("parentUuid", None)
        return dump({"parentUuid": None} | record | {"timestamp": timestamp(_DETACHED_TIMESTAMP_MS)}) + b"\n"

    def adopt(self, data: bytes) -> bytes:
        """Rewrite a record that is not on the chain so that it belongs to the new session."""
        record = self._with_session_id(load(data) or {})
        if worktree := dict_in(record, "worktreeSession"):
            record["worktreeSession"] = self._with_session_id(worktree)
        return dump(record) + b"\n"

    def title(self, title: str) -> bytes:
        return dump({"type": "custom-title", "customTitle": title, "sessionId": self.session_id}) + b"\n"

    def _with_session_id(self, record: Json) -> Json:
        return record | {key: self.session_id for key in ("sessionId", "session_id") if key in record}

    def _edit(self, record: Json, edits: RecordEdits) -> bool:
        """Apply the edits to a record's message in place, and return whether any content is left."""
        message = dict_in(record, "message")
        kept = self._clean_blocks(blocks_in(message), edits)
        if not kept:
            return False
        message["content"] = kept if isinstance(message["content"], list) else kept[0]["text"]
        if not edits.keeps_usage and "usage" in message:
            message["usage"] = dict_in(message, "usage") | _NO_USAGE | {"iterations": []}
        if any(removal in edits.removals for removal in _PLACEHOLDERS):
            record.pop("toolUseResult", None)  # It duplicates the removed content.
        return True

    def _clean_blocks(self, blocks: list[Json], edits: RecordEdits) -> list[Json]:
        return [cleaned for block in blocks if (cleaned := self._clean_block(block, edits))]

    def _clean_block(self, block: Json, edits: RecordEdits) -> Json | None:
        kind = text_in(block, "type")
        if reason := self._reason_to_drop(kind, block, edits):
            return self._record_change(reason, None)
        if (removal := _REMOVALS_BY_TYPE.get(kind)) and removal in edits.removals:
            return self._record_change(removal, {"type": "text", "text": _PLACEHOLDERS[removal]})
        if kind in ("tool_use", "server_tool_use"):
            return self._clean_call(block)
        if kind == "tool_result" or is_server_result(block):
            return self._clean_result(block, edits)
        return self._without_nuls(block) if kind == "text" else block

    def _reason_to_drop(self, kind: str, block: Json, edits: RecordEdits) -> str:
        if kind == "text" and not text_in(block, "text").strip():
            return "empty text block"
        if kind == "thinking" and not text_in(block, "signature"):
            return "unsigned thinking block"
        if kind in ("thinking", "redacted_thinking"):
            if "thinking" in edits.removals:
                return "refused thinking block"
            if self._binds_thinking and self.has_changed:
                return "invalidated thinking block"
        if kind == "tool_use" and key_of(text_in(block, "id")) not in edits.paired:
            return "unanswered tool call"
        if kind == "tool_result" and key_of(text_in(block, "tool_use_id")) not in edits.paired:
            return "unpaired tool result"
        if is_server_result(block) and text_in(block, "tool_use_id") not in self._server_calls:
            return "unpaired tool result"
        return ""

    def _clean_call(self, call: Json) -> Json:
        is_server_tool = call["type"] == "server_tool_use"
        if is_server_tool:
            self._server_calls.add(text_in(call, "id"))
        fixed = call | {
            "id": _valid_id(text_in(call, "id"), is_server_tool=is_server_tool),
            "name": call["name"] if has_valid_name(call) else "invalid_tool_name",
            "input": dict_in(call, "input"),
        }
        return self._without_nuls(call if fixed == call else self._record_change("invalid name or id", fixed))

    def _clean_result(self, result: Json, edits: RecordEdits) -> Json:
        is_server_tool = is_server_result(result)
        result = result | {"tool_use_id": _valid_id(text_in(result, "tool_use_id"), is_server_tool=is_server_tool)}
        if "result" in edits.removals:
            return self._record_change("large result", result | {"content": _PLACEHOLDERS["result"]})
        if "tool reference" in edits.removals and dict_in(result, "content").get("tool_references"):
            return self._record_change(
                "tool reference", result | {"content": result["content"] | {"tool_references": []}}
            )
        if isinstance(result.get("content"), list) and not is_server_tool:
            return result | {"content": self._clean_blocks(blocks_in(result), edits)}
        return self._without_nuls(result)

    def _without_nuls(self, block: Json) -> Json:
        original = dump(block)
        if b"\\u0000" not in original:
            return block
        fixed = _NUL.sub(rb"\1\\ufffd", original)
        if fixed == original:
            return block
        return self._record_change("run of NUL characters", load(fixed) or block)

    def _record_change(self, description: str, replacement: Replacement) -> Replacement:
        self.removed[description] += 1
        self.has_changed = True
        return replacement


def _valid_id(call_id: str, *, is_server_tool: bool) -> str:
    if is_valid_id(call_id, is_server_tool=is_server_tool):
        return call_id
    return f"{'srvtoolu' if is_server_tool else 'toolu'}_{key_of(call_id):x}"
