"""The verdict bar tops the dashboard. It shows the focused session's verdict and, below it, other urgent messages."""

import time

from textual.content import Content
from textual.widget import Widget

from tipwatch.core import words
from tipwatch.core.check.health import Health
from tipwatch.core.monitor.state import DashboardState

from ..glyphs import GLYPHS, STATE_GLYPHS
from ..themes import COLOURS
from .rows import spread

_NARROW_WIDTH = 46
_MEDIUM_WIDTH = 56
_WIDE_WIDTH = 76
_MIN_NAME_WIDTH = 20
_MAX_PROJECT_WIDTH = 20
_MAX_EXTRA_LINES = 2
_RESUME_STYLES = {"safe": "$success", "unsafe": "bold $warning"}


class VerdictBar(Widget):
    _drawn = Content()
    lines = 2

    def show(self, state: DashboardState, width: int) -> None:
        lines = verdict_lines(state, width)
        content = Content("\n").join(line.truncate(width, ellipsis=True) for line in lines)
        if content.markup != self._drawn.markup:
            self._drawn = content
            self.refresh(layout=len(lines) != self.lines)
            self.lines = len(lines)

    def render(self) -> Content:
        return self._drawn


def verdict_lines(state: DashboardState, width: int) -> list[Content]:
    health = state.focus.health if state.focus else None
    if health is None:
        headline = "Loading"
        if state.ready and not state.focus:
            headline = "No conversation yet" if state.open else "No sessions"
        lines = [
            spread(Content.styled(f" ○ {headline}", "bold $dim"), _waiting_label(state, width // 2), width),
            Content(),
        ]
    else:
        lines = [_verdict(state, health, width), spread(_resume(health, width), _notices_hint(health, width), width)]
        if health.verdict == "ok" and (step := health.unconfirmed_rewind):
            question = "If you did not rewind, press Enter." if width >= _MEDIUM_WIDTH else "Not you? Enter."
            lines.append(Content(f" {step.headline}. {question}"))
        shown = (finding for finding in health.findings if finding.active and finding.show_under_verdict)
        lines += [Content.styled(f"   {finding.message}", "$dim") for finding in shown]
    failures = [*(health.failures if health else ()), state.overview.failure, *state.unreadable]
    for failure in list(filter(None, failures))[:_MAX_EXTRA_LINES]:
        lines.append(Content.styled(f" ▲ Not checked: {words.one_line(failure)}", "$warning"))
    for other in state.alarmed_elsewhere[:_MAX_EXTRA_LINES]:
        name = f" {GLYPHS[other.verdict]} {other.label.project}: {other.headline}"
        alert = Content.styled(name, f"bold {COLOURS[other.verdict]}")
        lines.append(spread(alert, Content.styled("n to see ", "$dim"), width))
    return lines


def _verdict(state: DashboardState, health: Health, width: int) -> Content:
    """Return the top line. The verdict and then waiting sessions have priority over context usage and the name."""
    colour = COLOURS[health.verdict]
    is_urgent = health.needs_attention
    left = Content.styled(f" {GLYPHS[health.verdict]} {health.headline}", "bold" if is_urgent else f"bold {colour}")
    right = _waiting_label(state, width - left.cell_length - 1, "bold" if is_urgent else "bold $waiting")
    context = _context(health, width)
    if left.cell_length + right.cell_length + len(context) + 3 <= width:
        right += f"  {context}"
    if width - left.cell_length - right.cell_length >= _MIN_NAME_WIDTH:
        left += f"   {health.label.project} · {health.label.title}"
    line = spread(left, right, width)
    return line.stylize_before(f"reverse {colour}") if is_urgent else line


def _waiting_label(state: DashboardState, room: int, style: str = "bold $waiting") -> Content:
    """Return a label for the sessions that are waiting for the user, in the longest wording that fits."""
    if not state.waiting or not (status := state.waiting[0].status):
        return Content()
    first = state.waiting[0]
    age = words.age(time.time() - status.activity.since) if status.activity.since else ""
    if len(state.waiting) > 1:
        wordings = [f"{len(state.waiting)} sessions wait for you, {age}", f"{len(state.waiting)} wait"]
    else:
        name = words.one_line(first.label.project, _MAX_PROJECT_WIDTH) if first.label else "One"
        wordings = [f"{name} waits for you, {age}", f"{name} waits, {age}", f"{name} waits", "1 waits"]
    lines = [Content.styled(f"{STATE_GLYPHS['waiting']} {wording.removesuffix(', ')} ", style) for wording in wordings]
    return next((line for line in lines if line.cell_length <= room), lines[-1])


def _context(health: Health, width: int) -> str:
    if not health.tokens:
        return ""
    share = f"{health.fullness:.0%} "
    return share if width < _MEDIUM_WIDTH else f"{words.tokens(health.tokens)} / {health.headroom.point}  {share}"


def _resume(health: Health, width: int) -> Content:
    if health.problem:
        problem = words.one_line(health.problem)
        return Content.styled(f"   {problem[:1].upper()}{problem[1:]}.", "$warning")
    line = Content.assemble(
        ("   Next resume: " if width >= _NARROW_WIDTH else "   Resume: ", "$dim"),
        (health.resume_safety.summary, _RESUME_STYLES.get(health.resume_safety.state, "$dim")),
    )
    for wordings in (_forecast(health), _cache(health)):
        room = width - line.cell_length - _notices_hint(health, width).cell_length - len(" ·  ")
        if wording := next((wording for wording in wordings if len(wording) <= room), ""):
            line += Content.styled(f" · {wording}", "$dim")
    return line


def _forecast(health: Health) -> list[str]:
    """Return the alternative wordings of the compaction forecast, longest first."""
    return [health.headroom.forecast, f"{words.tokens(health.headroom.left)} left"] if health.tokens else []


def _cache(health: Health) -> list[str]:
    if not health.cache_expiry or not health.processes:
        return []
    left = health.cache_expiry - time.time()
    return [f"cache warm for {words.age(max(left, 60))}" if left > 0 else "cache cold"]


def _notices_hint(health: Health, width: int) -> Content:
    """Return the count of incidents that need no attention, with the key that shows them."""
    others = sum(not incident.urgency for incident in health.incidents)
    if not others or width < _WIDE_WIDTH:
        return Content()
    return Content.assemble((f"{words.count(others, 'notice')} ", "$dim"), ("N ", "$primary"))
