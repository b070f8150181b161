"""At a start or resume: record it, and find out what the client has loaded."""

import time

from msgspec.structs import replace

from .. import words
from ..check.environment import Environment
from ..check.follower import read_whole
from ..client import hook_protocol, processes
from ..client.hook_protocol import HookEvent
from ..errors import TipwatchError
from ..model.in_context import InContext
from ..model.session import Session
from ..model.turns import turn_at
from ..reader.columns import NONE
from ..resume.clients import Client, client_for
from ..resume.predict import Prediction, predict
from ..store import paths
from ..store.debug_log import log_failure
from ..store.journal import Journal, Started
from .prompts import loss_in_words


def on_start(event: HookEvent, journal: Journal) -> bytes:
    environment = Environment()
    ancestors = processes.own_ancestors() if environment.processes else set()
    others = sum(p.session_id == event.session_id and p.pid not in ancestors for p in environment.processes)
    start = Started(time.time(), event.transcript_size, others, resumed=event.moment == "resume")
    _record(journal, start)  # now, in case the check does not finish
    messages = []
    if start.resumed and environment.settings.interrupts_for("resume-risk"):
        own = next((p.version for p in environment.processes if p.pid in ancestors and p.version), "")
        start = _check(event, start, own)
        _record(journal, start)
        if start.turns_missing:
            messages.append(loss_in_words(start, event))
    if others and environment.settings.interrupts_for("two-writers"):
        messages.append(
            "This session is already open in another process, and neither will see the other's turns. Close one."
        )
    return hook_protocol.tell_user("tipwatch: " + " ".join(messages)) if messages else b""


def _record(journal: Journal, start: Started) -> None:
    try:
        journal.add(start)
    except TipwatchError as error:
        log_failure("the journal", error, paths.hook_log())  # the user can still be told


def _check(event: HookEvent, start: Started, own_version: str) -> Started:
    session = read_whole(event.transcript)
    # This resume has happened, so it is judged for the client that made it, and not for the next.
    client = client_for(own_version or session.index.version)
    if event.loaded_tokens and not client.reports_loaded_tokens:
        client = client_for("")  # the user has upgraded since the file was written
    loaded = _what_was_loaded(session, client, event.loaded_tokens)
    reply = session.tree.reply[loaded.tip] if loaded.tip != NONE else NONE
    when = ""
    if loaded.left_out:
        first, last = (turn_at(session, row) for row in (loaded.left_out[-1], loaded.left_out[0]))
        when = f" (lines {first.line:,} to {session.index.line[last.end]:,}, the last at {words.moment(last.time)})"
    uuid = session.index.uuid(reply) if reply != NONE else ""
    return replace(start, checked=True, loaded=uuid, turns_missing=loaded.turns_left_out, missing_when=when)


def _what_was_loaded(session: Session, client: Client, tokens: int) -> Prediction:
    """The client's count of tokens names a reply, and overrules the resume model where the two disagree."""
    predicted = predict(session, client)
    matches = [request for request in session.requests() if request.tokens + request.output == tokens]
    if not matches or (predicted.tip != NONE and session.request_at(predicted.tip) in matches):
        return predicted
    tree = session.tree
    if session.request_at(tree.tip) in matches:
        return predict(session, client, tree.tip)
    if InContext(session, tree.tip).compaction > tree.reply[tree.tip]:
        return predicted  # no reply since the compaction, so the count is of something else
    first_block = matches[-1].row
    blocks = (row for row in range(first_block, len(session.index)) if session.index.same_reply(row, first_block))
    return predict(session, client, max(blocks))
