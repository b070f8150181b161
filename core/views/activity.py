"""Determines what an open session is doing, from the status of its process and the end of its transcript."""

from typing import Literal, NamedTuple

from .. import words
from ..analysis.inputs import Clock
from ..client.processes import INPUT_NEEDED, PERMISSION_PROMPT, Process
from ..model.index import between
from ..model.session import Session
from ..model.turns import STOP_REASONS, cut_short_at, last_text_reply
from ..reader.columns import NONE
from ..shell.effects import ShellEffect
from ..transcript.call_body import PLAN_TOOL, CallBody, body_of
from ..transcript.content import ToolUse
from ..transcript.effect import Effect
from ..transcript.entry import Call, Flag, Kind

State = Literal["waiting", "working", "idle", "unknown"]
Outcome = Literal["", "reply", "no reply"]  # How a turn ended. It is "" if the user ended it, or has acted since.

_NO_REPLY = "ended without a reply"
_RISKY_EFFECTS = ShellEffect.EXTERNAL | ShellEffect.DELETES_FILES | ShellEffect.DISCARDS_EDITS
_MAX_WHOLE_COMMAND_CHARS = 50
_REPLY_TIMEOUT_SECONDS = 600  # After this long without a write, an old client no longer counts as working.
_MAX_REPLY_PAUSE_SECONDS = 120  # The longest pause between two blocks of one reply.


class Activity(NamedTuple):
    state: State
    since: float = 0.0
    doing: str = ""  # The tool and its target, the question, or the error.
    waiting_for: str = ""
    stopped_by: Literal["", "error", "usage limit"] = ""  # Why an idle session did not finish its turn.

    is_unconfirmed: bool = False  # The process is in a container or on another system, and may have ended.
    request: CallBody | None = None  # The whole of the tool call that it waits on.
    gist: str = ""  # The part of that call that matters most, on one line.
    outcome: Outcome = ""

    @property
    def summary(self) -> str:
        return words.sanitize(f"{self._summary} (liveness unknown)" if self.is_unconfirmed else self._summary)

    @property
    def _summary(self) -> str:
        if self.state == "waiting":
            return self._need
        if self.stopped_by:
            return f"stopped: {self.doing}"
        if self.state == "working":
            return f"working: {self.doing}" if self.doing else "working"
        word = "idle" if self.state == "idle" else "state unknown"
        return f"{word} · {self.doing}" if self.doing else word

    @property
    def _need(self) -> str:
        if self.waiting_for == PERMISSION_PROMPT:
            if self.doing == PLAN_TOOL:
                return "needs its plan approved"
            return f"needs permission: {self.gist or self.doing}".removesuffix(": ")
        if self.waiting_for == INPUT_NEEDED:
            return f"needs an answer: {self.doing}".removesuffix(": ")
        return f"needs you: {words.one_line(self.waiting_for)}".removesuffix(": ")


class TranscriptEnding(NamedTuple):
    """The state of the conversation at the end of a transcript."""

    kind: Literal["empty", "call", "awaits reply", "replied", "finished", "interrupted", "error"] = "empty"
    time: float = 0.0
    doing: str = ""
    asks: str = ""  # For a call that always waits for the user, the reason that Claude Code would report.
    is_running: bool = False  # There is evidence that the call is past any permission prompt.
    is_delegation: bool = False  # The call started a subagent.
    is_retrying: bool = False
    is_limit: bool = False
    use: ToolUse | None = None  # The pending call.
    outcome: Outcome = ""


def ending_of(session: Session) -> TranscriptEnding:
    index = session.index
    last = _last_message(session)
    if last == NONE:
        return TranscriptEnding()
    time = index.time[last]
    if index.kind[last] == Kind.ERROR:
        return TranscriptEnding(
            "error", time, words.one_line(session.preview(last), 120), is_limit=index.failures[last].is_limit
        )
    if (reason := cut_short_at(session, last)) is not None:
        return TranscriptEnding("error", time, STOP_REASONS[reason])
    if index.flags[last] & Flag.INTERRUPT:
        return TranscriptEnding("interrupted", time)
    if index.kind[last] in (Kind.REPLY, Kind.RESULT) and (calls := _pending_calls(session, last)):
        return _ending_in_call(session, calls)
    flags_since = 0
    for row in range(last, len(index)):
        flags_since |= index.flags[row]
    if flags_since & Flag.ENDS_TURN or index.kind[last] in (Kind.SYNTHETIC_REPLY, Kind.USER_META):
        return TranscriptEnding("finished", time, outcome=_outcome(session, last))
    if index.kind[last] == Kind.REPLY and index.is_closing_reply(last):
        return TranscriptEnding("replied", time, outcome="reply")
    return TranscriptEnding("awaits reply", time, is_retrying=bool(flags_since & Flag.RETRY))


