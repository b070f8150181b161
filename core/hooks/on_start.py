"""Handles a session start or resume: records it, and determines which branch Claude Code loaded."""

import time
from itertools import pairwise
from pathlib import Path

from msgspec.structs import replace

from .. import words
from ..check.environment import Environment
from ..check.follower import read_session, read_sessions
from ..client import folders, hook_protocol, processes
from ..client.hook_protocol import HookEvent
from ..errors import TipwatchError
from ..model.in_context import InContext
from ..model.session import Session
from ..model.turns import turn_at
from ..reader.columns import NONE
from ..resume.clients import Client, client_for
from ..resume.predict import Prediction
from ..store import paths
from ..store.debug_log import log_failure
from ..store.journal import Healed, Journal, JournalEvent, Started
from ..transcript.entry import Request, key_of
from .messages import loss_message_for_user

_MAX_FORK_CANDIDATES = 5  # How many of the project's newest sessions are searched for a fork's original.


def on_start(event: HookEvent, journal: Journal) -> bytes:
    environment = Environment()
    pid = processes.calling_client_pid(lambda: environment.processes)
    others = sum(process.session_id == event.session_id and process.pid != pid for process in environment.processes)
    resumed = event.hook_point == "resume"
    to_check = resumed and environment.settings.interrupts_for("resume-risk")
    start = Started(
        time.time(),
        event.transcript_size,
        others,
        resumed,
        pid=pid,
        to_check=to_check,
        loaded_tokens=event.loaded_tokens,
    )
    earlier = journal.read()
    _record(journal, start)  # Record it first, in case the check does not finish.
    messages = [_healing_message(earlier)] if resumed else []
    if to_check:
        start = check_start(event, start, environment)
        _record(journal, start)
        if start.turns_missing:
            messages.append(loss_message_for_user(start, event))
    if others and environment.settings.interrupts_for("two-writers"):
        messages.append(
            "This session is already open in another process, and neither will see the other's turns. Close one."
        )
    return hook_protocol.tell_user("tipwatch: " + " ".join(filter(None, messages))) if any(messages) else b""


def _healing_message(events: list[JournalEvent]) -> str:
    last = next((event for event in reversed(events) if isinstance(event, Healed | Started)), None)
    if not isinstance(last, Healed):
        return ""
    left = words.count(last.turns_left, "turn")
    return f"A stale window had pointed this session at an old branch, so it was healed. {left} stayed on that branch."


def _record(journal: Journal, start: Started) -> None:
    try:
        journal.add(start)
    except TipwatchError as error:
        log_failure("the journal", error, paths.hook_log())  # Continue, so that the user still gets the warning.


def check_start(event: HookEvent, start: Started, environment: Environment) -> Started:
    arguments = processes.arguments_of(start.pid or 0)
    session = _original_of_a_fork(event, start, arguments) if event.is_fork else read_session(event.transcript)
    if session is None:
        return replace(start, to_check=False)
    # This resume has already happened, so simulate the version that performed it, not the one that will run next.
    own_version = next((process.version for process in environment.processes if process.pid == start.pid), "")
    client = client_for(own_version or session.index.version)
    if start.loaded_tokens and not client.reports_loaded_tokens:
        client = client_for("")  # The user has upgraded Claude Code since the transcript was written.
    chosen = session.index.row_of(key_of(_flag_value("--resume-session-at", arguments)))
    if chosen != NONE:
        loaded = Prediction(session, client, chosen)
    else:
        loaded = _infer_loaded_branch(session, client, start.loaded_tokens)
    reply = session.tree.reply[loaded.tip] if loaded.tip != NONE else NONE
    # Editors use --resume-session-at to go back a few turns whenever the user edits a message.
    is_an_edit = chosen != NONE and loaded.turns_left_out < environment.settings.thresholds.jump_turns
    return replace(
        start,
        to_check=False,
        checked=True,
        loaded=session.index.uuid(reply) if reply != NONE else "",
        turns_missing=0 if is_an_edit else loaded.turns_left_out,
        missing_when=_describe_missing_range(session, loaded),
        at_a_chosen_point=chosen != NONE,
        original=session.id if event.is_fork else "",
    )


def _describe_missing_range(session: Session, loaded: Prediction) -> str:
    if not loaded.left_out:
        return ""
    first = turn_at(session, loaded.left_out[-1])
    last = turn_at(session, loaded.left_out[0])
    return f" (lines {first.line:,} to {session.index.line[last.end]:,}, the last at {words.date_time(last.time)})"


def _flag_value(flag: str, arguments: list[str]) -> str:
    return next((value for name, value in pairwise(arguments) if name == flag), "")


def _original_of_a_fork(event: HookEvent, start: Started, arguments: list[str]) -> Session | None:
    """Find the session that a fork was made from, which Claude Code does not report.

    Return None for a fork made inside a running process, because it reads no transcript and so cannot lose turns.
    """
    if arguments and "--fork-session" not in arguments:
        return None
    named = _flag_value("--resume", arguments) or _flag_value("-r", arguments)
    if words.is_safe_name(named) and (path := next(event.transcript.parent.parent.glob(f"*/{named}.jsonl"), None)):
        return read_session(path)
    newest = folders.newest_first(folders.sessions_under([event.transcript.parent], folders.ignore))
    others = [Path(path) for path in newest if Path(path) != event.transcript][:_MAX_FORK_CANDIDATES]
    for session in read_sessions(others, folders.ignore):
        if _requests_with_tokens(session, start.loaded_tokens):
            return session
    return None


def _requests_with_tokens(session: Session, tokens: int) -> list[Request]:
    return [request for request in session.requests() if request.tokens + request.output == tokens]


def _infer_loaded_branch(session: Session, client: Client, tokens: int) -> Prediction:
    """Determine which branch a resume loaded.

    The token count that Claude Code reports identifies a reply, and overrides the prediction if the two disagree.
    """
    predicted = Prediction(session, client)
    matches = _requests_with_tokens(session, tokens)
    if not matches or (predicted.tip != NONE and session.request_at(predicted.tip) in matches):
        return predicted
    tree = session.tree
    if session.request_at(tree.tip) in matches:
        return Prediction(session, client, tree.tip)
    if InContext(session, tree.tip).compaction > tree.reply[tree.tip]:
        return predicted  # With no reply since the compaction, the token count does not identify one.
    first_block = matches[-1].row
    blocks = (row for row in range(first_block, len(session.index)) if session.index.same_reply(row, first_block))
    return Prediction(session, client, max(blocks))
