"""Writes synthetic transcripts in Claude Code's format, for the demo and the tests."""

import random
import uuid
from datetime import datetime
from typing import Any

from .decode import Json, dump
from .rewrite import timestamp


class Composer:
    """Builds a synthetic transcript. Each new entry is a child of `tip`, and becomes the new tip.

    Set `tip`, `clock`, `tokens` or `model` to control the next entries.
    """

    def __init__(
        self, seed: int = 0, *, clock: float = 1_772_366_400, folder: str = "/home/dev/app", version: str = "2.1.358"
    ) -> None:
        self.random = random.Random(seed)
        self.clock = clock
        self.folder = folder
        self.version = version
        self.session_id = self.new_id()
        self.model = "claude-opus-4-6"
        self.pace = 10.0  # seconds per entry
        self.tokens = 20_000
        self.cached = 0
        self.growth = 200  # tokens added per request
        self.tokens_per_character = 0.0  # tokens added per character of a tool result, on top of `growth`
        self.agent_id = ""  # set only in a subagent's transcript
        self.branch = "main"
        self.tip: str | None = None
        self.records: list[Json] = []
        self._open_calls: dict[str, Json] = {}

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def take(self) -> bytes:
        """Return the pending records as JSON lines, and clear them."""
        lines = b"".join(dump(record) + b"\n" for record in self.records)
        self.records = []
        return lines

    def move_to(self, clock: float) -> None:
        """Shift the timestamps of the pending records, so that the last one is at time `clock`."""
        for record in self.records:
            if "timestamp" in record:
                when = datetime.fromisoformat(record["timestamp"]).timestamp() + clock - self.clock
                record["timestamp"] = timestamp(round(when * 1000))
        self.clock = clock

    def subagent(self, agent_id: str) -> "Composer":
        """Return a composer for the transcript of a subagent that starts now."""
        agent = Composer(self.random.getrandbits(32), clock=self.clock, folder=self.folder, version=self.version)
        agent.session_id = self.session_id
        agent.agent_id = agent_id
        return agent

    def note(self, kind: str, **fields: Any) -> None:
        self.records.append({"type": kind, **fields, "sessionId": self.session_id})

    def link(self, kind: str, **fields: Any) -> str:
        self.clock += self.pace
        parent = self.tip
        self.tip = self.new_id()
        head = {"parentUuid": parent, "isSidechain": bool(self.agent_id), "type": kind}
        tail = {"uuid": self.tip, "timestamp": timestamp(round(self.clock * 1000)), "cwd": self.folder}
        self.records.append(
            head | tail | {"sessionId": self.session_id, "version": self.version, "gitBranch": self.branch} | fields
        )
        return self.tip

    def prompt(self, content: str | list[Json], **fields: Any) -> str:
        return self.link("user", message={"role": "user", "content": content}, **fields)

    def reply(self, *blocks: str | Json, **fields: Any) -> str:
        """Add the reply to one API request. As in real transcripts, each content block gets its own line."""
        read = min(self.cached, self.tokens)
        usage = {
            "input_tokens": 0,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": self.tokens - read,
            "output_tokens": 90,
        }
        message = {
            "id": f"msg_{self.new_id()[-12:]}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "usage": usage,
        }
        for block in blocks:
            content = {"type": "text", "text": block} if isinstance(block, str) else block
            last = self.link("assistant", message=message | {"content": [content]}, **fields)
        self.cached = self.tokens
        self.tokens += self.growth
        return last

    def thought(self, text: str, depth: int = 400) -> Json:
        return {"type": "thinking", "thinking": text, "signature": "s" * depth}

    def use(self, name: str, **arguments: Any) -> Json:
        call_id = f"toolu_{self.new_id()[-12:]}"
        self._open_calls[call_id] = {"type": "tool_use", "id": call_id, "name": name, "input": arguments}
        return self._open_calls[call_id]

    def result(self, use: Json, output: str | list[Json] = "ok", *, failed: bool = False, **fields: Any) -> str:
        self._open_calls.pop(use["id"], None)
        self.tokens += round(len(output) * self.tokens_per_character)
        return self.prompt(
            [{"tool_use_id": use["id"], "type": "tool_result", "content": output, "is_error": failed}], **fields
        )

    def tool(self, name: str, output: str = "ok", *, failed: bool = False, **arguments: Any) -> str:
        self.reply(use := self.use(name, **arguments))
        return self.result(use, output, failed=failed)

    def answer_open_calls(self) -> None:
        for use in list(self._open_calls.values()):
            self.result(use)

    def use_read(self, name: str) -> Json:
        return self.use("Read", file_path=f"{self.folder}/{name}")

    def read(self, name: str, content: str = "…") -> str:
        return self.tool("Read", content, file_path=f"{self.folder}/{name}")

    def write(self, name: str, content: str) -> str:
        return self.tool("Write", "File written.", file_path=f"{self.folder}/{name}", content=content)

    def shell(self, command: str, output: str = "ok", *, failed: bool = False) -> str:
        return self.tool("Bash", output, failed=failed, command=command)

    def todos(self, **titles: list[str]) -> str:
        """Add a TodoWrite call. Each keyword is a status (completed, in_progress or pending) with its task titles."""
        return self.tool(
            "TodoWrite", todos=[{"content": t, "status": status} for status in titles for t in titles[status]]
        )

    def compact(self, summary: str = "Summary of the work so far.", *, after: int = 30_000, **metadata: Any) -> str:
        logical_parent = self.tip
        self.tip = None
        metadata = {"trigger": "auto", "preTokens": self.tokens, "postTokens": after} | metadata
        self.link("system", subtype="compact_boundary", logicalParentUuid=logical_parent, compactMetadata=metadata)
        self.tokens = after
        self.cached = 0
        return self.prompt(summary, isCompactSummary=True)

    def resume_hook(self) -> str:
        return self.link("attachment", attachment={"type": "hook_success", "hookName": "SessionStart:resume"})

    def snapshots(self, count: int) -> None:
        for _ in range(count):
            self.records.append({"type": "file-history-snapshot", "messageId": self.new_id(), "snapshot": {}})

    def title(self, title: str) -> None:
        self.note("ai-title", aiTitle=title)

    def exit(self, leaf: str | None) -> None:
        """Add the records that a recent client writes on exit, including the bookmark of its tip."""
        self.note("last-prompt", leafUuid=leaf)
        self.note("cost-state")

    def queued(self, prompt: str) -> str:
        """Add a prompt that the user typed while a turn was running."""
        return self.link("attachment", attachment={"type": "queued_command", "prompt": prompt, "commandMode": "prompt"})

    def registration(self, pid: int, status: str = "", waiting_for: str = "", since: float = 0.0) -> bytes:
        """Return the contents of the file in which a running client records its open session and its status."""
        entry: Json = {"pid": pid, "sessionId": self.session_id, "version": self.version, "cwd": self.folder}
        if status:
            entry |= {"status": status, "waitingFor": waiting_for, "statusUpdatedAt": round(since * 1000)}
        return dump(entry)
