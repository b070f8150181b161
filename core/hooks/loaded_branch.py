"""Determines which branch a resume loaded, and which turns the model therefore lacks."""

import time

from msgspec.structs import replace

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.inputs import Clock, Inputs
from ..check.environment import Environment
from ..client import processes
from ..model.in_context import InContext
from ..model.session import Session
from ..model.turns import turn_at
from ..reader.columns import NONE
from ..resume.clients import Client, client_for
from ..resume.predict import Prediction
from ..store.journal import Started
from ..transcript.entry import Request, key_of


def check_resume(session: Session, start: Started, environment: Environment) -> Started:
    """Return the record of a start, completed with what the resume loaded. For a fork, pass the original session."""
    settings = environment.settings
    client = _resuming_client(session, start, environment)
    chosen_entry = processes.flag_value("--resume-session-at", processes.arguments_of(start.pid or 0))
    chosen = session.index.row_of(key_of(chosen_entry))
    if chosen != NONE:
        loaded = Prediction(session, client, chosen)
    else:
        loaded = _infer_loaded_branch(session, client, start.loaded_tokens)
    reply = session.tree.reply[loaded.tip] if loaded.tip != NONE else NONE
    start = replace(
        start,
        to_check=False,
        checked=True,
        loaded=session.index.uuid(reply) if reply != NONE else "",
        at_a_chosen_point=chosen != NONE,
    )
    if chosen != NONE and loaded.turns_left_out < settings.thresholds.jump_turns:
        return start  # Editors use --resume-session-at to go back a few turns whenever the user edits a message.
    if settings.interrupts_for("resume-risk"):
        start = replace(start, turns_missing=loaded.turns_left_out, missing_when=_describe_range(session, loaded))
    if start.original:
        return start  # A fork may deliberately start from an old transcript.
    events, lineage = environment.history_of(session.identity)
    analysis = Analysis(session, Inputs(settings, client, Clock(time.time()), events=events, lineage=lineage))
    if settings.interrupts_for("tip-jump"):
        start = replace(start, turns_jumped=max((jump.step.turns_lost for jump in analysis.open_jumps), default=0))
    if settings.interrupts_for("continued-elsewhere"):
        start = replace(start, continued_in=_session_to_resume_instead(analysis))
    return start


def _resuming_client(session: Session, start: Started, environment: Environment) -> Client:
    """Return the Claude Code version that performed a resume, which may differ from the one that will run next."""
    own_version = next((process.version for process in environment.processes if process.pid == start.pid), "")
    client = client_for(own_version or session.index.version)
    has_upgraded = start.loaded_tokens and not client.reports_loaded_tokens
    return client_for("") if has_upgraded else client


def _session_to_resume_instead(analysis: Analysis) -> str:
    superseded = analysis.superseded
    if superseded is None or not (analysis.continued_in or analysis.has_diverged):
        return ""
    row = superseded.row if analysis.continued_in else superseded.resumed_at
    return "" if analysis.is_acknowledged("continued-elsewhere", row) else superseded.current.session_id


def _describe_range(session: Session, loaded: Prediction) -> str:
    if not loaded.left_out:
        return ""
    first = turn_at(session, loaded.left_out[-1])
    last = turn_at(session, loaded.left_out[0])
    return f" (lines {first.line:,} to {session.index.line[last.end]:,}, the last at {words.date_time(last.time)})"


def requests_with_tokens(session: Session, tokens: int) -> list[Request]:
    return [request for request in session.requests() if request.tokens + request.output == tokens]


def _infer_loaded_branch(session: Session, client: Client, tokens: int) -> Prediction:
    """Determine which branch a resume loaded.

    The token count that Claude Code reports identifies a reply, and overrides the prediction if the two disagree.
    """
    predicted = Prediction(session, client)
    matches = requests_with_tokens(session, tokens)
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
