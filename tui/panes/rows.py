"""Provides a list widget with a cursor. It renders only the visible rows, so a long list is no slower to draw."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.visual import Visual

Item = TypeVar("Item")


def spread(left: Content, right: Content, width: int) -> Content:
    """Return a line with `right` aligned to its right edge. `left` is truncated if both do not fit."""
    if right:
        right = Content(" ") + right
    return left.truncate(max(width - right.cell_length, 0), ellipsis=True, pad=True) + right


def column_labels(labels: Iterable[tuple[int, str]]) -> Content:
    """Return a border title that has each label above a column of the pane. A label with no room is omitted."""
    title = Content()
    for column, text in labels:
        gap = column - title.cell_length - 1  # A title starts one cell to the right of the pane's content.
        if not title:
            title = Content(text)
        elif text and gap > 0:
            title += Content.assemble((f" {'─' * (gap - 2)} " if gap > 2 else " " * gap, "$frame not bold"), text)
    return title


def gauge(share: float, width: int, style: str) -> Content:
    """Return a horizontal gauge, drawn as a thin line so that gauges on adjacent rows do not touch."""
    cells, half = divmod(round(min(max(share, 0.0), 1.0) * width * 2), 2)
    return Content.assemble(("━" * cells + "╸" * half, style), ("━" * (width - cells - half), "$track"))


class Rows(ScrollView, Generic[Item], can_focus=True):
    BINDINGS = [
        Binding("enter", "choose", "open", tooltip="Open the row, as a click does"),
        Binding("j,down", "move(1)", tooltip="Down"),
        Binding("k,up", "move(-1)", tooltip="Up"),
        Binding("space,pagedown,ctrl+d,ctrl+f", "page(1)", tooltip="A page down"),
        Binding("ctrl+u,pageup,ctrl+b", "page(-1)", tooltip="A page up"),
        Binding("g,home", "move(-1000000000)", tooltip="The first row"),
        Binding("G,end", "move(1000000000)", tooltip="The last row"),
    ]

    always_shows_cursor = False

    class RowMessage(Message):
        def __init__(self, rows: "Rows[Any]") -> None:
            super().__init__()
            self.rows = rows
            self.item = rows.items[rows.cursor]

        @property
        def control(self) -> "Rows[Any]":
            return self.rows

    class Moved(RowMessage, namespace="rows"):
        pass

    class Chosen(RowMessage, namespace="rows"):
        pass

    def __init__(
        self, title: str, draw: Callable[[Item, int], Content], empty: str = "", id: str | None = None
    ) -> None:
        super().__init__(id=id, classes="pane")
        self.border_title = Content(title)
        self.draw = draw
        self.empty = empty
        self.items: Sequence[Item] = ()
        self.cursor = 0

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    @property
    def in_view(self) -> Sequence[Item]:
        return self.items[self.scroll_offset.y : self.scroll_offset.y + self.size.height]

    def fill(self, items: Sequence[Item], cursor: int | None = None) -> None:
        self.items = items
        self.virtual_size = Size(0, len(items))
        self.cursor = max(0, min(self.cursor if cursor is None else cursor, len(items) - 1))
        if cursor is not None:
            self.call_after_refresh(self._reveal_cursor)
        self.refresh()

    def render_line(self, y: int) -> Strip:
        at = y + self.scroll_offset.y
        width = self.scrollable_content_region.width
        if at < len(self.items):
            line = self.draw(self.items[at], width)
        else:
            line = Content.styled(self.empty if at == 0 else "", "$dim")
        line = line.truncate(width, ellipsis=True, pad=True)
        if at == self.cursor and self.items and (self.has_focus or self.always_shows_cursor):
            line = line.stylize_before("reverse" if self.app.no_color else "on $cursor-row")
        strips = Visual.to_strips(self, line, width, 1, self.visual_style, apply_selection=False, pad=True)
        return strips[0] if strips else Strip.blank(width)

    def action_move(self, by: int) -> None:
        """Move the cursor. It skips an item that is a string, which is a heading."""
        target = self.cursor + by
        selectable = (at for at, item in enumerate(self.items) if not isinstance(item, str))
        ahead = [at for at in selectable if (at - self.cursor) * by > 0] or [self.cursor]
        self.cursor = min(ahead, key=lambda at: abs(at - target))
        self._reveal_cursor()
        self.refresh()
        if self.items:
            self.post_message(self.Moved(self))

    def action_page(self, direction: int) -> None:
        self.action_move(direction * max(1, self.scrollable_content_region.height - 1))

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if not offset:
            return
        at = offset.y + self.scroll_offset.y
        if at < len(self.items):
            self.action_move(at - self.cursor)
            if self.cursor == at:  # A subclass may refuse to move the cursor onto a heading.
                self.action_choose()

    def on_focus(self) -> None:
        self.refresh()

    def on_blur(self) -> None:
        self.refresh()

    def on_resize(self) -> None:
        self._reveal_cursor()

    def _reveal_cursor(self) -> None:
        self.scroll_to_region(
            Region(0, self.cursor - (self.cursor == 1), 1, 1 + (self.cursor == 1)),
            animate=False,
            immediate=True,
            force=True,
        )