def _outcome(session: Session, last: int) -> Outcome:
    index = session.index
    if index.kind[last] not in (Kind.REPLY, Kind.RESULT):
        return ""
    text = last_text_reply(session, last)
    return "reply" if index.kind[last] == Kind.REPLY and text != NONE and index.same_reply(text, last) else "no reply"


def _last_message(session: Session) -> int:
    """Return the index row of the last message, or NONE.

    Text that Claude Code injects during a turn, such as a skill's, is skipped. A local command's output is not.
    """
    index = session.index
    depth = session.tree.depth
    for row in reversed(range(len(index))):
        is_added_text = index.kind[row] == Kind.USER_META and not index.flags[row] & (Flag.INTERRUPT | Flag.ENDS_TURN)
        if index.kind[row] <= Kind.LAST_MESSAGE and depth[row] and not is_added_text:
            return row
    return NONE


def _pending_calls(session: Session, last: int) -> list[Call]:
    """Return the tool calls of the latest reply that have no result yet."""
    index = session.index
    reply = session.tree.reply[last]
    if reply == NONE:
        return []
    first_block = index.requests.row[index.request[reply]]
    calls = between(index.calls, first_block, len(index))
    return [call for call in calls if call.result == NONE and index.same_reply(call.row, reply)]


def _ending_in_call(session: Session, calls: list[Call]) -> TranscriptEnding:
    """Return the ending of a transcript that has pending tool calls.

    Calls run, and ask for permission, in order, so the first one is the current one. A subagent call is the exception:
    it stays pending while later calls run.
    """
    call = next((call for call in calls if call.effect != Effect.DELEGATE), calls[0])
    use = session.tool_use(call)
    index = session.index
    asks = ""
    if call.effect == Effect.ASK:
        asks = INPUT_NEEDED
    elif use.name == PLAN_TOOL:
        asks = PERMISSION_PROMPT
    opener = session.tree.opener[call.row]
    never_asks = opener != NONE and bool(index.flags[opener] & Flag.NEVER_ASKS)
    has_output = len(calls) == 1 and any(flags & Flag.TOOL_OUTPUT for flags in index.flags[call.row :])
    started = max(index.time[call.row], index.time[_last_message(session)])
    return TranscriptEnding(
        "call",
        started,
        describe_call(use, call),
        asks,
        is_running=never_asks or has_output,
        is_delegation=call.effect == Effect.DELEGATE,
        use=use,
    )


def describe_call(use: ToolUse, call: Call) -> str:
    """Describe a tool call on one short line."""
    if call.effect == Effect.ASK:
        return words.one_line(use.question, 120)
    if call.effect in (Effect.READ, *Effect.FILE_CHANGES):
        name = use.target.replace("\\", "/").rpartition("/")[2]
        return words.one_line(f"{use.label} {name}", 120)
    return words.one_line(use.summary, 120)


def activity_of(
    process: Process, ending: TranscriptEnding, subagents: list[TranscriptEnding], clock: Clock
) -> Activity:
    """Return what a session's process is doing. `subagents` are the transcript endings of its running subagents."""
    activity = _reported_activity(process, ending, subagents, clock)
    return activity._replace(is_unconfirmed=process.liveness == "unknown")


