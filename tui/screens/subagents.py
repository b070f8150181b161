"""The subagents screen lists all of a session's subagents and workflow agents."""

import time

from textual import on
from textual.app import ComposeResult
from textual.content import Content

from tipwatch.core import words
from tipwatch.core.views.status import SubagentStatus, subagents_of

from ..glyphs import STATE_GLYPHS
from ..panes.footer import Footer
from ..panes.rows import Rows, spread
from ..themes import COLOURS
from .base import SessionPage
from .reader import ReaderScreen

_REFRESH_SECONDS = 2
_MIN_WIDTH_FOR_DETAIL = 60


class SubagentsScreen(SessionPage):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.rows = Rows("Subagents", _draw)

    def compose(self) -> ComposeResult:
        yield self.rows
        yield Footer()

    async def on_mount(self) -> None:
        self._timer = self.set_interval(_REFRESH_SECONDS, self._load)
        await self._load()
        self.rows.fill(self.rows.items, len(self.rows.items))

    async def _load(self) -> None:
        subagents = await self.ask(lambda checked: subagents_of(checked.analysis))
        if subagents is None:
            self._timer.stop()
            return
        self.rows.empty = "This session has no subagent transcripts."
        self.rows.fill(subagents)

    @on(Rows.Chosen)
    def _open(self, event: Rows.Chosen) -> None:
        self.app.push_screen(ReaderScreen(event.item.path))


def _draw(subagent: SubagentStatus, width: int) -> Content:
    ended = time.time() if subagent.state == "working" else subagent.last_write
    left = Content.assemble((f"{STATE_GLYPHS[subagent.state]} ", COLOURS[subagent.state]), subagent.task or subagent.id)
    right = f"{words.age(ended - subagent.started):>5} {words.tokens(subagent.tokens) if subagent.tokens else '':>5}"
    if width >= _MIN_WIDTH_FOR_DETAIL:
        left = Content.styled(f"{words.date_time(subagent.started):>12}  ", "$dim") + left
        right = f"{subagent.state:<8}{right}"
        if subagent.doing:
            left += Content.styled(f"  {subagent.doing}", "$dim")
    return spread(left, Content.styled(right, "$dim"), width)
