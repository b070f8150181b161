"""The top of the dashboard: the verdict, and under it what else must never be missed."""

import time

from textual.content import Content
from textual.widget import Widget

from tipwatch.core import words
from tipwatch.core.check.health import Health
from tipwatch.core.monitor.state import DashboardState

from ..glyphs import GLYPHS
from ..themes import COLOURS
from .rows import spread

_SNUG, _MEDIUM, _ROOMY = 46, 56, 76  # columns
_ROOM_FOR_A_NAME = 30
_OUTLOOK_STYLES = {"safe": "$success", "unsafe": "bold $warning"}


class Verdict(Widget):
    state = DashboardState()
    _drawn = Content()

    def show(self, state: DashboardState) -> None:
        self.state = state
        content = self.render()
        if content.markup != self._drawn.markup:
            has_new_height = content.plain.count("\n") != self._drawn.plain.count("\n")
            self._drawn = content
            self.refresh(layout=has_new_height)

    def render(self) -> Content:
        return Content("\n").join(verdict_lines(self.state, self.size.width or self.app.size.width))


def age_of(modified: float) -> str:
    """Seconds are not counted, so that a quiet screen stays still."""
    seconds = time.time() - modified
    return "now" if seconds < 60 else words.age(seconds)


def verdict_lines(state: DashboardState, width: int) -> list[Content]:
    health = state.focus.health if state.focus else None
    if health is None:
        is_empty = state.ready and not state.focus
        lines = [Content.styled(" ○ No sessions" if is_empty else " ○ Loading", "bold $dim"), Content()]
    else:
        lines = [_verdict(health, width), spread(_resume(health, width), _status(state, health, width), width)]
        if health.verdict == "ok" and (step := health.doubtful_step):
            lines.append(Content(f" {step.headline}. If you did not rewind, press Enter."))
    failures = [*(health.failures if health else ()), state.overview.failure, *state.unreadable]
    for failure in list(filter(None, failures))[:2]:
        lines.append(Content.styled(f" ▲ Not checked: {words.one_line(failure)}", "$warning"))
    for other in state.alarmed_elsewhere[:2]:
        name = f" {GLYPHS[other.verdict]} {other.label.project}: {other.headline}"
        alert = Content.styled(name, f"bold {COLOURS[other.verdict]}")
        lines.append(spread(alert, Content.styled("n to see ", "$dim"), width))
    return lines


def _verdict(health: Health, width: int) -> Content:
    colour = COLOURS[health.verdict]
    left = Content.styled(
        f" {GLYPHS[health.verdict]} {health.headline}", "bold" if health.needs_attention else f"bold {colour}"
    )
    if width - len(health.headline) >= _ROOM_FOR_A_NAME:
        left += f"   {health.label.project} · {health.label.title}"
    line = spread(left, Content(_context(health, width)), width)
    return line.stylize_before(f"reverse {colour}") if health.needs_attention else line


def _context(health: Health, width: int) -> str:
    if not health.tokens:
        return ""
    window = health.window
    share = f"{window.percent(health.tokens)}% "
    if width < _MEDIUM:
        return share
    about = "~" if window.source == "inferred" else ""
    return f"{words.tokens(health.tokens)} / {about}{words.tokens(window.tokens)}  {share}"


def _resume(health: Health, width: int) -> Content:
    if health.problem:
        return Content.styled(f"   {words.one_line(health.problem).capitalize()}.", "$warning")
    return Content.assemble(
        ("   Next resume: " if width >= _SNUG else "   Resume: ", "$dim"),
        (health.outlook.summary, _OUTLOOK_STYLES.get(health.outlook.state, "$dim")),
    )


def _status(state: DashboardState, health: Health, width: int) -> Content:
    if not health.modified:
        return Content()
    parts = []
    if not state.following and width >= _ROOMY:
        parts.append("pinned")
    if health.processes and width >= _SNUG:
        parts.append("open")
    age = age_of(health.modified)
    if width < _ROOMY:
        parts.append(age)
    else:
        parts.append("written just now" if age == "now" else f"written {age} ago")
    return Content.styled(" · ".join(parts) + " ", "$dim")
