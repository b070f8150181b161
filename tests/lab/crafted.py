"""A builder of small transcripts whose every message can be recognised in a request.

Entries are named by labels of at most six characters, which `label_of` reads back from a uuid: u1 and a1 are
the user and assistant of turn 1, uo and ao those of an abandoned (orphan) turn. Each message holds `@UUID@`.

The stored results describe these exact bytes: a change to the output means measuring again.
"""

import json
import zlib
from datetime import datetime, timedelta

SESSION = "5e551011-0000-4000-8000-000000000001"
START = datetime(2026, 3, 1, 12)
TIP = "<tip>"  # as a parent: the entry added last
DAY = 86_400
BOM = b"\xef\xbb\xbf"


def uid(label):
    return f"{zlib.crc32(label.encode()):08x}-0000-4000-8000-{label.encode().hex():0>12}"


def label_of(uuid):
    """The label that `uuid` was made from, or `uuid` itself if a client made it."""
    label = bytes.fromhex(uuid[-12:]).lstrip(b"\0").decode(errors="replace")
    return label if uid(label) == uuid else uuid


def marker(label):
    return f"{label} @{uid(label)}@"


def encode(line):
    return line if isinstance(line, bytes) else json.dumps(line, separators=(",", ":")).encode() + b"\n"


def spaced(line):
    return json.dumps(json.loads(line)).encode() + b"\n"


