"""Whether the next resume is safe. The dashboard, the commands, the status line and exports all show this answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .. import words
from ..analysis.next_resume import NextResume, Risk
from ..rules.rule import Finding

# "loads every turn" is for a session with a fault of another kind, of which "safe" would say too much.
SafetyState = Literal["safe", "loads every turn", "needs repair", "unsafe", "unknown", "nothing to resume"]


class ResumeSafety(NamedTuple):
    state: SafetyState = "unknown"
    summary: str = "not checked yet"  # a few words, to follow "Next resume:"
    explanation: str = ""


FAILED = ResumeSafety("unknown", "could not be checked", "The next resume could not be checked.")
_WHY_UNKNOWN = {
    Risk.UNPREDICTABLE: ("cannot be predicted", ""),
    Risk.TRANSIENT: ("needs a clean exit", "The running process puts that right by exiting cleanly."),
    Risk.HEALING_NOT_LOADED: ("needs /resume first", "But the running process can still undo the healing."),
}


def assess_resume(
    resume: NextResume, findings: Sequence[Finding], *, fully_checked: bool, was_unsafe: bool
) -> ResumeSafety:
    prediction = resume.prediction

    def resume_safety(state: SafetyState, summary: str, caveat: str = "") -> ResumeSafety:
        return ResumeSafety(state, summary, f"{prediction.sentence} {caveat}".strip())

    match resume.risk:
        case Risk.NOTHING_TO_RESUME:
            return resume_safety("nothing to resume", "nothing to resume")
        case risk if risk in _WHY_UNKNOWN:
            return resume_safety("unknown", *_WHY_UNKNOWN[risk])
        case Risk.LOSES_TURNS if resume.is_provisional and not was_unsafe:
            return resume_safety("unknown", "checking", "The file is being written, so this may still change.")
        case Risk.LOSES_TURNS:
            verb = "may lose" if prediction.uncertainty else "loses"
            return resume_safety("unsafe", f"{verb} {words.count(prediction.turns_left_out, 'turn')}")
    faults = [finding for finding in findings if finding.needs_attention]
    if any(fault.is_repairable for fault in faults):
        return resume_safety("needs repair", "needs a repair first", "But it does not bring back what a repair would.")
    if faults:
        return resume_safety("loads every turn", "loads every turn", "The session has a fault of another kind.")
    if not fully_checked:
        return resume_safety("loads every turn", "loads every turn", "Not all of the session has been checked.")
    return resume_safety("safe", "probably safe" if prediction.uncertainty else "safe")


def with_repaired_copy(resume_safety: ResumeSafety, copy_id: str) -> ResumeSafety:
    """The original is no safer for having a copy."""
    explanation = f"{resume_safety.explanation} It was repaired as {copy_id}: resume that."
    return ResumeSafety(resume_safety.state, f"use the copy {copy_id[:8]}", explanation)
