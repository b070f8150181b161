"""Loads the text of list rows on the monitor's thread as they scroll into view, so that drawing reads no files."""

from collections.abc import Callable

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.model.session import Session
from tipwatch.core.model.turns import Turn

from ..panes.rows import Rows
from .base import SessionPage

_MIN_WIDTH_FOR_DATE = 44


class Previews:
    def __init__(self, page: SessionPage, read: Callable[[Session, int], str] = Session.preview) -> None:
        self._page = page
        self._read = read
        self._texts: dict[int, str] = {}
        self._pending: list[int] = []

    def of(self, row: int) -> str:
        """Return the preview text of an index row, or "" while it loads. The page's lists are redrawn once it has."""
        if row not in self._texts:
            self._texts[row] = ""
            if not self._pending:
                # From Python 3.12 a worker starts at once, so wait until this frame has asked for all its rows.
                self._page.call_later(self._start_loading)
            self._pending.append(row)
        return self._texts[row]

    def draw_turn(self, turn: Turn, width: int) -> Content:
        when = f"{words.date_time(turn.time):>12}  " if width >= _MIN_WIDTH_FOR_DATE else ""
        return Content.assemble((when, "$dim"), self.of(turn.opener))

    def _start_loading(self) -> None:
        self._page.run_worker(self._load())

    async def _load(self) -> None:
        rows, self._pending = self._pending, []
        texts = await self._page.ask(lambda checked: {row: self._read(checked.session, row) for row in rows})
        self._texts |= texts or {}
        self._page.query(Rows).refresh()
