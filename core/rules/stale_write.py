from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..model.index import any_between
from ..model.mcp_reads import McpReads
from ..transcript.entry import Call, Effect, Outcome
from .rule import Finding, Rule

_LOCAL = (Effect.READ, Effect.EDIT, Effect.WRITE)


def find(analysis: Analysis) -> Iterator[Finding]:
    if not analysis.calls[Effect.OVERWRITE] and not analysis.calls[Effect.WRITE]:
        return
    reads = McpReads()
    files: dict[int, Call] = {}
    seen: set[int] = set()  # old clients copy earlier calls when they resume
    for call in analysis.index.calls:
        if call.outcome & Outcome.FAILED or not call.target or call.id in seen:
            continue
        seen.add(call.id)
        if call.effect in _LOCAL:
            basis = files.get(call.target) if call.effect == Effect.WRITE else None
            files[call.target] = call
        else:
            basis = reads.basis_of(call) if call.effect == Effect.OVERWRITE else None
            reads.note(call)
        if basis and (age := staleness(analysis, basis, call.row, analysis.index.time[call.row])):
            use, index = analysis.session.tool_use(call), analysis.index
            evidence = {
                "resource": use.target,
                "tool": use.label,
                "read_line": index.line[basis.row],
                "age_seconds": round(index.time[call.row] - index.time[basis.row]),
            }
            message = f"{{tool}} replaced all of {{resource}}, last seen {age}."
            yield Finding(call.row, "STALE WRITE", message, evidence, only_notice=call.effect == Effect.WRITE)


def staleness(analysis: Analysis, read: Call, row: int, when: float) -> str:
    """How old a read is at a later row and time, in words, or "" while it is fresh."""
    age = max(0.0, when - analysis.index.time[read.row]) if analysis.index.time[read.row] else 0.0
    earlier = f"{words.span(age)} earlier"
    if age >= analysis.limits.stale_read_minutes * 60:
        return earlier
    if any_between(analysis.compactions, read.row, row):
        return f"{earlier}, before a compaction"
    return f"{earlier}, before a restart" if any_between(analysis.restarts, read.row, row) else ""


RULE = Rule(
    "stale-write",
    "warning",
    sees="An MCP tool replaced a resource's whole body, passing no version, from a read that was 30 minutes old or "
    "came before a compaction or restart. For a local file it is a notice, as the client has a check of its own.",
    matters="Whatever someone else changed in between is gone, with no error. The transcript shows the risk, never "
    "the loss itself.",
    remedy="Open the resource's history and look for edits between the read and the write. `tipwatch install` makes "
    "Claude Code ask before such a write.",
    find=find,
)
