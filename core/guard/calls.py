"""Before a tool runs: ask, if it is a stale write or work that is already done."""

import time

from .. import words
from ..analysis.analysis import Analysis
from ..check.environment import Environment
from ..check.follower import read_whole
from ..client import hook_protocol
from ..client.hook_protocol import HookEvent
from ..model.index import between
from ..model.mcp_reads import McpReads
from ..reader.columns import NONE
from ..rules.repeated_work import Breaks
from ..rules.stale_write import staleness
from ..transcript.entry import Call, Effect
from ..transcript.tools import describe

_TRANSCRIPT_LAG = 1.0  # seconds by which the file may trail the client


def before_call(event: HookEvent) -> bytes:
    environment, call = Environment(), describe(*event.tool)
    objection, is_current = _object(event, call, environment)
    if objection and not is_current:  # a fresh read or a new prompt may be on its way to the disk
        time.sleep(_TRANSCRIPT_LAG)
        objection, _ = _object(event, call, environment)
    return objection


def _object(event: HookEvent, call: Call, environment: Environment) -> tuple[bytes, bool]:
    """The answer, and whether the transcript had caught up with the call."""
    session = read_whole(event.transcript)
    analysis = Analysis(
        session, environment.settings, now=time.time(), events=environment.journal(event.session_id).read()
    )
    place = session.index.open_calls.get(call.id, len(session.index.calls))
    if analysis.tree.tip == NONE:
        return b"", True
    return _stale_write(event, analysis, call) or _repeat(
        event, analysis, call, place
    ), call.id in session.index.open_calls


def _is_on(analysis: Analysis, rule: str) -> bool:
    return analysis.settings.rules.get(rule) not in ("off", "notice")


def _stale_write(event: HookEvent, analysis: Analysis, call: Call) -> bytes:
    if call.effect != Effect.OVERWRITE or not _is_on(analysis, "stale-write"):
        return b""
    reads = McpReads()
    for earlier in analysis.index.calls:
        reads.note(earlier)
    read = reads.basis_of(call)
    if not read or not (age := staleness(analysis, read, len(analysis.index), analysis.now)):
        return b""
    facts = f'tipwatch: this replaces all of "{words.one_line(event.tool.target, 80)}", last seen {age}.'
    # If it has tried and could not read it, it is for the user to say.
    if analysis.settings.on_stale_write == "reread" and not _tried_since(analysis, read):
        return hook_protocol.stop_tool("deny", f"{facts} It may have changed since. Read it again, then write.")
    return hook_protocol.stop_tool("ask", f"{facts} Anyone's edits since then would be lost.")


def _tried_since(analysis: Analysis, read: Call) -> bool:
    later = between(analysis.index.calls, read.row + 1, len(analysis.index))
    return any(call.effect == Effect.FETCH and call.target == read.target for call in later)


def _repeat(event: HookEvent, analysis: Analysis, call: Call, place: int) -> bytes:
    earlier = (
        Breaks(analysis).done_before(call, place, analysis.tree.tip) if _is_on(analysis, "repeated-work") else None
    )
    if not earlier:
        return b""
    age = words.span(max(0.0, analysis.now - analysis.index.time[earlier.row]))
    return hook_protocol.stop_tool(
        "ask", f"tipwatch: the same call succeeded {age} ago, before the last compaction or resume."
    )
