"""Decides whether the next resume is safe, for the dashboard, the commands, the status line and exports."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .. import words
from ..analysis.continuation import Superseded
from ..analysis.next_resume import NextResume, Risk
from ..rules.rule import Finding

# "loads every turn" is for a session with another problem or an incomplete check, where "safe" would mislead.
SafetyState = Literal["safe", "loads every turn", "needs repair", "unsafe", "unknown", "nothing to resume"]


class ResumeSafety(NamedTuple):
    state: SafetyState = "unknown"
    summary: str = "not checked yet"  # A few words, shown after "Next resume:".
    explanation: str = ""


FAILED = ResumeSafety("unknown", "could not be checked", "The next resume could not be checked.")
_UNKNOWN_REASONS = {
    Risk.UNPREDICTABLE: ("cannot be predicted", ""),
    Risk.TRANSIENT: ("needs a clean exit", "A clean exit of the running Claude Code process fixes that."),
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
        case risk if risk in _UNKNOWN_REASONS:
            return resume_safety("unknown", *_UNKNOWN_REASONS[risk])
        case Risk.LOSES_TURNS if resume.is_provisional and not was_unsafe:
            return resume_safety("unknown", "checking", "The file is being written, so this may still change.")
        case Risk.LOSES_TURNS:
            verb = "may lose" if prediction.uncertainty else "loses"
            return resume_safety("unsafe", f"{verb} {words.count(prediction.turns_left_out, 'turn')}")
    faults = [finding for finding in findings if finding.needs_attention]
    if any(fault.is_repairable for fault in faults):
        return resume_safety("needs repair", "needs a repair first", "But only a repair restores what was lost.")
    if faults:
        return resume_safety("loads every turn", "loads every turn", "The session has a different problem.")
    if not fully_checked:
        return resume_safety("loads every turn", "loads every turn", "Not all of the session has been checked.")
    return resume_safety("safe", "probably safe" if prediction.uncertainty else "safe")


def with_continuation(resume_safety: ResumeSafety, superseded: Superseded) -> ResumeSafety:
    """Return the resume safety of a superseded transcript, with advice to resume the current one instead."""
    current = superseded.current.session_id
    if superseded.link.repair and superseded.link == superseded.current:
        explanation = f"{resume_safety.explanation} It was repaired as {current}: resume that copy."
        return ResumeSafety(resume_safety.state, f"use the copy {current[:8]}", explanation)
    advice = f"The conversation {superseded.how}, and continues as {current}: resume that session."
    if superseded.has_later_turns:
        return ResumeSafety("unsafe", f"continued in {current[:8]}", f"A resume lacks the later turns. {advice}")
    state = "loads every turn" if resume_safety.state == "safe" else resume_safety.state
    return ResumeSafety(state, f"continued in {current[:8]}", f"{resume_safety.explanation} {advice}")


def with_broken_link(resume_safety: ResumeSafety) -> ResumeSafety:
    """Return the resume safety of a transcript whose link to a later one cannot be followed."""
    if resume_safety.state != "safe":
        return resume_safety
    explanation = f"{resume_safety.explanation} The conversation may have later turns in another transcript."
    return ResumeSafety("loads every turn", "loads every turn", explanation)
