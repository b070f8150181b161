from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Kind
from .rule import Finding, Rule

_TIME_TO_WRITE = 10  # seconds by which a subagent's file may lag behind the report


def find(analysis: Analysis) -> Iterator[Finding]:
    cut_off = {subagent.id: subagent for subagent in analysis.family.subagents if subagent.outline.ends_in_a_call}
    reports = _reports_of_completion(analysis) if cut_off else {}
    for agent_id in cut_off.keys() & reports.keys():
        subagent = cut_off[agent_id]
        call = subagent.session.index.calls[-1]
        row = reports[agent_id]
        reported_at = analysis.index.time[row]
        was_started_again = subagent.session.index.time[call.row] > reported_at
        if was_started_again or analysis.inputs.clock.is_before(reported_at + _TIME_TO_WRITE):
            continue
        yield Finding(
            row,
            "SUBAGENT UNFINISHED",
            "A subagent is reported as completed, but its transcript ends in a call with no result: {action}",
            {"action": subagent.session.tool_use(call).summary, "resource": str(subagent.session.path)},
            active=analysis.in_context.where(row) == "in context",
        )


def _reports_of_completion(analysis: Analysis) -> dict[str, int]:
    """For each subagent, the last."""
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
    sees="A subagent is reported as completed, and its own transcript ends in a call that got no result.",
    matters="The model builds on work that was never finished.",
    remedy="Look at where it stopped (`w` in the dashboard), and have the task done again.",
    find=find,
)
