"""The size of the context at each request."""

from tipwatch.core.monitor.state import Board

from .chart import Chart, legend


class Context(Chart, can_focus=True):
    BINDINGS = [("enter", "screen.zoom")]

    def __init__(self) -> None:
        super().__init__("Context", id="context")
        self.board, self.zoom = Board(), 0

    def show(self, board: Board) -> None:
        self.board = board
        timelines, health = board.overview.timelines, board.focus and board.focus.health
        title, subtitle = "Context", ""
        if not timelines or not health:
            self.plot((), empty="No usage is recorded." if health and health.tip_line else "")
        else:
            timeline = timelines[self.zoom % len(timelines)]
            self.plot([(timeline, "$primary")], health.window.tokens if timeline.whole else 0)
            if not timeline.whole or health.loading is not None:
                title = f"Context · last {timeline.requests:,} requests"
            subtitle = legend(timeline)
        if (title, subtitle) != (self.border_title, self.border_subtitle or ""):
            self.border_title, self.border_subtitle = title, subtitle

    def zoom_in(self) -> None:
        self.zoom = (self.zoom + 1) % max(len(self.board.overview.timelines), 1)
        self.show(self.board)
