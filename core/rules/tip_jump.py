from collections.abc import Iterator
from typing import Any

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Meaning
from .rule import Finding, Rule
from .step_evidence import step_evidence


def find(analysis: Analysis) -> Iterator[Finding]:
    for move in analysis.moves:
        if move.meaning is not Meaning.JUMP:
            continue
        step, evidence = move.step, step_evidence(analysis, move.step)
        turns, back = words.count(step.turns_lost, "turn"), evidence["seconds_back"]
        distance = words.span(back) if back >= 120 else turns
        lost = f"{turns} {'is' if step.turns_lost == 1 else 'are'} out of the model's sight"
        opening = f"Went on from {distance} back" if back >= 120 else "Went on from an old point"
        yield Finding(
            step.shown,
            f"TIP JUMPED BACK {distance}",
            f"{opening}: {lost}{_fall(analysis, evidence)}. {move.why}".strip(),
            evidence,
            active=not move.undone,
            provisional=move.waiting,
            incident=move.first_jump,
        )


def _fall(analysis: Analysis, evidence: dict[str, Any]) -> str:
    before, after = (analysis.window.percent(evidence[key]) for key in ("tokens_before", "tokens_after"))
    return f", and context fell from {before}% to {after}%" if after and before - after >= 5 else ""


RULE = Rule(
    "tip-jump",
    "alarm",
    sees="The conversation went on from an old point, and not by a rewind. A step back of 20 turns or more counts "
    "whatever its shape, unless the client or the hooks recorded it as a rewind.",
    matters="The model no longer sees the turns after that point. It may redo or undo finished work, and every "
    "request pays for the wrong history.",
    remedy="Stop prompting and close the session. `tipwatch repair` writes a copy with the lost branch and prints "
    "the command that resumes it. If you went back on purpose, acknowledge the alert.",
    find=find,
)
