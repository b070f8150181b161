from collections.abc import Iterator
from typing import Any

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import MAX_ASIDE_TURNS, MoveKind
from ..model.step import Step
from ..reader.columns import NONE
from .rule import Finding, Rule
from .step_evidence import step_evidence

_MIN_SECONDS_SHOWN = 120  # A shorter jump is described in turns instead of time.
_MIN_DROP_PERCENT = 5  # of the context window
_KEEP_CURRENT_REMEDY = "`{repair}` writes a copy of the current branch, and gives the model what it missed."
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
        seconds_back = evidence["seconds_back"]
        if seconds_back >= _MIN_SECONDS_SHOWN:
            distance = words.duration(seconds_back)
            opening = f"Continued from {distance} earlier"
        else:
            distance = turns
            opening = "Continued from an earlier point"
        lost = f"{turns} {'is' if step.turns_lost == 1 else 'are'} no longer in context"
        keeps_current = move.is_replay or _lost_only_a_short_branch(analysis, step)
        if move.undone:
            repair_tip = NONE
        elif keeps_current:
            repair_tip = analysis.tree.tip
        else:
            repair_tip = step.previous
        yield Finding(
            step.shown,
            f"TIP JUMPED BACK {distance}",
            f"{opening}: {lost}{_describe_context_drop(analysis, evidence)}. {move.why}".strip(),
            evidence,
            active=not move.undone,
            provisional=move.waiting,
            incident=move.first_jump,
            remedy=_KEEP_CURRENT_REMEDY if keeps_current else _REMEDY,
            repair_tip=repair_tip,
            branch_is_lost=True,
        )


def _lost_only_a_short_branch(analysis: Analysis, step: Step) -> bool:
    """Return whether a jump lost only a short branch, so that most of the work is on the current branch."""
    tree = analysis.tree
    if step.turns_lost > MAX_ASIDE_TURNS or not tree.leads_to(step.row, tree.tip):
        return False
    requests = analysis.index.request
    lost = len({requests[row] for row in tree.path(step.previous, step.fork)} - {NONE})
    return len(analysis.requests.between(step.row, tree.tip)) > 2 * lost


def _describe_context_drop(analysis: Analysis, evidence: dict[str, Any]) -> str:
    before, after = evidence["tokens_before"], evidence["tokens_after"]
    fell = after and analysis.window.percent(before) - analysis.window.percent(after) >= _MIN_DROP_PERCENT
    return f", and context fell from {words.tokens(before)} to {words.tokens(after)}" if fell else ""


RULE = Rule(
    "tip-jump",
    "alarm",
    expected="The conversation continues from its latest message.",
    description="The conversation continued from an earlier point, and not because of a rewind. A step back of 20 "
    "turns or more counts even if it looks like a rewind, unless Claude Code or the hooks recorded it as one.",
    impact="The model no longer sees the turns after that point. It may redo or undo finished work, and every "
    "request pays for the wrong history.",
    remedy=_REMEDY.replace("{repair}", "tipwatch repair {target}"),
    find=find,
    means_missing_history=True,
)
