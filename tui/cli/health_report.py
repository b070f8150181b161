"""Prints the human-readable output of `tipwatch check`: one session in detail, or several as a table."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from tipwatch.core import words
from tipwatch.core.check.health import Health
from tipwatch.core.model.moved_folder import is_folder_gone
from tipwatch.core.rules.rule import RANK, Finding
from tipwatch.tui.glyphs import GLYPHS, glyph_of

from . import output
from .output import COLOURS, StyledText

_MAX_FAULTS = 100
_MAX_NOTICES = 12
_WORST_FIRST = ("alarm", "warning", "unknown", "ok")


def describe(health: Health) -> None:
    output.print_line(_verdict(health), f"  {health.label.project} · {health.label.title}")
    output.print_line((f"  {health.path}", "dim"))
    facts = (
        words.count(health.lines, "line"),
        f"last active {words.date_time(health.date)}",
        f"context {_context(health)}",
        f"next resume: {health.resume_safety.summary}",
    )
    output.paragraph((" · ".join(facts), "dim"))
    if is_folder_gone(health.path, health.label.folder):
        output.paragraph((f"Its folder, {health.label.folder}, was moved, renamed or deleted.", "dim"))
    faults = [finding for finding in health.findings if finding.needs_attention]
    others = [finding for finding in health.findings if not finding.needs_attention and finding.is_shown]
    shown = sorted(_most_urgent(faults) + others[-_MAX_NOTICES:], key=lambda finding: finding.line)
    if shown:
        print()
        output.table(map(_finding_row, shown), right=[1])
    if len(faults) > _MAX_FAULTS:
        output.print_line(f"  and {len(faults) - _MAX_FAULTS:,} more that need attention (see --json)")
    if len(others) > _MAX_NOTICES:
        output.print_line((f"  and {len(others) - _MAX_NOTICES:,} more that need no attention (see --json)", "dim"))
    leads = [*_lead_findings(health), *filter(None, [health.failed_requests])]
    _print_remedies({health.remedy_for(lead): lead.rule for lead in leads})


def summarise(healths: list[Health], always_listed: Callable[[Path], bool]) -> None:
    """Print a table of sessions, worst and newest first. Healthy ones are only counted, unless `always_listed`."""
    listed = [health for health in healths if health.needs_attention or health.failures or always_listed(health.path)]
    listed.sort(key=lambda health: (_WORST_FIRST.index(health.verdict), -health.date, -health.modified))
    if listed:
        output.session_table([(_verdict(health), health) for health in listed])
        # Use a placeholder for the session id, so that each remedy is printed only once.
        remedies = {
            replace(health, target="ID").remedy_for(lead): lead.rule
            for health in listed
            for lead in _lead_findings(health)[:1]
        }
        _print_remedies(remedies)
        print()
    counts = Counter(map(_tally_name, healths))
    tally = ", ".join(f"{counts[name]:,} {name}" for name in _TALLY_NAMES if counts[name])
    output.print_line(
        f"{len(healths):,} sessions: {tally}.", (" `tipwatch check ID` has the detail." if listed else "", "dim")
    )


_TALLY_NAMES = (
    "with an alarm",
    "with a warning",
    "not fully checked",
    "with no conversation",
    "that ended in failed requests",
    "healthy",
)


def _tally_name(health: Health) -> str:
    if health.verdict == "ok" and health.failed_requests:
        return "that ended in failed requests"
    if health.verdict != "unknown":
        return {"alarm": "with an alarm", "warning": "with a warning", "ok": "healthy"}[health.verdict]
    return "with no conversation" if health.is_fully_checked else "not fully checked"


def _most_urgent(faults: list[Finding]) -> list[Finding]:
    return sorted(faults, key=lambda fault: (RANK[fault.level], fault.line))[-_MAX_FAULTS:]


def _verdict(health: Health) -> StyledText:
    return f"{GLYPHS[health.verdict]} {health.headline}", f"bold {COLOURS[health.verdict]}"


def _context(health: Health) -> str:
    if not health.tokens:
        return "not recorded"
    headroom = health.headroom
    estimated = " (estimated from the text, as the recorded usage is a placeholder)" * health.has_placeholder_usage
    return f"{health.size}{estimated}, {health.fullness:.0%} of the way to {headroom.event} at {headroom.point}"


def _lead_findings(health: Health) -> list[Finding]:
    """Return the lead finding of each rule's worst incident that needs attention, worst first."""
    leads: dict[str, Finding] = {}
    for incident in health.incidents:
        if incident.urgency:
            leads.setdefault(incident.lead.rule, incident.lead)
    return list(leads.values())


def _print_remedies(rules_by_remedy: dict[str, str]) -> None:
    if rules_by_remedy:
        output.print_line(("\n  What to do", "bold"))
        output.table([(rule, "dim"), remedy] for remedy, rule in rules_by_remedy.items())


def _finding_row(finding: Finding) -> list[StyledText | list[StyledText]]:
    text = finding.message
    if not finding.active and finding.level != "notice":
        text += " (acknowledged)" if finding.acknowledged else " (cleared)"
    message: list[StyledText] = [(text, "" if finding.needs_attention else "dim")]
    if finding.level != "notice" and (parent := finding.evidence.get("parent_line")):
        previous = finding.evidence["previous_tip_line"]
        message.append((f"\nYou were at line {previous:,}; the session continued from line {parent:,}.", "dim"))
    style = COLOURS[finding.level] if finding.active else "dim"
    return [(f"{glyph_of(finding)} {finding.rule}", style), (f"line {finding.line:,}", "dim"), message]
