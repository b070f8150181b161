"""Checks a tool call before it runs, and intervenes if it is a stale write or repeats finished work."""

import time
from contextlib import suppress

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.inputs import Clock, Inputs
from ..analysis.repeats import Repeats
from ..analysis.stale_reads import staleness
from ..check.environment import Environment
from ..check.follower import read_session
from ..client import hook_protocol
from ..client.hook_protocol import HookEvent
from ..errors import TipwatchError
from ..model.index import between
from ..model.remote_reads import RemoteReads, resolve_remote_access
from ..reader.columns import NONE
from ..redact.text import escape_client_tags, excerpt
from ..resume.clients import client_for
from ..shell.effects import ShellEffect
from ..store.journal import Journal, RepeatCheckPassed
from ..transcript.calls import index_call, with_remote_access
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from ..transcript.listings import resource_name

_TRANSCRIPT_LAG_SECONDS = 1.0  # How far the transcript on disk may lag behind Claude Code.


def before_call(event: HookEvent) -> bytes:
    environment = Environment()
    call = index_call(*event.tool)
    if call.possible_effects & ShellEffect.REPLACES_REMOTE:
        call = with_remote_access(call, event.tool)
    response, is_current = _check_call(event, call, environment)
    if response and not is_current:  # A newer read or prompt may not have been written to disk yet.
        time.sleep(_TRANSCRIPT_LAG_SECONDS)
        response, _ = _check_call(event, call, environment)
    return response


def _check_call(event: HookEvent, call: Call, environment: Environment) -> tuple[bytes, bool]:
    """Return the hook's response to a tool call, and whether the transcript is up to date with that call."""
    session = read_session(event.transcript)
    if session.tree.tip == NONE:
        return b"", True
    journal = environment.journal(event.session_id)
    # These checks do not predict a resume, so skip the search for the newest Claude Code version.
    inputs = Inputs(environment.settings, client_for(session.index.version), Clock(time.time()), events=journal.read())
    analysis = Analysis(session, inputs)
    response = _check_stale_write(event, analysis, call) or _check_repeat(event, analysis, call, journal)
    return response, call.id in session.index.open_calls


def _check_stale_write(event: HookEvent, analysis: Analysis, call: Call) -> bytes:
    if not call.replaces or not analysis.settings.interrupts_for("stale-write"):
        return b""
    reads = RemoteReads()
    for earlier in analysis.index.calls:
        reads.note(resolve_remote_access(analysis.session, earlier))
    read = reads.read_before(call)
    if not read or not (age := staleness(analysis, read, len(analysis.index), time.time(), lambda: event.tool)):
        return b""
    name = resource_name(event.tool, analysis.session.content(read.result).output)
    facts = f'tipwatch: this replaces all of "{escape_client_tags(excerpt(name, 120))}", last seen {age}.'
    should_deny = analysis.settings.on_stale_write == "reread" or not event.can_ask
    if should_deny and not _was_already_denied(analysis, read, call):
        return hook_protocol.stop_tool("deny", f"{facts} It may have changed since. Read it again, then write.")
    return _ask_user_or_warn_model(event, f"{facts} Anyone's edits since then would be lost.")


def _was_already_denied(analysis: Analysis, read: Call, write: Call) -> bool:
    """Return whether a write to the same resource has already failed since it was last read.

    A stale write is denied only once, because the model may have no way to reread that tipwatch recognizes as a read.
    """
    later = between(analysis.index.calls, read.row + 1, len(analysis.index))
    failed = (call for call in later if call.outcome & Outcome.FAILED)
    return any(resolve_remote_access(analysis.session, call).replaces == write.replaces for call in failed)


def _ask_user_or_warn_model(event: HookEvent, reason: str) -> bytes:
    if event.can_ask:
        return hook_protocol.stop_tool("ask", reason)
    return hook_protocol.tell_model(reason, event.hook_point)


def _check_repeat(event: HookEvent, analysis: Analysis, call: Call, journal: Journal) -> bytes:
    if not analysis.settings.interrupts_for("repeated-work"):
        return b""
    index = analysis.index
    position = index.open_calls.get(call.id, len(index.calls))
    repeats = Repeats(analysis)
    original = repeats.original_of(call, position, analysis.tree.tip)
    if original is None:
        if (
            call.effect in Effect.FILE_CHANGES
            and not analysis.session.is_subagent
            and not repeats.is_near_lapse(position)
        ):
            with suppress(TipwatchError):  # If this write fails, the next edit just gets a full check too.
                journal.add(RepeatCheckPassed(index.end))
        return b""
    age = words.duration(max(0.0, time.time() - index.time[original.row]))
    reason = f"tipwatch: the same call succeeded {age} ago, before the last compaction, resume or jump."
    return _ask_user_or_warn_model(event, reason)
