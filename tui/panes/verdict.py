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

_ROOMY = 76


def age_of(modified: float) -> str:
    """Seconds are not counted, so that a quiet screen stays still."""
    seconds = time.time() - modified
    return "now" if seconds < 60 else words.age(seconds)


class Verdict(Widget):
    state = DashboardState()
    _drawn = Content()

    def show(self, state: DashboardState) -> None:
        self.state = state
        if (content := self.render()).markup != self._drawn.markup:
            taller = content.plain.count("\n") != self._drawn.plain.count("\n")
            self._drawn = content
            self.refresh(layout=taller)

    def render(self) -> Content:
        width, focus = self.size.width or self.app.size.width, self.state.focus
        if focus is None or focus.health is None:
            return (
                Content.styled(" ○ No sessions" if self.state.ready and not focus else " ○ Loading", "bold $dim") + "\n"
            )
        lines = [
            self._verdict(focus.health, width),
            spread(self._resume(focus.health, width), self._status(focus.health, width), width),
        ]
        if (step := focus.health.doubtful_step) and focus.health.verdict == "ok":
            lines.append(Content(f" {step.headline}. If you did not rewind, press Enter."))
        for other in self.state.alarmed_elsewhere[:2]:
            name = f" {GLYPHS[other.verdict]} {other.label.project}: {other.headline}"
            lines.append(
                spread(
                    Content.styled(name, f"bold {COLOURS[other.verdict]}"), Content.styled("n to see ", "$dim"), width
                )
            )
        return Content("\n").join(lines)

    def _verdict(self, health: Health, width: int) -> Content:
        loud = health.needs_attention
        name = f"   {health.label.project} · {health.label.title}" if width - len(health.headline) >= 30 else ""
        left = Content.assemble(
            (f" {GLYPHS[health.verdict]} {health.headline}", "bold" if loud else f"bold {COLOURS[health.verdict]}"),
            name,
        )
        window, used = health.window, ""
        if health.tokens:
            size = (
                f"{words.tokens(health.tokens)} / {'~' * (window.source == 'inferred')}{words.tokens(window.tokens)}  "
            )
            used = f"{size * (width >= 56)}{window.percent(health.tokens)}% "
        line = spread(left, Content(used), width)
        return line.stylize_before(f"reverse {COLOURS[health.verdict]}") if loud else line

    def _resume(self, health: Health, width: int) -> Content:
        if health.problem:
            return Content.styled(f"   {words.one_line(health.problem).capitalize()}.", "$warning")
        outlook = self.state.overview.outlook
        if outlook.safe and health.is_at_risk:  # a verdict arrives a moment before its overview
            return Content()
        style = "$dim" if outlook.safe is None else "$success" if outlook.safe else "bold $warning"
        summary = "needs a repair first" if outlook.safe and health.has_lost_branch else outlook.summary
        return Content.assemble(
            ("   Next resume: " if width >= 46 else "   Resume: ", "$dim"),
            (summary, "$dim" if summary != outlook.summary else style),
        )

    def _status(self, health: Health, width: int) -> Content:
        if not health.modified:
            return Content()
        age = age_of(health.modified)
        written = age if width < _ROOMY else "written just now" if age == "now" else f"written {age} ago"
        parts = [
            "pinned" * (not self.state.following and width >= _ROOMY),
            "open" * bool(health.processes and width >= 46),
            written,
        ]
        return Content.styled(" · ".join(filter(None, parts)) + " ", "$dim")
