"""Whether the next resume is safe. The dashboard, the commands, the status line and exports all show this answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .. import words
from ..analysis.next_resume import NextResume, Risk
from ..rules.rule import Finding

# "loads every turn" is for a session with a fault of another kind, of which "safe" would say too much.
OutlookState = Literal["safe", "loads every turn", "needs repair", "unsafe", "unknown", "nothing to resume"]


class Outlook(NamedTuple):
    state: OutlookState = "unknown"
    summary: str = "not checked yet"  # a few words, to follow "Next resume:"
    explanation: str = ""


FAILED = Outlook("unknown", "could not be checked", "The next resume could not be checked.")
_WHY_UNKNOWN = {
    Risk.UNPREDICTABLE: ("cannot be predicted", ""),
    Risk.TRANSIENT: ("needs a clean exit", "The running process puts that right by exiting cleanly."),
    Risk.HEALING_NOT_LOADED: ("needs /resume first", "But the running process can still undo the healing."),
}


def outlook_of(resume: NextResume, findings: Sequence[Finding], *, fully_checked: bool, was_unsafe: bool) -> Outlook:
    prediction = resume.prediction

    def outlook(state: OutlookState, summary: str, caveat: str = "") -> Outlook:
        return Outlook(state, summary, f"{prediction.sentence} {caveat}".strip())

    match resume.risk:
        case Risk.NOTHING_TO_RESUME:
            return outlook("nothing to resume", "nothing to resume")
        case risk if risk in _WHY_UNKNOWN:
            return outlook("unknown", *_WHY_UNKNOWN[risk])
        case Risk.LOSES_TURNS if resume.is_provisional and not was_unsafe:
            return outlook("unknown", "checking", "The file is being written, so this may still change.")
        case Risk.LOSES_TURNS:
            verb = "may lose" if prediction.doubt else "loses"
            return outlook("unsafe", f"{verb} {words.count(prediction.turns_left_out, 'turn')}")
    faults = [finding for finding in findings if finding.needs_attention]
    if any(fault.is_repairable for fault in faults):
        return outlook("needs repair", "needs a repair first", "But it does not bring back what a repair would.")
    if faults:
        return outlook("loads every turn", "loads every turn", "The session has a fault of another kind.")
    if not fully_checked:
        return outlook("loads every turn", "loads every turn", "Not all of the session has been checked.")
    return outlook("safe", "probably safe" if prediction.doubt else "safe")


def after_a_repair(outlook: Outlook, copy_id: str) -> Outlook:
    """The original is no safer for having a copy."""
    explanation = f"{outlook.explanation} It was repaired as {copy_id}: resume that."
    return Outlook(outlook.state, f"use the copy {copy_id[:8]}", explanation)
