"""The chain pane lists a conversation's turns and branches, with each turn's token cost and what it touched."""

import time

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.views.chain import ChainRow

from .rows import Rows, spread

# For each kind of row: its prefix, the prefix's colour and the text's style.
_SHAPES = {
    "turn": ("● ", "$primary", ""),
    "tip": ("▶ ", "$primary", "bold"),
    "fold": ("┊ ", "$dim", "$dim"),
    "event": ("◆ ", "$dim", "$dim"),
    "break": ("✖ ", "$error", "$error"),
    "branch": ("├─● ", "$dim", "$dim"),
    "lost": ("├─● ", "$error", "$error"),
}
_MIN_WIDTH_FOR_TIMES = 44
_MIN_WIDTH_FOR_DETAIL = 60
_MIN_WIDTH_FOR_FULL_DETAIL = 104


class Chain(Rows[ChainRow]):
    def __init__(self) -> None:
        super().__init__("Chain", self._draw, id="chain")

    def show(self, links: tuple[ChainRow, ...]) -> None:
        if links == self.items:
            return
        selected = self.current
        keys = [(link.kind, link.row) for link in links]
        cursor = len(links)  # A cursor on the last row follows new turns.
        if selected and self.cursor < len(self.items) - 1 and (selected.kind, selected.row) in keys:
            cursor = keys.index((selected.kind, selected.row))
        self.fill(links, cursor)

    def _draw(self, link: ChainRow, width: int) -> Content:
        shape, colour, style = _SHAPES[link.kind]
        if link.kind == "event" and link.text:
            shape, colour, style = "╰ ", "$primary", ""
        when = f"{words.time_or_date(link.time, time.time()):>6}  " if width >= _MIN_WIDTH_FOR_TIMES else ""
        text = Content.styled(_row_text(link), style if link.is_typed else "$dim")
        left = Content.assemble((when, "$dim"), (shape, colour), text)
        if link.kind in ("turn", "tip"):
            return spread(left, self._cost(link, width), width)
        if link.is_compaction and width >= _MIN_WIDTH_FOR_DETAIL:
            return spread(left, Content.styled("⏎ details", "$dim"), width)
        return spread(left, Content.styled(link.tag, f"bold {colour}" if link.tag.isupper() else "$dim"), width)

    def _cost(self, link: ChainRow, width: int) -> Content:
        added = f"+{words.tokens(link.cost.tokens)}" if link.cost.tokens else ""
        tokens = f"{added:>5}"
        if width < _MIN_WIDTH_FOR_DETAIL:
            return Content.styled(tokens, "$dim")
        widest = max(len(_touched(each, width)) for each in self.items)
        return Content.styled(f"{tokens}  {_touched(link, width):<{widest}}" if widest else tokens, "$dim")


def _touched(link: ChainRow, width: int) -> str:
    return ", ".join(link.cost.touched[: 3 if width >= _MIN_WIDTH_FOR_FULL_DETAIL else 1])


def _row_text(link: ChainRow) -> str:
    if link.kind in ("branch", "lost") and link.text:
        return f"{link.note}, to: {link.text}"
    return link.text or link.note
