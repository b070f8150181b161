"""The evidence that a jump and a rewind share."""

from typing import Any

from ..analysis.analysis import Analysis
from ..context.size import context_size
from ..model.step import Step
from ..reader.columns import NONE


def step_evidence(analysis: Analysis, step: Step) -> dict[str, Any]:
    index, rooted = analysis.index, step.parent != NONE
    then = index.time[step.parent] if rooted else index.time[analysis.tree.ancestor(step.previous, 1)]
    return {
        "uuid": index.uuid(step.row),
        "parent_line": index.line[step.parent] if rooted else None,
        "parent_uuid": index.uuid(step.parent) if rooted else None,
        "previous_tip_line": index.line[step.previous],
        "previous_tip_uuid": index.uuid(step.previous),
        "turns_lost": step.turns_lost,
        "seconds_back": max(0, round(max(index.time[step.previous], index.time[step.row]) - then)) if then else 0,
        "tokens_before": context_size(analysis.session, step.previous),
        "tokens_after": answer.tokens if (answer := analysis.request_after(step.row)) else 0,
    }
