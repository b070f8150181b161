"""Before a tool runs: ask, if it is a stale write or work that is already done."""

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

_TRANSCRIPT_LAG = 1.0  # seconds by which the file may trail the client


def before_call(event: HookEvent) -> bytes:
    environment = Environment()
    call = index_call(*event.tool)
    if call.possible_effects & ShellEffect.REPLACES_REMOTE:
        call = with_remote_access(call, event.tool)
    objection, is_current = _objection(event, call, environment)
    if objection and not is_current:  # a fresh read or a new prompt may be on its way to the disk
        time.sleep(_TRANSCRIPT_LAG)
        objection, _ = _objection(event, call, environment)
    return objection


def _objection(event: HookEvent, call: Call, environment: Environment) -> tuple[bytes, bool]:
    """The answer, and whether the transcript had caught up with the call."""
    session = read_session(event.transcript)
    if session.tree.tip == NONE:
        return b"", True
    # Nothing here is about the next resume, so the search for the newest client is spared.
    journal = environment.journal(event.session_id)
    inputs = Inputs(environment.settings, client_for(session.index.version), Clock(time.time()), events=journal.read())
    analysis = Analysis(session, inputs)
    objection = _stale_write(event, analysis, call) or _repeat(event, analysis, call, journal)
    return objection, call.id in session.index.open_calls


def _stale_write(event: HookEvent, analysis: Analysis, call: Call) -> bytes:
    if not call.replaces or not analysis.settings.interrupts_for("stale-write"):
        return b""
    reads = RemoteReads()
    for earlier in analysis.index.calls:
        reads.note(resolve_remote_access(analysis.session, earlier))
    read = reads.read_before(call)
    if not read or not (age := staleness(analysis, read, len(analysis.index), time.time())):
        return b""
    facts = f'tipwatch: this replaces all of "{escape_client_tags(excerpt(event.tool.resource, 80))}", last seen {age}.'
    sends_back = analysis.settings.on_stale_write == "reread" or not event.can_ask
    if sends_back and not _was_sent_back(analysis, read, call):
        return hook_protocol.stop_tool("deny", f"{facts} It may have changed since. Read it again, then write.")
    return _ask_or_tell(event, f"{facts} Anyone's edits since then would be lost.")


def _was_sent_back(analysis: Analysis, read: Call, write: Call) -> bool:
    """Once is enough: the model may have no way to read it again that counts as one."""
    later = between(analysis.index.calls, read.row + 1, len(analysis.index))
    failed = (call for call in later if call.outcome & Outcome.FAILED)
    return any(resolve_remote_access(analysis.session, call).replaces == write.replaces for call in failed)


def _ask_or_tell(event: HookEvent, reason: str) -> bytes:
    return (
        hook_protocol.stop_tool("ask", reason) if event.can_ask else hook_protocol.tell_model(reason, event.hook_point)
    )


def _repeat(event: HookEvent, analysis: Analysis, call: Call, journal: Journal) -> bytes:
    if not analysis.settings.interrupts_for("repeated-work"):
        return b""
    index = analysis.index
    position = index.open_calls.get(call.id, len(index.calls))
    repeats = Repeats(analysis)
    original = repeats.original_of(call, position, analysis.tree.tip)
    if original is None:
        if call.effect in Effect.FILE_CHANGES and not analysis.session.is_subagent and not repeats.may_come(position):
            with suppress(TipwatchError):  # the next edit is then checked in full too
                journal.add(RepeatCheckPassed(index.end))
        return b""
    age = words.duration(max(0.0, time.time() - index.time[original.row]))
    reason = f"tipwatch: the same call succeeded {age} ago, before the last compaction, resume or jump."
    return _ask_or_tell(event, reason)
