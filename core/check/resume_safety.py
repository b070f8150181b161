"""Decides whether the next resume is safe, for the dashboard, the commands, the status line and exports."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from .. import words
from ..analysis.continuation import Superseded
from ..analysis.next_resume import NextResume, Risk
from ..rules.registry import RULES
from ..rules.rule import Finding

# "loads every turn" is for a session with another problem or an incomplete check, where "safe" would mislead.
SafetyState = Literal[
    "safe", "loads every turn", "needs repair", "incomplete", "unsafe", "unknown", "nothing to resume"
]


class ResumeSafety(NamedTuple):
    state: SafetyState = "unknown"
    summary: str = "not checked yet"  # A few words, shown after "Next resume:".
    explanation: str = ""
    is_verified: bool = True  # False for a client release or a file on which the prediction was never measured.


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
        is_verified = not prediction.uncertainty
        summary += " (unverified)" * (not is_verified and state in ("safe", "loads every turn"))
        return ResumeSafety(state, summary, f"{prediction.sentence} {caveat}".strip(), is_verified)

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
    if lost := next(
        (fault for fault in faults if RULES[fault.rule].means_missing_history and not fault.subagent), None
    ):
        explanation = f"A resume on {prediction.client.name} loads only part of the conversation. {lost.message}"
        return ResumeSafety("incomplete", "lacks earlier history", explanation, not prediction.uncertainty)
    if faults:
        return resume_safety("loads every turn", "loads every turn", "The session has a different problem.")
    if not fully_checked:
        return resume_safety("loads every turn", "loads every turn", "Not all of the session has been checked.")
    return resume_safety("safe", "safe")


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
    return resume_safety._replace(state="loads every turn", summary="loads every turn", explanation=explanation)
