"""The text of a long list's rows, read on the monitor's thread as they come into view. Painting reads no files."""

from collections.abc import Callable

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.model.session import Session
from tipwatch.core.model.turns import Turn

from ..panes.rows import Rows
from .base import SessionPage

_ROOM_FOR_A_DATE = 44  # columns


class Previews:
    def __init__(self, page: SessionPage, read: Callable[[Session, int], str] = Session.preview) -> None:
        self._page = page
        self._read = read
        self._texts: dict[int, str] = {}
        self._wanted: list[int] = []

    def of(self, row: int) -> str:
        """Blank at first. The page's lists are drawn again once the text has come."""
        if row not in self._texts:
            self._texts[row] = ""
            if not self._wanted:
                self._page.run_worker(self._load())
            self._wanted.append(row)
        return self._texts[row]

    def draw_turn(self, turn: Turn, width: int) -> Content:
        when = f"{words.date_time(turn.time):>12}  " if width >= _ROOM_FOR_A_DATE else ""
        return Content.assemble((when, "$dim"), self.of(turn.opener))

    async def _load(self) -> None:
        rows, self._wanted = self._wanted, []
        texts = await self._page.ask(lambda checked: {row: self._read(checked.session, row) for row in rows})
        self._texts |= texts or {}
        self._page.query(Rows).refresh()
