"""The conversation's turns, and the branches beside them."""

import time

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.views.chain import Link

from .rows import Rows, spread

# The drawing before each kind of row, its colour, and the colour of the row's text.
_SHAPES = {
    "turn": ("● ", "$primary", ""),
    "tip": ("▶ ", "$primary", "bold"),
    "fold": ("┊ ", "$dim", "$dim"),
    "event": ("◆ ", "$dim", "$dim"),
    "break": ("✖ ", "$error", "$error"),
    "branch": ("├─● ", "$dim", "$dim"),
    "lost": ("├─● ", "$error", "$error"),
}


class Chain(Rows[Link]):
    def __init__(self) -> None:
        super().__init__("Chain", _draw, id="chain")

    def show(self, state: DashboardState) -> None:
        links, at_end = state.overview.chain, self.cursor >= len(self.items) - 1
        if links != self.items:
            here = self.current
            same = (at for at, link in enumerate(links) if here and (link.kind, link.row) == (here.kind, here.row))
            self.fill(links, len(links) if at_end else next(same, len(links)))


def _draw(link: Link, width: int) -> Content:
    shape, colour, style = _SHAPES[link.kind]
    when = f"{words.clock_or_date(link.time, time.time()):>6}  " if width >= 44 else ""
    text = f"{link.note}, to: {link.text}" if link.note and link.text else link.note or link.text
    tag = Content.styled(link.tag, f"bold {colour}" if link.tag.isupper() else "$dim")
    return spread(Content.assemble((when, "$dim"), (shape, colour), (text, style)), tag, width)
