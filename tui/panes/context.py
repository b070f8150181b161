"""The context pane plots the size of the context at each request, and names what fills it."""

from textual.binding import Binding
from textual.content import Content

from tipwatch.core.check.health import Health
from tipwatch.core.monitor.state import DashboardState

from .chart import Chart, legend

_NEAR_LIMIT = 0.7  # The limit is drawn only above this share of it, so that a small context is not a flat line.
_MIN_LINES, _MAX_LINES = 5, 12
_REQUESTS_PER_LINE = 4
_MIN_HEIGHT_FOR_PARTS = 7
_MAX_PARTS = 4
_LONGER_NAMES = {"setup": "system prompt and tools", "commands": "command output"}


class ContextChart(Chart, can_focus=True):
    BINDINGS = [Binding("enter", "screen.open('explore')", "explore", tooltip="Step through the requests")]

    def __init__(self) -> None:
        super().__init__("Context", id="context")
        self.state = DashboardState()
        self.zoom = 0

    @property
    def lines_wanted(self) -> int:
        if not self.series or not self.series[0][0].points:
            return 1
        return min(_MIN_LINES + self.series[0][0].requests // _REQUESTS_PER_LINE, _MAX_LINES)

    def show(self, state: DashboardState) -> None:
        self.state = state
        timelines = state.overview.timelines
        health = state.focus.health if state.focus else None
        title = "Context"
        subtitle = ""
        if not timelines or not health:
            self.plot((), empty="No usage is recorded." if health and health.tip_line else "")
        else:
            timeline = timelines[self.zoom % len(timelines)]
            is_near = max((tokens for _, tokens in timeline.points), default=0) >= _NEAR_LIMIT * health.limit
            self.plot([(timeline, "$primary")], health.limit if is_near else 0, limit=health.headroom.event)
            title = _title(health, self.size.width)
            is_partial = not timeline.whole or health.loading is not None
            subtitle = f"last {timeline.requests:,} requests  " * is_partial + legend(timeline)
        if (title, subtitle) != (self.border_title, self.border_subtitle or ""):
            self.border_title, self.border_subtitle = title, subtitle
        self.refresh()

    def on_resize(self) -> None:
        self.show(self.state)

    def caption(self) -> list[Content]:
        parts = self.state.overview.context_usage.parts[:_MAX_PARTS]
        if not parts or self.size.height < _MIN_HEIGHT_FOR_PARTS:
            return []
        sizes = [f"{_LONGER_NAMES.get(part.name, part.name)} {part.size}" for part in parts]
        while len(sizes) > 1 and len(", ".join(sizes)) + len("Largest: ") > self.size.width:
            sizes.pop()
        return [Content.styled(f"Largest: {', '.join(sizes)}", "$dim")]

    def zoom_in(self) -> None:
        self.zoom = (self.zoom + 1) % max(len(self.state.overview.timelines), 1)
        self.show(self.state)


def _title(health: Health, width: int) -> str:
    if not health.tokens:
        return "Context"
    size, point = health.size, health.headroom.point
    compacts = health.headroom.source != "end of the window"
    limit = f"compacts at {point}" if compacts else f"the limit is {point}"
    share = f"Context {health.fullness:.0%} full"
    wordings = (f"{share}: {size} tokens, {limit}", f"{share}: {size}, {limit}", f"{share}: {size} of {point}")
    return next((wording for wording in wordings if len(wording) <= width - 2), share)
