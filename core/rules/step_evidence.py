"""Builds the evidence fields that the `tip-jump` and `rewind` findings share."""

from typing import Any

from ..analysis.analysis import Analysis
from ..context.size import context_size
from ..model.step import Step
from ..reader.columns import NONE


def step_evidence(analysis: Analysis, step: Step) -> dict[str, Any]:
    index = analysis.index
    has_parent = step.parent != NONE
    target_time = index.time[step.parent] if has_parent else index.time[analysis.tree.ancestor(step.previous, 1)]
    latest_time = max(index.time[step.previous], index.time[step.row])
    next_request = analysis.request_after(step.row)
    return {
        "uuid": index.uuid(step.row),
        "parent_line": index.line[step.parent] if has_parent else None,
        "parent_uuid": index.uuid(step.parent) if has_parent else None,
        "previous_tip_line": index.line[step.previous],
        "previous_tip_uuid": index.uuid(step.previous),
        "turns_lost": step.turns_lost,
        "seconds_back": max(0, round(latest_time - target_time)) if target_time else 0,
        "tokens_before": context_size(analysis.session, step.previous),
        "tokens_after": next_request.tokens if next_request else 0,
    }
