from collections.abc import Iterable, Iterator
from itertools import chain
from operator import attrgetter

from ..analysis.analysis import Analysis
from ..analysis.stale_reads import staleness
from ..model.mcp_reads import McpReads
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from .rule import Finding, Rule

_LOCAL_REMEDY = "Nothing, as a rule: the client refuses to write over a file that has changed since it was read."


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    for read, write in chain(_mcp_writes(analysis), _local_writes(analysis)):
        age = staleness(analysis, read, write.row, index.time[write.row])
        if not age:
            continue
        use = analysis.session.tool_use(write)
        is_local = write.effect == Effect.WRITE
        yield Finding(
            write.row,
            "STALE WRITE",
            f"{{tool}} replaced all of {{resource}}, last seen {age}.",
            {
                "resource": use.resource,
                "tool": use.label,
                "read_line": index.line[read.row],
                "age_seconds": round(index.time[write.row] - index.time[read.row]),
            },
            only_notice=is_local,
            remedy=_LOCAL_REMEDY if is_local else "",
        )


def _mcp_writes(analysis: Analysis) -> Iterator[tuple[Call, Call]]:
    """Each write of a resource's whole body, after the call that last showed that body."""
    reads = McpReads()
    for call in _once_each(call for call in analysis.index.calls if call.reads or call.replaces):
        if call.replaces and (read := reads.basis_of(call)):
            yield read, call
        reads.note(call)


def _local_writes(analysis: Analysis) -> Iterator[tuple[Call, Call]]:
    by_effect = analysis.calls_by_effect
    written = {call.target for call in by_effect[Effect.WRITE]} - {0}
    sights = (call for effect in (Effect.WRITE, Effect.READ, Effect.EDIT) for call in by_effect[effect])
    last_seen: dict[int, Call] = {}
    for call in _once_each(call for call in sights if call.target in written):
        if call.effect == Effect.WRITE and call.target in last_seen:
            yield last_seen[call.target], call
        last_seen[call.target] = call


def _once_each(calls: Iterable[Call]) -> list[Call]:
    """In order. Old clients copy earlier calls when they resume."""
    first_copies: dict[int, Call] = {}
    for call in sorted(calls, key=attrgetter("row")):
        if not call.outcome & Outcome.FAILED:
            first_copies.setdefault(call.id, call)
    return list(first_copies.values())


RULE = Rule(
    "stale-write",
    "warning",
    expected="A resource is read again before it is replaced.",
    sees="An MCP tool, `gh` or `curl` replaced a resource's whole body, passing no version, from a read that was 30 "
    "minutes old or came before a compaction. "
    "For a local file it is a notice, as the client has a check of its own.",
    matters="Whatever someone else changed in between is gone, with no error. The transcript shows the risk, never "
    "the loss itself.",
    remedy="Open the resource's history and look for edits between the read and the write. `tipwatch install` makes "
    "Claude Code ask before such a write.",
    find=find,
)
