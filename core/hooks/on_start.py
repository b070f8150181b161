"""Handles a session start or resume: records it, links it to its origin, and warns if the model lacks turns."""

import time

from msgspec.structs import replace

from .. import words
from ..analysis.lineage import Link
from ..check.environment import Environment
from ..check.follower import read_session
from ..client import hook_protocol, processes
from ..client.hook_protocol import HookEvent
from ..errors import TipwatchError
from ..store import paths
from ..store.debug_log import log_failure
from ..store.journal import Forked, Healed, Journal, JournalEvent, Linked, Started
from . import windows
from .loaded_branch import check_resume
from .messages import loss_of
from .origin import find_origin
from .overtaken import find_unloaded_turns
from .variables import record_variables


def on_start(event: HookEvent, journal: Journal) -> bytes:
    environment = Environment()
    pid = processes.calling_client_pid(lambda: environment.processes)
    running = (process for process in environment.processes if process.liveness == "running" and process.pid != pid)
    others = sum(environment.has_open(process, event.transcript, event.session_id) for process in running)
    resumed = event.hook_point == "resume"
    start = Started(
        time.time(),
        event.transcript_size,
        others,
        resumed,
        pid=pid,
        to_check=resumed,
        loaded_tokens=event.loaded_tokens,
    )
    earlier = journal.read()
    _record(journal, start)  # Record it first, in case the check does not finish.
    record_variables(journal, pid)
    messages = []
    if resumed:
        messages.append(_healing_message(earlier))
        start = _check_fork(event, start, environment) if event.is_fork else check_start(event, start, environment)
        _record(journal, start)
        if start.lacks_turns:
            messages.append(loss_of(start, event).for_user)
    if others and environment.settings.interrupts_for("two-writers"):
        messages.append(
            "This session is already open in another process, and neither will see the other's turns. Close one."
        )
    return hook_protocol.tell_user("tipwatch: " + " ".join(filter(None, messages))) if any(messages) else b""


def check_start(event: HookEvent, start: Started, environment: Environment) -> Started:
    if not event.transcript.exists():
        return replace(start, to_check=False)
    return check_resume(read_session(event.transcript), start, environment)


def _check_fork(event: HookEvent, start: Started, environment: Environment) -> Started:
    """Link a fork or a background session to its origin, and find out whether it lacks any of the origin's turns."""
    arguments = processes.arguments_of(start.pid or 0)
    origin = find_origin(event, arguments, environment)
    start = replace(start, to_check=False)
    if origin is None:
        return start
    origin_journal = environment.journal(origin.session_id)
    origin_events = origin_journal.read()
    _record(environment.journal(event.session_id), Linked(origin.kind, origin.session_id, len(origin_events)))
    if origin.kind == "fork":
        _record(origin_journal, Forked(event.session_id))
    start = replace(start, original=origin.session_id)
    reads_the_transcript = origin.kind == "fork" and (not arguments or "--fork-session" in arguments)
    if reads_the_transcript:
        return check_resume(read_session(origin.path), start, environment)
    return _with_losses_of_origin(start, origin, origin_events, environment)


def _with_losses_of_origin(
    start: Started, origin: Link, events: list[JournalEvent], environment: Environment
) -> Started:
    """Pass on what a running process lacked to the session that it hands its conversation to."""
    terminals = (process.terminal_pid for process in environment.processes if process.pid == start.pid)
    pid = next(terminals, 0) if origin.kind == "background" else start.pid or 0
    before = windows.start_of(pid, events)
    if before and before.lacks_turns and windows.told_key(before) not in events:
        return replace(
            start,
            turns_missing=before.turns_missing,
            missing_when=before.missing_when,
            turns_jumped=before.turns_jumped,
            continued_in=before.continued_in,
            original=before.original or origin.session_id,
        )
    offset = windows.overtaken_at(pid, events)
    if offset is None or not environment.settings.interrupts_for("two-writers"):
        return start
    unloaded = find_unloaded_turns(read_session(origin.path), offset)
    return replace(start, turns_missing=unloaded.turns) if unloaded else start


def _healing_message(events: list[JournalEvent]) -> str:
    last = next((event for event in reversed(events) if isinstance(event, Healed | Started)), None)
    if not isinstance(last, Healed):
        return ""
    left = words.count(last.turns_left, "turn")
    return f"A stale window had pointed this session at an old branch, so it was healed. {left} stayed on that branch."


def _record(journal: Journal, event: JournalEvent) -> None:
    try:
        journal.add(event)
    except TipwatchError as error:
        log_failure("the journal", error, paths.hook_log())  # Continue, so that the user still gets the warning.
