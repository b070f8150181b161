"""The compare screen compares a session with the user's other sessions."""

from pathlib import Path

from rich.table import Table
from textual import work
from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.follower import read_session, read_sessions
from tipwatch.core.reader.source import UnreadableError
from tipwatch.core.views.comparison import Comparison, compare

from ..comparing import sections
from ..panes.footer import Footer
from .base import Page, Scroller, grid

_MIN_COLUMN_WIDTH = 18


class CompareScreen(Page):
    def __init__(self, path: str, other: str | None = None) -> None:
        super().__init__()
        self.path = path
        self.other = other if other != path else None

    def compose(self) -> ComposeResult:
        yield Static("Reading your sessions…", classes="heading")
        yield Scroller()
        yield Footer()

    @work
    async def on_mount(self) -> None:
        saving = self.host.environment.saving
        baseline = [Path(row.path) for row in self.host.state.sessions]
        unreadable: list[UnreadableError] = []

        def measure(checked: CheckedSession) -> Comparison:
            other = read_session(Path(self.other), saving=saving) if self.other else None
            return compare(checked.session, other, read_sessions(baseline, unreadable.append, saving=saving))

        if comparison := await self.host.attempt(self.host.run_in_thread(self.path, measure)):
            self.query_one(Static).update(
                Content.styled(comparison.conclusion, "bold $warning" if comparison.unusual else "bold")
            )
            if unreadable:
                self.host.toast(
                    f"Left out {words.count(len(unreadable), 'session')}, such as {unreadable[0]}", bad=True
                )
            for heading, header, rows in sections(comparison):
                pane = Static(_fit_to_width(header, rows, self.size.width), classes="pane")
                pane.border_title = Content(heading)
                await self.query_one(Scroller).mount(pane)


def _fit_to_width(header: list[str], rows: list[list[str]], width: int) -> Table | Content:
    """Return a table or, if it would not fit, each row's cells stacked under its name without the percentile bar."""
    if width >= (len(header) + 1) * _MIN_COLUMN_WIDTH or not header:
        return grid(rows, header)
    lines = []
    for name, *cells in rows:
        lines.append(Content.styled(name, "bold"))
        shown = ((column, cell) for column, cell in zip(header[1:], cells, strict=True) if cell and "●" not in cell)
        lines += (Content.assemble((f"  {column}  ", "$dim"), cell) for column, cell in shown)
    return Content("\n").join(lines)
