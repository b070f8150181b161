"""The usage screen shows what used the tokens of the five-hour window, the day or the week."""

import time
from pathlib import Path
from typing import get_args

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import dates, words
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.reader.source import UnreadableError
from tipwatch.core.usage.charge import AVOIDABLE, SLOT_SECONDS
from tipwatch.core.usage.collect import collect_spending
from tipwatch.core.usage.limits import HOW_TO_GET_LIMITS
from tipwatch.core.usage.summary import Grouping, UsageReport, UsageRow, dollars, window_start

from ..host import in_background
from ..panes.footer import Footer
from ..panes.rows import Rows, gauge, spread
from ..panes.usage_chart import UsageChart
from .base import Page
from .reader import ReaderScreen

_PERIODS = ("this window", "today", "this week")
_GROUPINGS: tuple[Grouping, ...] = get_args(Grouping)
_REFRESH_SECONDS = 60
_GAUGE_WIDTH = 12
_MIN_WIDTH_FOR_DETAIL = 70


class UsageScreen(Page):
    AUTO_FOCUS = "Rows"
    BINDINGS = [
        Binding("p", "next_period", "period", tooltip="Show the five-hour window, today or the last seven days"),
        Binding("b", "next_grouping", "group by", tooltip="Group by session, project, day or model"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.heading = Static("Reading your sessions…", classes="heading")
        self.chart = UsageChart()
        self.rows: Rows[str | UsageRow] = Rows("Enter opens the place that used the most", _draw)
        self.notes = Static(classes="heading")
        self._period = 0
        self._grouping = 0
        self._report: UsageReport | None = None

    def compose(self) -> ComposeResult:
        yield from (self.heading, self.chart, self.rows, self.notes, Footer())

    def on_mount(self) -> None:
        self._load()
        self.set_interval(_REFRESH_SECONDS, self._load)

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw_report)

    def show(self, state: DashboardState) -> None:
        if self._report:
            self._draw_heading(self._report)

    def action_next_period(self) -> None:
        self._period = (self._period + 1) % len(_PERIODS)
        self._report = None
        self.heading.update("Reading your sessions…")
        self._load()

    def action_next_grouping(self) -> None:
        self._grouping = (self._grouping + 1) % len(_GROUPINGS)
        self._draw_report()

    @work(exclusive=True)
    async def _load(self) -> None:
        state = self.host.state
        since = (window_start(state.limits, time.time()), dates.start_of("today"), dates.start_of("7d"))[self._period]
        sessions = [Path(row.path) for row in state.sessions]
        unreadable: list[UnreadableError] = []

        def read() -> UsageReport:
            saving = self.host.environment.saving
            return UsageReport(
                collect_spending(sessions, since, unreadable.append, saving=saving, parallel=False), since
            )

        self._report = await self.host.attempt(in_background(read))
        self._draw_report()
        if unreadable:
            self.host.toast(f"Left out {words.count(len(unreadable), 'file')}, such as {unreadable[0]}", bad=True)

    def _draw_report(self) -> None:
        if (report := self._report) is None:
            return
        self._draw_heading(report)
        now = time.time()
        slots = min(self.chart.columns, int((now - report.since) // SLOT_SECONDS) + 1)
        label = (lambda usd: f"${usd:,.2f}" if usd < 100 else f"${usd:,.0f}") if report.is_by_price else _as_tokens
        self.chart.plot(report.over_time(now, slots), (report.since, now), label)
        self.chart.border_title = f"Per {words.duration((now - report.since) / slots)}"
        self.chart.border_subtitle = Content.styled("█ avoidable", "$warning")
        by = _GROUPINGS[self._grouping]
        lines: list[str | UsageRow] = ["Causes", *report.causes, "", f"By {by}", *report.rows(by)]
        self.rows.empty = "Press p for a longer period. `tipwatch usage --since all` covers every session."
        self.rows.fill(lines if report.causes else (), max(self.rows.cursor, 1))
        notes = [report.caveats, *[HOW_TO_GET_LIMITS] * (not self.host.state.limits)]
        self.notes.update(Content.styled(" ".join(notes), "$dim"))

    def _draw_heading(self, report: UsageReport) -> None:
        now, total = time.time(), report.total
        figures = f"{dollars(total)}, {words.tokens(total.tokens)} tokens since {words.date_time(report.since)}"
        limits = (
            Content.styled(limit.with_pace(now), "$warning" if limit.needs_attention(now) else "$dim")
            for limit in self.host.state.limits
        )
        conclusion = Content.styled(report.conclusion(_PERIODS[self._period]), "bold")
        self.heading.update(conclusion + "\n" + Content(" · ").join([Content(figures), *limits]))

    @on(Rows.Chosen)
    def _open(self, event: Rows.Chosen) -> None:
        if isinstance(event.item, UsageRow):
            self.app.push_screen(ReaderScreen(str(event.item.place.path), line=event.item.place.line))


def _as_tokens(weight: float) -> str:
    return words.tokens(round(weight))


def _draw(row: str | UsageRow, width: int) -> Content:
    if isinstance(row, str):
        return Content.styled(row, "bold")
    colour = "$warning" if row.key in AVOIDABLE else "$primary"
    left = Content(f"{row.share:>4.0%} ")
    right = f"{dollars(row.amount):>9}"
    if width >= _MIN_WIDTH_FOR_DETAIL:
        left += gauge(row.share, _GAUGE_WIDTH, colour) + " "
        right = f"{words.tokens(row.amount.tokens):>6} tokens {right}"
    return spread(left + row.name, Content.styled(right, "$dim"), width)
