"""Finds tool calls that repeat with unchanged results while nothing is edited."""

import re
from collections import deque
from dataclasses import dataclass, field
from itertools import islice

from ..reader.columns import NONE
from ..shell.effects import ShellEffect
from ..transcript.decode import dump
from ..transcript.effect import Effect
from ..transcript.entry import Call, Kind, Outcome, key_of
from .session import Session

MIN_REPEATS = 5
WINDOW_CALLS = 12
_WAITING_TOOLS = ("TaskOutput", "BashOutput", "AgentOutputTool", "Monitor", "Sleep", "ScheduleWakeup", "TaskList")
_WAIT = re.compile(r"(?i)(?<![a-z])(sleep|wait|watch|poll)(?![a-z])")
_STILL_RUNNING = re.compile(r"(?i)\b(running|pending|in.progress|queued|waiting|building|starting|not ready)\b")
_MIN_POLL_SECONDS = 30
_FILE_EFFECTS = ShellEffect.CHANGES_FILES | ShellEffect.DISCARDS_EDITS


@dataclass
class _Scan:
    """Holds the calls whose arguments recur often enough to be worth reading. Only new calls are scanned."""

    position: int = 0
    recent: deque[int] = field(default_factory=lambda: deque(maxlen=WINDOW_CALLS))
    candidates: list[int] = field(default_factory=list)


def repeating_calls(session: Session) -> list[list[int]]:
    """Return each loop as the positions, among the session's calls, of the calls that repeat in it."""
    calls = session.index.calls
    scan = session.cached("call loops", _Scan)
    for position, call in enumerate(islice(calls, scan.position, None), scan.position):
        scan.recent.append(key := call.digest or call.target)
        if scan.recent.count(key) >= MIN_REPEATS:
            scan.candidates.append(position)
    scan.position = len(calls)

    loops: list[set[int]] = []
    last = NONE
    for position in scan.candidates:
        if calls[position].result != NONE and (repeats := _cached_repeats(session, position)):
            if repeats[0] > last:
                loops.append(set())
            loops[-1].update(repeats)
            last = position
    return [sorted(loop) for loop in loops]


def makes_progress(session: Session, call: Call) -> bool:
    """Return whether a call changed a file or a remote resource, so that repeating a check can give a new result."""
    if call.effect == Effect.SHELL:
        return call.result != NONE and session.has_shell_effect(call, _FILE_EFFECTS)
    return call.succeeded and call.effect in (*Effect.FILE_CHANGES, *Effect.MCP_WRITES, Effect.DELEGATE)


def _cached_repeats(session: Session, position: int) -> list[int]:
    window = session.index.calls[max(position - WINDOW_CALLS + 1, 0) : position]
    unanswered = sum(call.result == NONE for call in window)  # A late result can change the answer.
    return session.cached(("repeats", position, unanswered), lambda: _repeats_up_to(session, position))


def _repeats_up_to(session: Session, position: int) -> list[int]:
    """Return the positions of the recent calls that are identical to this one, if they form a loop."""
    calls = session.index.calls
    latest = calls[position]
    if latest.server and latest.succeeded and latest.effect != Effect.FETCH:
        return []  # A click or a key press changes a state that its result does not show.
    key = latest.digest or latest.target
    first = position
    while first > max(position - WINDOW_CALLS + 1, 0) and not _starts_over(
        session, calls[first - 1], calls[first], key
    ):
        first -= 1
    same = [at for at in range(first, position + 1) if (calls[at].digest or calls[at].target) == key]
    if len(same) < MIN_REPEATS:
        return []
    same = [at for at in same if _exchange(session, calls[at]) == _exchange(session, latest)]
    is_loop = len({session.index.request[calls[at].row] for at in same}) >= MIN_REPEATS
    return same if is_loop and not _is_polling(session, calls[same[0] : position + 1], len(same)) else []


def _starts_over(session: Session, call: Call, following: Call, key: int) -> bool:
    """Return whether something happened at or after `call` that makes repeating an earlier call reasonable."""
    opener = session.tree.opener
    if opener[call.row] != opener[following.row] or Kind.SUMMARY in session.index.kind[call.row : following.row]:
        return True
    if call.effect == Effect.ASK or call.outcome & (Outcome.APPROVED | Outcome.DENIED):
        return True  # The user is there.
    return (call.digest or call.target) != key and makes_progress(session, call)


def _exchange(session: Session, call: Call) -> int:
    """Return a hash of a call's arguments and its result."""

    def compute() -> int:
        use = session.tool_use(call)
        arguments = use.target if call.effect == Effect.SHELL else use.arguments  # A command's description varies.
        return key_of(dump((use.name, arguments, session.content(call.result).result_of(use.id))).decode())

    return session.cached(("exchange", call.row, call.id, call.result), compute)


def _is_polling(session: Session, calls: list[Call], repeats: int) -> bool:
    """Return whether the calls wait for something outside the session to change."""
    for use in map(session.tool_use, calls):
        is_command = use.name in ("Bash", "PowerShell")
        if use.name in _WAITING_TOOLS or _WAIT.search(use.target if is_command else use.name):
            return True
    if not calls[-1].succeeded or calls[-1].effect == Effect.READ:
        return False
    seconds = session.index.time[calls[-1].row] - session.index.time[calls[0].row]
    output = session.content(calls[-1].result).output[:2000]
    return _STILL_RUNNING.search(output) is not None or seconds >= _MIN_POLL_SECONDS * (repeats - 1)
