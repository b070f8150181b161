"""The conversation's turns, each with what it cost and touched, and the branches beside them."""

import time

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.views.chain import ChainRow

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
# The width of the pane from which each is shown.
_WITH_TIMES, _WITH_ONE_THING_TOUCHED, _WITH_ALL_TOUCHED = 44, 60, 104


class Chain(Rows[ChainRow]):
    def __init__(self) -> None:
        super().__init__("Chain", self._draw, id="chain")

    def show(self, links: tuple[ChainRow, ...]) -> None:
        if links == self.items:
            return
        here = self.current
        keys = [(link.kind, link.row) for link in links]
        stays = here is not None and self.cursor < len(self.items) - 1 and (here.kind, here.row) in keys
        self.fill(links, keys.index((here.kind, here.row)) if here and stays else len(links))

    def _draw(self, link: ChainRow, width: int) -> Content:
        shape, colour, style = _SHAPES[link.kind]
        if link.kind == "event" and link.text:
            shape, colour, style = "╰ ", "$primary", ""
        when = f"{words.time_or_date(link.time, time.time()):>6}  " if width >= _WITH_TIMES else ""
        text = Content.styled(_words_of(link), style if link.is_typed else "$dim")
        left = Content.assemble((when, "$dim"), (shape, colour), text)
        if link.kind in ("turn", "tip"):
            return spread(left, self._cost(link, width), width)
        if link.is_compaction and width >= _WITH_ONE_THING_TOUCHED:
            return spread(left, Content.styled("⏎ see what", "$dim"), width)
        return spread(left, Content.styled(link.tag, f"bold {colour}" if link.tag.isupper() else "$dim"), width)

    def _cost(self, link: ChainRow, width: int) -> Content:
        tokens = f"{f'+{words.tokens(link.cost.tokens)}' if link.cost.tokens else '':>5}"
        if width < _WITH_ONE_THING_TOUCHED:
            return Content.styled(tokens, "$dim")
        widest = max(len(_touched(each, width)) for each in self.items)
        return Content.styled(f"{tokens}  {_touched(link, width):<{widest}}" if widest else tokens, "$dim")


def _touched(link: ChainRow, width: int) -> str:
    return ", ".join(link.cost.touched[: 3 if width >= _WITH_ALL_TOUCHED else 1])


def _words_of(link: ChainRow) -> str:
    if link.kind in ("branch", "lost") and link.text:
        return f"{link.note}, to: {link.text}"
    return link.text or link.note