class Transcript:
    """Builds lines in the client's own key order. The clock moves ten seconds an entry. Calls chain."""

    def __init__(self):
        self.lines = []
        self.entries = {}
        self.tip = None
        self.clock = 0

    def render(self):
        return b"".join(map(encode, self.lines))

    # Entries of the tree

    def add(self, label, body, parent=TIP, skew=0, **extra):
        parent = self.tip if parent == TIP else parent
        self.clock += 10
        self.tip = label
        self.entries[label] = {
            "parentUuid": parent and uid(parent),
            "isSidechain": False,
            **body,
            "uuid": uid(label),
            "timestamp": (START + timedelta(seconds=self.clock + skew)).isoformat(timespec="milliseconds") + "Z",
            "userType": "external",
            "cwd": "/home/dev/app",
            "sessionId": SESSION,
            "version": "2.1.87",
            **extra,
        }
        return self.line(self.entries[label])

    def user(self, label, content=None, **options):
        message = {"role": "user", "content": content or marker(label)}
        return self.add(label, {"type": "user", "message": message}, **options)

    def assistant(self, label, block=None, reply="", **options):
        """One content block. Entries with the same `reply` share a message id."""
        block = block or {"type": "text", "text": marker(label)}
        message = {
            "id": f"msg_{reply or label}",
            "type": "message",
            "role": "assistant",
            "model": "claude-sonnet-4-6",
            "content": [block],
            "stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn",
            "stop_sequence": None,
            "usage": {"input_tokens": 10, "output_tokens": 5},
        }
        body = {"message": message, "requestId": f"req_{reply or label}", "type": "assistant"}
        return self.add(label, body, **options)

    def call(self, label, **options):
        arguments = {"command": f"echo {marker(label)}"}
        block = {"type": "tool_use", "id": f"toolu_{label}", "name": "Bash", "input": arguments}
        return self.assistant(label, block, **options)

    def result(self, label, call, **options):
        block = {"tool_use_id": f"toolu_{call}", "type": "tool_result", "content": marker(label)}
        return self.user(label, [block], **{"parent": call, "sourceToolAssistantUUID": uid(call), **options})

    def turn(self, name, parent=TIP, **options):
        return self.user(f"u{name}", parent=parent, **options).assistant(f"a{name}", **options)

    def turns(self, *names, **options):
        for name in names:
            self.turn(name, **options)
        return self

    def aside(self, kind, label, **options):
        """An entry that has a place in the tree but is not a message."""
        hook = {"type": "hook_progress", "hookEvent": "Stop"}
        reminder = {"type": "todo_reminder", "content": [], "itemCount": 0}
        retry = {"error": {"status": 529}, "retryInMs": 500, "retryAttempt": 1, "maxRetries": 10}
        bodies = {
            "progress": {"type": "progress", "data": hook, "toolUseID": label},
            "system": {"type": "system", "subtype": "turn_duration", "durationMs": 900, "isMeta": False},
            "api_error": {"type": "system", "subtype": "api_error", "level": "error", **retry},
            "attachment": {"attachment": reminder, "type": "attachment"},
        }
        return self.add(label, bodies[kind], **options)

    def boundary(self, name="", keep=(), listed=False):
        """Entry `b`. `keep` becomes preservedSegment, and if `listed` also preservedMessages."""
        metadata = {"trigger": "auto", "preTokens": 100}
        anchor, kept = uid(f"s{name}"), [uid(label) for label in keep]
        if keep:
            metadata["preservedSegment"] = {"headUuid": kept[0], "anchorUuid": anchor, "tailUuid": kept[-1]}
        if listed:
            metadata["preservedMessages"] = {"anchorUuid": anchor, "uuids": kept, "allUuids": kept}
        body = {
            "logicalParentUuid": self.tip and uid(self.tip),
            "type": "system",
            "subtype": "compact_boundary",
            "content": "Conversation compacted",
            "level": "info",
            "compactMetadata": metadata,
        }
        return self.add(f"b{name}", body, parent=None)

    def compact(self, name="", **options):
        """A boundary `b` and its summary `s`."""
        return self.boundary(name, **options).user(f"s{name}", isCompactSummary=True, isVisibleInTranscriptOnly=True)

    # Other lines

    def line(self, line):
        self.lines.append(line)
        return self

    def snapshots(self, *labels, **extra):
        for message in map(uid, labels):
            state = {"messageId": message, "trackedFileBackups": {}, "timestamp": "2026-03-01T12:00:00.000Z", **extra}
            head = {"type": "file-history-snapshot", "messageId": message}
            self.line({**head, "snapshot": state, "isSnapshotUpdate": False})
        return self

    def last_prompt(self, leaf, session=SESSION, **extra):
        pointer = {"leafUuid": uid(leaf)} if leaf else {}
        return self.line({"type": "last-prompt", "lastPrompt": "x", **pointer, **extra, "sessionId": session})

    def repeat(self, label, **changes):
        return self.line({**self.entries[label], **changes})

    # Changes to what is already there

    def prefix(self, data):
        self.lines.insert(0, data)
        return self

    def reparent(self, label, parent):
        self.entries[label]["parentUuid"] = uid(parent)
        return self

    def unstamp(self, label):
        del self.entries[label]["timestamp"]
        return self

    def tie(self, first, *others):
        """Give `others`, or else every entry, the timestamp of `first`."""
        for label in others or self.entries:
            self.entries[label]["timestamp"] = self.entries[first]["timestamp"]
        return self

    def swap_last_two(self):
        self.lines[-2:] = reversed(self.lines[-2:])
        return self

    def damage(self, change, *labels):
        """Pass the bytes of these entries, or else of every entry, through `change`."""
        for label in labels or self.entries:
            self.lines[self.lines.index(self.entries[label])] = change(encode(self.entries[label]))
        return self


def turns(*names):
    return Transcript().turns(*names)


def four():
    return turns(1, 2, 3, 4)


def forked(orphan_skew=0):
    """Turn 1, an abandoned turn uo/ao, then the live branch from a1: turns 2 and 3."""
    return turns(1).turn("o", skew=orphan_skew).turn(2, "a1").turn(3)


def one_call():
    return Transcript().user("u1").call("c1")


def two_calls():
    """One reply with two tool calls. Each result hangs off its own call, so one will be off the chain."""
    return Transcript().user("u1").call("c1", reply="m").call("c2", reply="m")
