"""The context chart plots the size of the context at each request."""

from textual.binding import Binding

from tipwatch.core.monitor.state import DashboardState

from .chart import Chart, legend


class ContextChart(Chart, can_focus=True):
    BINDINGS = [Binding("enter", "screen.open('explore')", "explore", tooltip="Step through the requests")]

    def __init__(self) -> None:
        super().__init__("Context", id="context")
        self.state = DashboardState()
        self.zoom = 0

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
            self.plot(
                [(timeline, "$primary")],
                health.limit if timeline.whole else 0,
                limit=health.headroom.event,
            )
            if not timeline.whole or health.loading is not None:
                title = f"Context · last {timeline.requests:,} requests"
            subtitle = legend(timeline)
        if (title, subtitle) != (self.border_title, self.border_subtitle or ""):
            self.border_title, self.border_subtitle = title, subtitle

    def zoom_in(self) -> None:
        self.zoom = (self.zoom + 1) % max(len(self.state.overview.timelines), 1)
        self.show(self.state)
