"""Before a tool runs: ask, if it is a stale write or work that is already done."""

import time

from .. import words
from ..analysis.analysis import Case
from ..check.environment import Surroundings
from ..check.follower import read_whole
from ..client import hook_protocol
from ..client.hook_protocol import Event
from ..model.index import between
from ..model.mcp_reads import Readings
from ..reader.columns import NONE
from ..rules.repeated_work import Breaks
from ..rules.stale_write import staleness
from ..transcript.entry import Call, Effect
from ..transcript.tools import describe

_TRANSCRIPT_LAG = 1.0  # seconds by which the file may trail the client


def before_call(event: Event) -> bytes:
    surroundings, call = Surroundings(), describe(*event.tool)
    objection, is_current = _object(event, call, surroundings)
    if objection and not is_current:  # a fresh read or a new prompt may be on its way to the disk
        time.sleep(_TRANSCRIPT_LAG)
        objection, _ = _object(event, call, surroundings)
    return objection


def _object(event: Event, call: Call, surroundings: Surroundings) -> tuple[bytes, bool]:
    """The answer, and whether the transcript had caught up with the call."""
    session = read_whole(event.transcript)
    case = Case(session, surroundings.settings, now=time.time(), events=surroundings.journal(event.session_id).read())
    place = session.index.open_calls.get(call.id, len(session.index.calls))
    if case.tree.tip == NONE:
        return b"", True
    return _stale_write(event, case, call) or _repeat(event, case, call, place), call.id in session.index.open_calls


def _is_on(case: Case, rule: str) -> bool:
    return case.settings.rules.get(rule) not in ("off", "notice")


def _stale_write(event: Event, case: Case, call: Call) -> bytes:
    if call.effect != Effect.OVERWRITE or not _is_on(case, "stale-write"):
        return b""
    readings = Readings()
    for earlier in case.index.calls:
        readings.note(earlier)
    read = readings.basis_of(call)
    if not read or not (age := staleness(case, read, len(case.index), case.now)):
        return b""
    facts = f'tipwatch: this replaces all of "{words.one_line(event.tool.target, 80)}", last seen {age}.'
    # If it has tried and could not read it, it is for the user to say.
    if case.settings.on_stale_write == "reread" and not _tried_since(case, read):
        return hook_protocol.stop_tool("deny", f"{facts} It may have changed since. Read it again, then write.")
    return hook_protocol.stop_tool("ask", f"{facts} Anyone's edits since then would be lost.")


def _tried_since(case: Case, read: Call) -> bool:
    later = between(case.index.calls, read.row + 1, len(case.index))
    return any(call.effect == Effect.FETCH and call.target == read.target for call in later)


def _repeat(event: Event, case: Case, call: Call, place: int) -> bytes:
    earlier = Breaks(case).done_before(call, place, case.tree.tip) if _is_on(case, "repeated-work") else None
    if not earlier:
        return b""
    age = words.span(max(0.0, case.now - case.index.time[earlier.row]))
    return hook_protocol.stop_tool(
        "ask", f"tipwatch: the same call succeeded {age} ago, before the last compaction or resume."
    )
