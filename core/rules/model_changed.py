from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..model.model_names import canonical_name, is_stronger
from ..reader.columns import NONE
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
        is_upgrade = is_stronger(change.after, change.before) and _starts_a_turn(analysis, change.row)
        headline = "Stronger model" if is_upgrade else "MODEL CHANGED"
        yield Finding(change.row, headline, message, evidence, active=change is changes[-1], only_notice=is_upgrade)


def _starts_a_turn(analysis: Analysis, row: int) -> bool:
    tree = analysis.tree
    return tree.up[row] == NONE or tree.turns[row] > tree.turns[tree.up[row]]


RULE = Rule(
    "model-changed",
    "warning",
    expected="The model that was chosen answers.",
    description="Another model answers, with no /model, /login, plan mode, host app or restart to explain it; or a "
    "confirmed /model has no effect. A change to a stronger model at a new prompt is only a notice.",
    impact="A fallback model stays in use for the rest of the session. It may be weaker, and may have a smaller "
    "context window.",
    remedy="Switch back with /model. If the model changes again or does not switch, restart Claude Code.",
    find=find,
    affects_whole_session=True,
)
