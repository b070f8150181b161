"""The chain pane lists a conversation's turns and branches, with each turn's outcome and what it added and touched."""

import time

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.check.health import Health
from tipwatch.core.views.chain import ChainRow

from .rows import Rows, column_labels, spread

# For each kind of row: its prefix, and the style of the prefix and the text.
_SHAPES = {
    "turn": ("│ ", ""),
    "tip": ("└ ", "bold"),
    "reply": ("  → ", "$dim"),
    "fold": ("┊ ", "$dim"),
    "event": ("┊ ", "$dim"),
    "break": ("✖ ", "$error"),
    "branch": ("├── ", "$dim"),
    "lost": ("├── ", "$error"),
}
_MIN_WIDTH_FOR_TIMES = 44
_MIN_WIDTH_FOR_OUTCOMES = 70
_MIN_WIDTH_FOR_WORK = 130
_TIME, _TOKENS, _WORK = 7, 12, 22  # column widths


class Chain(Rows[ChainRow]):
    def __init__(self) -> None:
        super().__init__("Chain", self._draw, id="chain")
        self._title = "Chain"
        self._links: tuple[ChainRow, ...] = ()
        self._health: Health | None = None

    def show(self, links: tuple[ChainRow, ...], health: Health | None) -> None:
        self._health = health
        self._title = f"Chain of turns{_condition(links, health)}"
        self._links = links
        has_spare_lines = 0 < 2 * len(links) <= self.size.height
        self._label_columns(with_replies=not has_spare_lines)
        if has_spare_lines:
            links = tuple(each for link in links for each in _with_reply_below(link))
        if links == self.items:
            return
        selected = self.current
        keys = [(link.kind, link.row) for link in links]
        cursor = len(links)  # A cursor on the last row follows new turns.
        if selected and self.cursor < len(self.items) - 1 and (selected.kind, selected.row) in keys:
            cursor = keys.index((selected.kind, selected.row))
        self.fill(links, cursor)

    def on_resize(self) -> None:
        self.show(self._links, self._health)

    def _label_columns(self, *, with_replies: bool) -> None:
        width = self.size.width
        labels = [(0, self._title)]
        if width >= _MIN_WIDTH_FOR_OUTCOMES:
            prompt, figures = _columns(width)
            labels += [(_TIME + prompt + 3, "reply" * with_replies), (width - figures - 1, "tokens added")]
            labels += [(width - figures + _TOKENS + 1, "work done")] * (width >= _MIN_WIDTH_FOR_WORK)
        self.border_title = column_labels(labels)
        hidden = len(self._links) - self.size.height
        self.border_subtitle = f"{hidden:,} more above" if hidden > 0 and not self.has_focus else ""

    def _draw(self, link: ChainRow, width: int) -> Content:
        shape, style = _SHAPES[link.kind]
        if link.is_compaction:
            shape = "◆ "
        when = f"{words.time_or_date(link.time, time.time()):>6} " if width >= _MIN_WIDTH_FOR_TIMES else ""
        start = Content.styled(when, "$primary" if link.is_unseen else "$dim")
        line = Content.assemble(
            (shape, style if style == "$error" else "$dim"), (_row_text(link), style if link.is_typed else "$dim")
        )
        if link.kind not in ("turn", "tip"):
            return spread(start + line, Content.styled(link.tag, style), width)
        if width < _MIN_WIDTH_FOR_OUTCOMES:
            return start + line
        prompt, figures = _columns(width)
        if link.outcome:
            line = line.truncate(prompt, ellipsis=True, pad=True) + Content.styled(f" → {link.outcome}", "$dim")
        added = f"+{words.tokens(link.cost.tokens)}" if link.cost.tokens else ""
        work = ", ".join(link.cost.touched[:2]) if width >= _MIN_WIDTH_FOR_WORK else ""
        right = Content.styled(f"{added:>{_TOKENS}} {work}".ljust(figures)[:figures], "$dim")
        return spread(start + line, right, width)


def _with_reply_below(link: ChainRow) -> tuple[ChainRow, ...]:
    if not link.outcome:
        return (link,)
    return link._replace(outcome=""), ChainRow("reply", link.row, link.line, text=link.outcome)


def _columns(width: int) -> tuple[int, int]:
    """Return the width of the prompts, and of the figures at the right."""
    figures = _TOKENS + _WORK if width >= _MIN_WIDTH_FOR_WORK else _TOKENS
    return (width - _TIME - figures) * 9 // 20, figures


def _condition(links: tuple[ChainRow, ...], health: Health | None) -> str:
    if not links or health is None or not health.is_fully_checked:
        return ""
    kinds = {link.kind for link in links}
    if "lost" in kinds:
        return ": turns were lost"
    if "break" in kinds:
        return ": broken"
    # Under any other alert that a repair fixes, "intact" would read as a reassurance.
    return "" if any(found.needs_attention and found.is_repairable for found in health.findings) else ": intact"


def _row_text(link: ChainRow) -> str:
    if link.kind in ("branch", "lost") and link.text:
        return f"{link.note}, ending with: {link.text}"
    return f"{link.note}: {link.text}" if link.note and link.text else link.text or link.note
