"""The evidence that a jump and a rewind share."""

from typing import Any

from ..analysis.analysis import Case
from ..model.step import Step
from ..reader.columns import NONE


def step_evidence(case: Case, step: Step) -> dict[str, Any]:
    index, rooted = case.index, step.graft != NONE
    then = index.time[step.graft] if rooted else index.time[case.tree.ancestor(step.previous, 1)]
    return {
        "uuid": index.uuid(step.row),
        "parent_line": index.line[step.graft] if rooted else None,
        "parent_uuid": index.uuid(step.graft) if rooted else None,
        "previous_tip_line": index.line[step.previous],
        "previous_tip_uuid": index.uuid(step.previous),
        "turns_lost": step.turns_lost,
        "seconds_back": max(0, round(max(index.time[step.previous], index.time[step.row]) - then)) if then else 0,
        "tokens_before": case.session.tokens_at(step.previous),
        "tokens_after": answer.tokens if (answer := case.request_after(step.row)) else 0,
    }