def _reported_activity(
    process: Process, ending: TranscriptEnding, subagents: list[TranscriptEnding], clock: Clock
) -> Activity:
    if ending.time < process.started:  # An earlier process wrote the end of the transcript.
        ending = TranscriptEnding()
    since = process.status_since or ending.time or process.started
    match process.status:
        case "waiting":
            awaited = _awaited_call(process, ending, subagents) or TranscriptEnding(
                doing=words.one_line(process.request, 120)
            )
            return _waiting_activity(awaited, process.waiting_for, since)
        case "busy":
            return _working_activity(ending, len(subagents), since)
        case "shell":
            return Activity("idle", since, "a background command runs", outcome=ending.outcome)
        case "idle":
            return _idle_activity(ending, since)
        case "":
            return _infer_activity(ending, since, clock)
    return Activity("unknown", since, words.one_line(process.status, 40))


def _waiting_activity(awaited: TranscriptEnding, waiting_for: str, since: float) -> Activity:
    request = body_of(awaited.use) if awaited.use else None
    gist = _gist_of_command(awaited.use) if awaited.use and request and request.kind == "command" else ""
    return Activity("waiting", since, awaited.doing, waiting_for, request=request, gist=gist)


def _gist_of_command(use: ToolUse) -> str:
    """Return a short command whole. Of a long one, return the parts that delete or publish, which often come last."""
    if len(use.target) > _MAX_WHOLE_COMMAND_CHARS and (risky := use.command_line.having(_RISKY_EFFECTS)):
        limit = (
            _MAX_WHOLE_COMMAND_CHARS if len(risky) > 1 else len(use.target)
        )  # A commit message must not hide a push.
        parts = (words.one_line(command.syntax.text, limit) for command in risky)
        is_whole = len(risky) == len(use.command_line.commands)
        return words.one_line("… " * (not is_whole) + "; ".join(parts))
    return words.one_line(use.target)


def _awaited_call(
    process: Process, ending: TranscriptEnding, subagents: list[TranscriptEnding]
) -> TranscriptEnding | None:
    """Return the ending whose tool call a permission prompt or question refers to, or None if that is ambiguous."""
    if process.waiting_for not in (PERMISSION_PROMPT, INPUT_NEEDED):
        return None
    subagent_calls = [each for each in subagents if each.kind == "call"]
    if ending.kind != "call" or (subagent_calls and ending.is_delegation):
        candidates = subagent_calls
    else:
        candidates = [ending, *subagent_calls]
    is_question = process.waiting_for == INPUT_NEEDED
    candidates = [each for each in candidates if (each.asks == INPUT_NEEDED) == is_question]
    return candidates[0] if len(candidates) == 1 else None


def _working_activity(ending: TranscriptEnding, subagents: int, since: float) -> Activity:
    subagent_text = words.count(subagents, "subagent") if subagents else ""
    if ending.kind == "call":
        own = "" if ending.is_delegation and subagents else ending.doing
        return Activity("working", ending.time, " · ".join(filter(None, (own, subagent_text))))
    if ending.kind == "awaits reply":
        own = "retrying a request" if ending.is_retrying else "thinking"
        return Activity("working", max(since, ending.time), " · ".join(filter(None, (own, subagent_text))))
    return Activity("working", since, subagent_text)


def _idle_activity(ending: TranscriptEnding, since: float) -> Activity:
    if ending.kind == "error":
        return Activity("idle", since, ending.doing, stopped_by="usage limit" if ending.is_limit else "error")
    return Activity("idle", since, _NO_REPLY if ending.outcome == "no reply" else "", outcome=ending.outcome)


def _infer_activity(ending: TranscriptEnding, since: float, clock: Clock) -> Activity:
    """Infer the activity from the transcript alone, for a Claude Code version that records no status.

    In a transcript, a slow tool is indistinguishable from a permission prompt.
    """
    match ending.kind:
        case "call" if ending.asks:
            return _waiting_activity(ending, ending.asks, since)
        case "call" if ending.is_running:
            return Activity("working", since, ending.doing)
        case "call":
            return Activity("unknown", since, f"last called {ending.doing}")
        case "awaits reply" if clock.is_before(ending.time + _REPLY_TIMEOUT_SECONDS):
            return _working_activity(ending, 0, since)
        case "awaits reply":
            return Activity("unknown", since, "no reply has come")
        case "replied" if clock.is_before(ending.time + _MAX_REPLY_PAUSE_SECONDS):
            return Activity("unknown", since, "has replied")
    return _idle_activity(ending, since)
