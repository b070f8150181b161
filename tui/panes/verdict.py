"""The bar that tops the dashboard: the worst verdict, who needs the user, and anything else that is unusual."""

import time
from collections import Counter
from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from tipwatch.core import words
from tipwatch.core.check.health import Health
from tipwatch.core.monitor.state import DashboardState, Limit

from ..glyphs import GLYPHS
from ..themes import COLOURS
from .rows import spread

_MEDIUM_WIDTH = 56
_MAX_PROJECT_WIDTH = 20
_MAX_EXTRA_LINES = 2
_LIMITS_MARGIN = 2
_LIMITS_WIDTH = 14  # The shortest wording, with its margin.
_USUAL_RESUME_STATES = ("safe", "loads every turn", "nothing to resume")


class VerdictBar(Widget):
    _drawn = Content()
    lines = 1

    def show(self, state: DashboardState, width: int) -> None:
        lines = verdict_lines(state, width)
        content = Content("\n").join(line.truncate(width, ellipsis=True) for line in lines)
        if content.markup != self._drawn.markup:
            self._drawn = content
            self.styles.height = self.lines = len(lines)
            self.refresh()

    def render(self) -> Content:
        return self._drawn


def verdict_lines(state: DashboardState, width: int) -> list[Content]:
    health = state.focus.health if state.focus else None
    others = state.alarmed_elsewhere
    if others and others[0].severity > (health.severity if health else 0):
        lines = [_top_line(state, others.pop(0), width, hint="press n")]  # Never "Healthy" above an alarm.
    elif health:
        lines = [_top_line(state, health, width)]
    else:
        headline = "Loading"
        if state.ready and not state.focus:
            headline = "No conversation yet" if state.open else "No sessions"
        lines = [Content.styled(f" {headline}   ", "bold $dim") + _who_needs_you(state, width - len(headline) - 4)]
    lines = _with_limits(lines[0], state.limits, width)
    lines += _remarks(health, width) if health else []
    failures = [*(health.failures if health else ()), state.overview.failure, *state.unreadable]
    for failure in list(filter(None, failures))[:_MAX_EXTRA_LINES]:
        lines.append(Content.styled(f" ▲ Not checked: {words.one_line(failure)}", "$warning"))
    for other in others[:_MAX_EXTRA_LINES]:
        name = f" {GLYPHS[other.verdict]} {other.headline} in {other.label.project}"
        alert = Content.styled(name, f"bold {COLOURS[other.verdict]}")
        lines.append(spread(alert, Content.styled("press n ", "$dim"), width))
    return lines


def _with_limits(top: Content, limits: Sequence[Limit], width: int) -> list[Content]:
    """Add the usage limits to the right of the top line or, if one needs attention and does not fit, under it."""
    if not limits:
        return [top]
    now = time.time()
    first, *rest = sorted(limits, key=lambda limit: (not limit.is_reached, not limit.needs_attention(now)))

    def styled(limit: Limit, text: str) -> Content:
        return Content.styled(text, "bold $warning" if limit.needs_attention(now) else "$dim")

    others = [Content.styled(" · ", "$dim") + styled(limit, limit.brief(now)) for limit in rest]
    pace, reset, brief = (styled(first, text(now)) for text in (first.with_pace, first.with_reset, first.brief))
    label = Content.styled("Limits: ", "$dim")
    wordings = [Content.assemble(label, pace, *others), Content.assemble(label, reset, *others), reset, brief]
    room = width - top.cell_length - _LIMITS_MARGIN
    if fitting := next((wording for wording in wordings if wording.cell_length <= room), None):
        return [spread(top, fitting + " ", width)]
    if not first.needs_attention(now):
        return [top]
    return [top, Content("   ") + next((each for each in wordings if each.cell_length <= width - 3), brief)]


def _top_line(state: DashboardState, health: Health, width: int, hint: str = "") -> Content:
    colour = COLOURS[health.verdict]
    verdict = f" {GLYPHS[health.verdict]} {health.headline}"
    if not health.needs_attention:
        line = Content.styled(verdict, f"bold {colour}") + "   "
        reserved = _LIMITS_WIDTH if state.limits and width >= _MEDIUM_WIDTH else 0
        return line + _who_needs_you(state, width - line.cell_length - reserved)
    place = f" in {words.one_line(health.label.project, _MAX_PROJECT_WIDTH)}{f' ({hint})' if hint else ''}"
    line = Content.styled(verdict + place * (len(verdict + place) < width), "bold") + "   "
    line += _who_needs_you(state, width - line.cell_length).plain
    return line.truncate(width, pad=True).stylize_before(f"reverse {colour}")


def _who_needs_you(state: DashboardState, room: int) -> Content:
    """Count the open sessions that need the user, in the longest wording that fits."""
    counts = Counter(row.status.standing for row in state.open if row.status)
    others = [
        Content.styled(f"{counts[name]} {name}", COLOURS[name]) for name in ("stopped", "finished") if counts[name]
    ]
    asking = sum(bool(row.status and row.status.standing == "finished" and row.status.question) for row in state.open)
    others += [Content.styled(f"{asking} with a question", "$waiting")] * bool(asking)
    wordings = [""]
    if waiting := state.waiting:
        first = waiting[0]
        since = first.status.activity.since if first.status else 0.0
        age = f" (for {words.age(time.time() - since)})" if since else ""
        counted = f"{len(waiting)} {'needs' if len(waiting) == 1 else 'need'} you"
        is_named = len(waiting) == 1 and first.label
        named = (
            f"{words.one_line(first.label.project, _MAX_PROJECT_WIDTH)} needs you"
            if is_named and first.label
            else counted
        )
        wordings = [named + age, named, counted]
    lines = (
        Content.styled(" · ", "$dim").join([Content.styled(wording, "bold $waiting")] * bool(wording) + others[:kept])
        for kept in range(len(others), -1, -1)
        for wording in wordings
    )
    return next((line for line in lines if line.cell_length <= room), Content())


def _remarks(health: Health, width: int) -> list[Content]:
    """Return a line for each unusual fact about the selected session. A healthy one has none."""
    if health.problem:
        problem = words.one_line(health.problem)
        return [Content.styled(f"   {problem[:1].upper()}{problem[1:]}.", "$warning")]
    lines = []
    safety = health.resume_safety
    is_transient = safety.summary == "checking" or not health.is_fully_checked
    if (safety.state not in _USUAL_RESUME_STATES or health.continued_in) and not is_transient:
        style = "bold $warning" if safety.state == "unsafe" else ""
        lines.append(Content.assemble(("   Next resume: ", "$dim"), (safety.summary, style)))
    if health.verdict == "ok" and (step := health.unconfirmed_rewind):
        question = "If you did not rewind, press Enter." if width >= _MEDIUM_WIDTH else "Not you? Enter."
        lines.append(Content(f" {step.headline}. {question}"))
    shown = (finding for finding in health.findings if finding.active and finding.show_under_verdict)
    return lines + [Content.styled(f"   {finding.message}", "$dim") for finding in shown]
