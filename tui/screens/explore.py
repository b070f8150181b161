"""The explore screen steps through a session's requests, showing what filled the context and what changed it."""

from bisect import bisect_right

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.reader.columns import NONE
from tipwatch.core.views.context_usage import ContextChange, UsageShare
from tipwatch.core.views.request_view import RequestView, request_view

from ..panes.chart import Chart, legend
from ..panes.footer import Footer
from ..panes.rows import Rows, gauge
from .base import SessionPage
from .compaction import CompactionScreen
from .reader import ReaderScreen

_GAUGE_WIDTH = 16
_MIN_WIDTH_FOR_GAUGE = 70
Line = str | ContextChange | UsageShare  # a string is a heading


class ExploreScreen(SessionPage):
    AUTO_FOCUS = "Rows"
    BINDINGS = [
        Binding("left,h", "step(-1)", "earlier", priority=True, tooltip="The previous request"),
        Binding("right,l", "step(1)", "later", priority=True, tooltip="The next request"),
        Binding("H,shift+left", "leap(-1)", "earlier leap", tooltip="The previous large change in context size"),
        Binding("L,shift+right", "leap(1)", "later leap", tooltip="The next large change in context size"),
    ]

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.chart = Chart("Context")
        self.rows: Rows[Line] = Rows("What fills it", self._draw)
        self._position: int | None = None  # an index into the requests; None means the last request
        self._tokens = 1

    def compose(self) -> ComposeResult:
        yield Static(classes="heading")
        yield self.chart
        yield self.rows
        yield Footer()

    def on_mount(self) -> None:
        self._load()

    def action_step(self, by: int) -> None:
        if self._position is not None:
            self._position += by
            self._load()

    def action_leap(self, direction: int) -> None:
        self._load(direction)

    @work(exclusive=True)
    async def _load(self, leap: int = 0) -> None:
        view = await self.ask(lambda checked: request_view(checked, self._position, leap))
        if view is None:
            self.rows.empty = "No usage is recorded."
            self.rows.fill(())
            return
        self._position = view.position
        self._tokens = view.change.tokens
        self._show_chart(view)
        lines: list[Line] = [view.change]
        for heading, shares in view.sections.items():
            lines += ["", heading, *shares]
        self.rows.fill(lines, 0)
        self.rows.border_subtitle = f"{view.measured:.0%} measured · ~ is an estimate"

    def _show_chart(self, view: RequestView) -> None:
        headroom = view.health.headroom
        nearest = max(bisect_right(view.timeline.rows, view.change.request) - 1, 0)
        self.chart.cursor = view.timeline.points[nearest][0]
        self.chart.plot([(view.timeline, "$primary")], headroom.compacts_at, limit=headroom.event)
        self.chart.border_subtitle = legend(view.timeline)
        self.chart.refresh()
        where = f"  request {view.position + 1:,} of {view.requests:,} · {words.date_time(view.change.time)}"
        if view.position + 1 == view.requests:
            where += f" · {headroom.forecast}"
        self.query_one(Static).update(
            Content.assemble((f"{words.tokens(self._tokens)} tokens", "bold"), (where, "$dim"))
        )

    @on(Rows.Chosen)
    def _open(self, event: Rows.Chosen) -> None:
        line = event.item
        if isinstance(line, ContextChange) and line.is_compaction:
            self.app.push_screen(CompactionScreen(self.path, line.row, self.fingerprint))
        elif not isinstance(line, str) and line.row != NONE:
            self.app.push_screen(ReaderScreen(self.path, line.row, self.fingerprint))
        elif isinstance(line, UsageShare):
            self.host.toast("The transcript has no entry for that.")

    def _draw(self, line: Line, width: int) -> Content:
        if isinstance(line, str):
            return Content.styled(line, "bold")
        if isinstance(line, ContextChange):
            growth = f"{'-' if line.growth < 0 else '+'}{words.tokens(abs(line.growth))}"
            return Content.assemble((f"{growth:>6}  ", "bold $warning"), line.cause)
        share = line.tokens / self._tokens
        bar = gauge(share, _GAUGE_WIDTH, "$primary") + "  " if width >= _MIN_WIDTH_FOR_GAUGE else ""
        return Content.assemble(f"{line.size:>6}", (f"{share:>5.0%}  ", "$dim"), bar, line.name)
