from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Move, MoveKind
from .rule import Finding, Rule
from .step_evidence import step_evidence

_TURNS_SHOWN = 3  # The dashboard asks whether the step back was intended for this many turns.


def find(analysis: Analysis) -> Iterator[Finding]:
    tree = analysis.tree
    settled = analysis.inputs.settled
    for move in analysis.moves:
        # A possible jump is shown as a plain step back until its reply shows which it is.
        is_undecided = move.kind is MoveKind.JUMP and move.waiting and settled
        if move.kind not in (MoveKind.REWIND, MoveKind.RETURN) and not is_undecided:
            continue
        step = move.step
        is_deliberate = move.certain and not is_undecided
        is_recent = tree.leads_to(step.row, tree.tip) and tree.turns[tree.tip] - tree.turns[step.row] <= _TURNS_SHOWN
        headline, rest = _wording(move)
        yield Finding(
            step.shown,
            headline,
            headline + rest,
            step_evidence(analysis, step) | {"deliberate": is_deliberate},
            active=is_recent,
            provisional=move.waiting and not settled,
            needs_confirming=not is_deliberate,
            remedy="If you meant to go back, no action is needed. If not, `{repair}` restores what was left behind.",
            repair_tip=step.previous,
        )


def _wording(move: Move) -> tuple[str, str]:
    turns = words.count(move.step.turns_lost, "turn")
    if move.kind is MoveKind.RETURN:
        return "Back on the lost branch", f". The other branch keeps {turns}."
    if not move.step.turns_lost:
        return "Went back 1 reply", ", within one turn."
    if move.certain and not move.waiting:
        return f"Rewound {turns}", "."
    return f"Went back {turns}", ", possibly by a rewind."


RULE = Rule(
    "rewind",
    "notice",
    expected="The conversation goes back only when the user rewinds it.",
    description="The conversation went back to an earlier point, by a rewind or in a way that is indistinguishable "
    "from one.",
    impact="Most Claude Code versions do not record a rewind, so a bad resume onto an earlier turn can look just "
    "like one. Every step back is therefore reported.",
    remedy="If you rewound, no action is needed. If you did not, `tipwatch repair {target} --tip LINE` with the "
    "previous tip's line number restores the turns.",
    find=find,
)
