"""What the client passes to a hook or a status line, and what it takes back."""

import os
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from ..errors import TipwatchError
from ..transcript import tools
from ..transcript.content import ToolUse, dict_in, text_in
from ..transcript.decode import DECODE_ERRORS, Json, dump, load
from ..words import is_safe_name

MAX_OUTPUT_CHARS = 10_000  # characters of one string

HookPoint = Literal["start", "resume", "compacted", "prompt", "tool", "end", "other"]
_MOMENTS: dict[str, HookPoint] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "SessionEnd": "end",
}
_STARTS: dict[str, HookPoint] = {"resume": "resume", "fork": "resume", "compact": "compacted"}
# The events to listen for, each with its matcher and the seconds that the client is told to allow.
HOOK_EVENTS = {
    "SessionStart": ("", 60),
    "UserPromptSubmit": ("", 10),
    "PreToolUse": (f"{tools.MCP_PREFIX}.*|^(Bash|PowerShell|Edit|MultiEdit|Write)$", 15),
    "SessionEnd": ("", 20),  # only healing a very large session takes more than a moment
}


class ContextReport(NamedTuple):
    """What the status line is told. 0 stands for not said."""

    window: int
    tokens: int
    percent: int
    cache_expiry: int


class HookEvent(NamedTuple):
    hook_point: HookPoint
    session_id: str
    transcript: Path
    seconds: int  # that the client allows
    loaded_tokens: int  # of the tip that a resume loaded, where the client says
    tool: ToolUse
    context: ContextReport
    prompt: str
    permission_mode: str
    is_fork: bool

    @property
    def is_attended(self) -> bool:
        """False under `-p` and the SDK, where nobody would see a held prompt or answer a question."""
        stated = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED")
        return stated != "0" if stated else not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    @property
    def can_ask(self) -> bool:
        """In these modes a hook's `ask` is passed or denied, and is no question."""
        return self.is_attended and self.permission_mode not in ("bypassPermissions", "dontAsk", "auto")

    @property
    def transcript_size(self) -> int:
        return self.transcript.stat().st_size if self.transcript.exists() else 0


def read_event(data: bytes) -> HookEvent:
    try:
        given = msgspec.json.decode(data, type=Json)  # spares most hooks the import of orjson
    except DECODE_ERRORS:
        given = load(data) or {}
    if not text_in(given, "session_id") or not text_in(given, "transcript_path"):
        raise TipwatchError("the input is not a JSON object with a session_id and a transcript_path")
    name, transcript = text_in(given, "hook_event_name"), Path(given["transcript_path"])
    hook_point = _MOMENTS.get(name, "other")
    agent = text_in(given, "agent_id")
    return HookEvent(
        _STARTS.get(text_in(given, "source"), hook_point) if hook_point == "start" else hook_point,
        given["session_id"],
        _found(transcript, agent),
        HOOK_EVENTS.get(name, ("", 10))[1],
        _count(given.get("context_tokens")),
        ToolUse(text_in(given, "tool_use_id"), text_in(given, "tool_name"), dict_in(given, "tool_input")),
        _context_report(given),
        text_in(given, "prompt"),
        text_in(given, "permission_mode"),
        text_in(given, "source") == "fork",
    )


def _found(transcript: Path, agent: str) -> Path:
    """After a resume from another folder, the client names a file in that folder's project, where there is none."""
    if not transcript.exists() and is_safe_name(transcript.stem) and transcript.parent.parent.name == "projects":
        transcript = next(transcript.parent.parent.glob(f"*/{transcript.name}"), transcript)
    if not is_safe_name(agent):
        return transcript
    subagents = transcript.with_suffix("") / "subagents"
    usual = subagents / f"agent-{agent}.jsonl"
    return usual if usual.exists() else next(subagents.rglob(usual.name), usual)  # a workflow's lie deeper


def _context_report(given: Json) -> ContextReport:
    context = dict_in(given, "context_window")
    usage = dict_in(context, "current_usage")
    return ContextReport(
        window=_count(context.get("context_window_size")),
        tokens=sum(_count(count) for name, count in usage.items() if name.endswith("input_tokens")),
        percent=_count(context.get("used_percentage")),
        cache_expiry=_count(dict_in(given, "prompt_cache").get("expires_at")),
    )


def _count(value: Any) -> int:
    return value if type(value) is int and 0 < value < 10**10 else 0


def tell_user(text: str) -> bytes:
    return dump({"systemMessage": text})


def tell_model(text: str, hook_point: HookPoint) -> bytes:
    name = next((name for name, each in _MOMENTS.items() if each == hook_point), "SessionStart")
    return dump({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})


def hold_prompt(reason: str) -> bytes:
    return dump({"decision": "block", "reason": reason})


def stop_run(reason: str) -> bytes:
    """The client still exits with 0, so the reason goes into every field that a host may show."""
    return dump(
        {"decision": "block", "reason": reason, "continue": False, "stopReason": reason, "systemMessage": reason}
    )


def stop_tool(decision: Literal["ask", "deny"], reason: str) -> bytes:
    """There is no "allow": it would skip the user's own permission prompt."""
    answer = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return dump({"hookSpecificOutput": answer})
