"""Parses the input that Claude Code passes to a hook or status line, and builds a hook's JSON output."""

import os
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

import msgspec

from ..errors import TipwatchError
from ..transcript import tools
from ..transcript.content import ToolUse, dict_in, text_in
from ..transcript.decode import DECODE_ERRORS, Json, dump, load
from ..words import is_safe_name
from . import folders, processes

MAX_OUTPUT_CHARS = 10_000  # the limit for one string in a hook's output

LimitName = Literal["five_hour", "seven_day"]
HookPoint = Literal["start", "resume", "compacted", "prompt", "tool", "end", "other"]
_HOOK_POINTS_BY_EVENT: dict[str, HookPoint] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool",
    "SessionEnd": "end",
}
_HOOK_POINTS_BY_SOURCE: dict[str, HookPoint] = {"resume": "resume", "fork": "resume", "compact": "compacted"}
# The events that tipwatch registers for, each with its matcher and its timeout in seconds.
HOOK_EVENTS = {
    "SessionStart": ("", 60),
    "UserPromptSubmit": ("", 10),
    "PreToolUse": (f"{tools.MCP_PREFIX}.*|^(Bash|PowerShell|Edit|MultiEdit|Write)$", 15),
    "SessionEnd": ("", 20),  # This is slow only when it heals a very large session.
}


class ContextReport(NamedTuple):
    """The context usage that Claude Code reports to the status line. A value of 0 means not reported."""

    window: int
    tokens: int
    percent: int
    cache_expiry: int


class LimitReport(NamedTuple):
    """How much of a usage limit is used, as Claude Code reports it to a subscriber's status line."""

    percent: float
    resets_at: float

    def is_reached(self, now: float) -> bool:
        return self.percent >= 100 and now < self.resets_at


class HookEvent(NamedTuple):
    hook_point: HookPoint
    session_id: str
    transcript: Path
    seconds: int  # the hook's timeout
    loaded_tokens: int  # the context size at the tip that a resume loaded, if the client reports it
    tool: ToolUse
    context: ContextReport
    prompt: str
    permission_mode: str
    is_fork: bool
    limits: dict[LimitName, LimitReport]

    @property
    def is_attended(self) -> bool:
        """Return whether a user is present. Under `-p` or the SDK, nobody can see a blocked prompt or a question."""
        if attended := os.environ.get("CLAUDE_CODE_SESSION_ATTENDED"):
            return attended != "0" or _is_attached_background_session()
        return not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")

    @property
    def is_from_editor(self) -> bool:
        return os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") != "cli"

    @property
    def can_ask(self) -> bool:
        """Return whether a hook's `ask` reaches the user. Some permission modes allow or deny it automatically."""
        return self.is_attended and self.permission_mode not in ("bypassPermissions", "dontAsk", "auto")

    @property
    def transcript_size(self) -> int:
        return self.transcript.stat().st_size if self.transcript.exists() else 0


def _is_attached_background_session() -> bool:
    """Return whether someone is attached to the calling background session, which always reports being unattended."""
    running = processes.ProcessList([folders.config_root()]).running()
    pid = processes.calling_client_pid(lambda: running)
    return any(process.is_attached for process in running if process.pid == pid)


def read_event(data: bytes) -> HookEvent:
    try:
        payload = msgspec.json.decode(data, type=Json)  # This saves most hooks from importing orjson.
    except DECODE_ERRORS:
        payload = load(data) or {}
    if not text_in(payload, "session_id") or not text_in(payload, "transcript_path"):
        raise TipwatchError("the input is not a JSON object with a session_id and a transcript_path")
    name = text_in(payload, "hook_event_name")
    transcript = Path(payload["transcript_path"])
    hook_point = _HOOK_POINTS_BY_EVENT.get(name, "other")
    if hook_point == "start":
        hook_point = _HOOK_POINTS_BY_SOURCE.get(text_in(payload, "source"), hook_point)
    agent = text_in(payload, "agent_id")
    return HookEvent(
        hook_point,
        payload["session_id"],
        _resolve_transcript(transcript, agent),
        HOOK_EVENTS.get(name, ("", 10))[1],
        _count_or_zero(payload.get("context_tokens")),
        ToolUse(text_in(payload, "tool_use_id"), text_in(payload, "tool_name"), dict_in(payload, "tool_input")),
        _context_report(payload),
        text_in(payload, "prompt"),
        text_in(payload, "permission_mode"),
        text_in(payload, "source") == "fork",
        _limit_reports(dict_in(payload, "rate_limits")),
    )


def _resolve_transcript(transcript: Path, agent: str) -> Path:
    """Return the actual path of a hook event's transcript, or of its subagent's if `agent` is set.

    After a resume from another folder, Claude Code passes a path in that folder's project, which does not exist.
    """
    if not transcript.exists():
        transcript = folders.find_beside(transcript, transcript.stem) or transcript
    if not is_safe_name(agent):
        return transcript
    subagents = transcript.with_suffix("") / "subagents"
    default_path = subagents / f"agent-{agent}.jsonl"
    if default_path.exists():
        return default_path
    return next(subagents.rglob(default_path.name), default_path)  # A workflow's subagents are in nested folders.


def _context_report(payload: Json) -> ContextReport:
    context = dict_in(payload, "context_window")
    usage = dict_in(context, "current_usage")
    return ContextReport(
        window=_count_or_zero(context.get("context_window_size")),
        tokens=sum(_count_or_zero(count) for name, count in usage.items() if name.endswith("input_tokens")),
        percent=_count_or_zero(context.get("used_percentage")),
        cache_expiry=_count_or_zero(dict_in(payload, "prompt_cache").get("expires_at")),
    )


def _limit_reports(limits: Json) -> dict[LimitName, LimitReport]:
    reports = {}
    for name in get_args(LimitName):
        limit = dict_in(limits, name)
        percent, resets_at = limit.get("used_percentage", ""), limit.get("resets_at", "")
        if {type(percent), type(resets_at)} <= {int, float} and percent >= 0 and 0 < resets_at < 10**10:
            reports[name] = LimitReport(round(min(percent, 100), 1), resets_at)
    return reports


def _count_or_zero(value: Any) -> int:
    return value if type(value) is int and 0 < value < 10**10 else 0


def tell_user(text: str) -> bytes:
    return dump({"systemMessage": text})


def tell_model(text: str, hook_point: HookPoint) -> bytes:
    name = next((name for name, each in _HOOK_POINTS_BY_EVENT.items() if each == hook_point), "SessionStart")
    return dump({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}})


def hold_prompt(reason: str) -> bytes:
    return dump({"decision": "block", "reason": reason})


def stop_run(reason: str) -> bytes:
    """Return hook output that stops a run.

    Claude Code still exits with 0, so the reason is put in every field that a host application may show.
    """
    return dump(
        {"decision": "block", "reason": reason, "continue": False, "stopReason": reason, "systemMessage": reason}
    )


def stop_tool(decision: Literal["ask", "deny"], reason: str) -> bytes:
    """Return hook output that denies a tool call or asks the user about it.

    "allow" is not offered, because it would skip the user's own permission prompt.
    """
    answer = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
    return dump({"hookSpecificOutput": answer})
