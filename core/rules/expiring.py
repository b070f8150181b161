from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.next_resume import Risk
from ..client.settings import DAY, EXPIRY_NOTICE
from ..reader.columns import NONE
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    inputs = analysis.inputs
    days = inputs.client_settings.days_kept
    tip = analysis.tree.tip
    if not days or inputs.live_processes or tip == NONE or analysis.session.is_subagent:
        return
    deletion_time = inputs.modified + days * DAY
    if inputs.clock.is_before(deletion_time - EXPIRY_NOTICE) or analysis.session.content(tip).from_desktop:
        return
    when = (
        f"after {words.date_time(deletion_time)}" if inputs.clock.is_before(deletion_time) else "at its next clean-up"
    )
    contains_lost_work = _contains_lost_work(analysis)
    only_copy = " It contains the only copy of turns that a resume does not load." if contains_lost_work else ""
    yield Finding(
        tip,
        "DELETED SOON",
        f"Claude Code deletes this transcript {when}, "
        f"as it keeps transcripts for {words.count(days, 'day')}.{only_copy}",
        {"days_kept": days},
        only_notice=not contains_lost_work,
    )


def _contains_lost_work(analysis: Analysis) -> bool:
    """Return whether a transcript contains lost turns that the user has neither repaired nor acknowledged."""
    if analysis.repaired:
        return False
    if analysis.open_jumps:
        return True
    resume = analysis.next_resume
    if resume.risk is not Risk.LOSES_TURNS:
        return False
    return not analysis.is_acknowledged("resume-risk", resume.first_loss, resume.episode)


RULE = Rule(
    "expiring",
    "warning",
    expected="Claude Code keeps the transcripts that the user still needs.",
    description="Claude Code's clean-up will delete the transcript within three days. It is only a notice, unless the "
    "file contains the only copy of lost turns.",
    impact="The clean-up uses the file's modification time, gives no warning and deletes permanently.",
    remedy="Raise `cleanupPeriodDays` in Claude Code's settings.json. Resuming or repairing the session also keeps it.",
    find=find,
)
