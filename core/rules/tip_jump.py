from collections.abc import Iterator
from typing import Any

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import MoveKind
from ..model.step import Step
from ..reader.columns import NONE
from .rule import Finding, Rule
from .step_evidence import step_evidence

_WORTH_TELLING_IN_TIME = 120  # seconds; a shorter distance is told in turns
_LEAST_FALL = 5  # percent of the window
_STUB_TURNS = 2
_MEND_THE_CURRENT = "`{repair}` writes a copy of the current branch, and gives the model what it missed."
_REMEDY = (
    "Stop prompting. `{repair}` writes a copy with the lost branch and prints the command that resumes it; with "
    "`--in-place` it heals this session instead. If you went back on purpose, acknowledge the alert."
)


def find(analysis: Analysis) -> Iterator[Finding]:
    for move in analysis.moves:
        if move.kind is not MoveKind.JUMP:
            continue
        step = move.step
        evidence = step_evidence(analysis, step)
        turns = words.count(step.turns_lost, "turn")
        back = evidence["seconds_back"]
        distance = words.duration(back) if back >= _WORTH_TELLING_IN_TIME else turns
        lost = f"{turns} {'is' if step.turns_lost == 1 else 'are'} out of the model's sight"
        opening = f"Went on from {distance} back" if back >= _WORTH_TELLING_IN_TIME else "Went on from an old point"
        keeps_current = move.is_replay or _lost_only_a_stub(analysis, step)
        yield Finding(
            step.shown,
            f"TIP JUMPED BACK {distance}",
            f"{opening}: {lost}{_fall(analysis, evidence)}. {move.why}".strip(),
            evidence,
            active=not move.undone,
            provisional=move.waiting,
            incident=move.first_jump,
            remedy=_MEND_THE_CURRENT if keeps_current else _REMEDY,
            repair_tip=NONE if move.undone else analysis.tree.tip if keeps_current else step.previous,
            branch_is_lost=True,
        )


def _lost_only_a_stub(analysis: Analysis, step: Step) -> bool:
    """Whether the work is on the current branch."""
    tree = analysis.tree
    if step.turns_lost > _STUB_TURNS or not tree.leads_to(step.row, tree.tip):
        return False
    requests = analysis.index.request
    lost = len({requests[row] for row in tree.path(step.previous, step.fork)} - {NONE})
    return len(analysis.requests.between(step.row, tree.tip)) > 2 * lost


def _fall(analysis: Analysis, evidence: dict[str, Any]) -> str:
    before, after = evidence["tokens_before"], evidence["tokens_after"]
    fell = after and analysis.window.percent(before) - analysis.window.percent(after) >= _LEAST_FALL
    return f", and context fell from {words.tokens(before)} to {words.tokens(after)}" if fell else ""


RULE = Rule(
    "tip-jump",
    "alarm",
    expected="The conversation goes on from its latest message.",
    sees="The conversation went on from an old point, and not by a rewind. A step back of 20 turns or more counts "
    "whatever its shape, unless the client or the hooks recorded it as a rewind.",
    matters="The model no longer sees the turns after that point. It may redo or undo finished work, and every "
    "request pays for the wrong history.",
    remedy=_REMEDY.replace("{repair}", "tipwatch repair {target}"),
    find=find,
)
