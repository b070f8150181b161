from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Kind
from .rule import Finding, Rule

_WRITE_GRACE_SECONDS = 10  # A subagent's transcript can lag behind the report of its completion.


def find(analysis: Analysis) -> Iterator[Finding]:
    unfinished = {subagent.id: subagent for subagent in analysis.family.subagents if subagent.outline.ends_in_a_call}
    reports = _reports_of_completion(analysis) if unfinished else {}
    for agent_id in unfinished.keys() & reports.keys():
        subagent = unfinished[agent_id]
        call = subagent.session.index.calls[-1]
        row = reports[agent_id]
        reported_at = analysis.index.time[row]
        was_started_again = subagent.session.index.time[call.row] > reported_at
        if was_started_again or analysis.inputs.clock.is_before(reported_at + _WRITE_GRACE_SECONDS):
            continue
        yield Finding(
            row,
            "SUBAGENT UNFINISHED",
            "A subagent is reported as completed, but its transcript ends in a call with no result: {action}",
            {"action": subagent.session.tool_use(call).summary, "resource": str(subagent.session.path)},
            active=analysis.in_context.where(row) == "in context",
        )


def _reports_of_completion(analysis: Analysis) -> dict[str, int]:
    """Return the index row of the last report that each subagent completed, keyed by subagent id."""
    index = analysis.index
    rows = [call.result for call in analysis.calls_with(Effect.DELEGATE) if call.succeeded]
    rows += [
        row for row, kind in enumerate(index.kind) if kind == Kind.AUTO_PROMPT or index.flags[row] & Flag.NOTIFICATION
    ]
    return {agent: row for row in sorted(rows) if (agent := analysis.session.content(row).completed_task)}


RULE = Rule(
    "subagent-unfinished",
    "warning",
    expected="A subagent that is reported as completed has finished.",
    description="A subagent is reported as completed, but its own transcript ends in a tool call that has no result.",
    impact="The model builds on work that was never finished.",
    remedy="Check where the subagent stopped (`w` in the dashboard), and run the task again.",
    find=find,
)
