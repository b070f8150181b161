"""Edits to a record on its way into a new transcript."""

from collections import Counter
from collections.abc import Container
from datetime import UTC, datetime, timedelta

from .content import blocks_in, dict_in, text_in
from .decode import Json, dump, load
from .entry import key_of

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LONG_AGO = 1_000_000_000_000  # milliseconds; some clients resume from the newest entry
_NO_USAGE = {"input_tokens": 0, "output_tokens": 0, "cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
_IMAGE_NOTE = {"type": "text", "text": "[An image was removed here, because the API rejected it.]"}


def timestamp(milliseconds: int) -> str:
    return (_EPOCH + timedelta(milliseconds=milliseconds)).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def backup_owner(data: bytes) -> str:
    """For a record of file backups, the uuid of the prompt that /rewind would restore them at. Else nothing."""
    record = (load(data) or {}) if b"file-history" in data else {}
    owner = text_in(record, "snapshotMessageId") or text_in(record.get("snapshot"), "messageId")
    return owner if text_in(record, "type").startswith("file-history") else ""


class Rewriter:
    """Writes records as one straight chain of a new session, in the compact form that every client reads."""

    def __init__(self, session_id: str) -> None:
        self.session_id = session_id
        self.tip: str | None = None
        self.removed: Counter[str] = Counter()

    def link(self, data: bytes, milliseconds: int, paired: Container[int], *, images: bool, usage: bool) -> bytes:
        """The next line of the chain, or nothing if no content is left. Only calls in `paired` stay."""
        record = load(data) or {}
        message = dict_in(record, "message")
        if "message" in record or record.get("type") in ("user", "assistant"):
            blocks = blocks_in(message)
            kept = [cleaned for block in blocks if (cleaned := self._clean(block, paired, images))]
            if not kept:
                return b""
            if isinstance(message["content"], list):
                message["content"] = kept
            if not usage and "usage" in message:
                message["usage"] = dict_in(message, "usage") | _NO_USAGE | {"iterations": []}
        for key in ("preservedSegment", "preservedMessages"):  # what they name is in the chain itself now
            dict_in(record, "compactMetadata").pop(key, None)
        record.pop("parentUuid", None)
        record = {"parentUuid": self.tip} | self._owned(record) | {"timestamp": timestamp(milliseconds)}
        record |= {"isSidechain": False, "sessionId": self.session_id}
        self.tip = text_in(record, "uuid")
        return dump(record) + b"\n"

    def set_apart(self, data: bytes) -> bytes:
        """An entry with no parent and no child. Written before the chain, it is in the file but is never loaded."""
        record = self._owned(load(data) or {})
        record.pop("parentUuid", None)
        return dump({"parentUuid": None} | record | {"timestamp": timestamp(_LONG_AGO)}) + b"\n"

    def adopt(self, data: bytes) -> bytes:
        """A record that is not on the chain, as one of the new session's."""
        return dump(self._owned(load(data) or {})) + b"\n"

    def title(self, title: str) -> bytes:
        return dump({"type": "custom-title", "customTitle": title, "sessionId": self.session_id}) + b"\n"

    def _owned(self, record: Json) -> Json:
        return record | {key: self.session_id for key in ("sessionId", "session_id") if key in record}

    def _clean(self, block: Json, paired: Container[int], images: bool) -> Json | None:
        match block.get("type"):
            case "text" if not text_in(block, "text").strip():
                self.removed["empty text block"] += 1
            case "thinking" if not text_in(block, "signature"):
                self.removed["unsigned thinking block"] += 1
            case "tool_use" if key_of(text_in(block, "id")) not in paired:
                self.removed["unanswered tool call"] += 1
            case "tool_result" if key_of(text_in(block, "tool_use_id")) not in paired:
                self.removed["unpaired tool result"] += 1
            case "image" if not images:
                self.removed["rejected image"] += 1
                return _IMAGE_NOTE
            case "tool_result" if isinstance(block.get("content"), list):
                return block | {"content": [c for part in blocks_in(block) if (c := self._clean(part, paired, images))]}
            case _:
                return block
        return None
