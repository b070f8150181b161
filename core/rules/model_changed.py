from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..model.model_names import canonical_name
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    changes = [change for change in analysis.changes if change.part == "model"]
    wanted = None  # the model that was replaced, until the session returns to it
    for change in changes:
        if change.asked or change.restart or canonical_name(change.after) == wanted:
            wanted = None
            continue
        wanted = wanted or canonical_name(change.before)
        evidence = {"before": change.before, "after": change.after}
        message = "{after} took over from {before}, and you did not ask for it."
        if change.was_only_chosen:
            message = "/model confirmed {before}, but {after} answers."
        yield Finding(change.row, "MODEL CHANGED", message, evidence, active=change is changes[-1])


RULE = Rule(
    "model-changed",
    "warning",
    expected="The model that was chosen answers.",
    description="Another model answers, with no /model, /login, plan mode, host app or restart to explain it; or a "
    "confirmed /model has no effect.",
    impact="A fallback model stays in use for the rest of the session. It may be weaker, and may have a smaller "
    "context window.",
    remedy="Switch back with /model. If the model changes again or does not switch, restart Claude Code.",
    find=find,
)
