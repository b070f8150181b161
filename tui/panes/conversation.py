"""Shows a passage of a conversation as continuous text, with a cursor. Only the blocks in view are laid out."""

import re
from collections.abc import Iterator

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from tipwatch.core.views.reading import Block, Passage

from ..blocks import render_block
from ..rendering import to_strips

Position = tuple[int, int]  # A block's index in the passage, and a line of that block.

_GUTTER = 2
_SCROLL_LINES = 3
_MATCH = Style(reverse=True, bold=True)


class ConversationText(Widget, can_focus=True):
    BINDINGS = [
        Binding("j,down", "step(1)", tooltip="Down"),
        Binding("k,up", "step(-1)", tooltip="Up"),
        Binding("space,pagedown,ctrl+d,ctrl+f", "page(1)", tooltip="A page down"),
        Binding("ctrl+u,pageup,ctrl+b", "page(-1)", tooltip="A page up"),
    ]

    class CursorMoved(Message):
        def __init__(self, text: "ConversationText") -> None:
            super().__init__()
            self.text = text

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.passage = Passage()
        self.cursor = 0
        self.outputs: dict[tuple[int, int], str] = {}  # The expanded blocks, each with its tool output if it has any.
        self.highlight: re.Pattern[str] | None = None
        self._top: Position = (0, 0)
        self._layouts: dict[tuple[int, int], list[Strip]] = {}
        self._layout_key = (0, True)
        self._visible: list[tuple[int, Strip]] = []
        self._is_end_in_view = False

    @property
    def current(self) -> Block | None:
        return self.passage.blocks[self.cursor] if self.passage.blocks else None

    @property
    def shows_the_end(self) -> bool:
        return self.passage.has_end and self._is_end_in_view

    def replace(self, passage: Passage) -> None:
        """Show another passage of the same branch, without moving the text or the cursor."""
        old = self.passage.blocks
        top, cursor = (old[self._top[0]].key, old[self.cursor].key) if old else (None, None)
        unchanged = set(old) & set(passage.blocks)
        self._layouts = {block.key: self._layouts[block.key] for block in unchanged if block.key in self._layouts}
        self.passage = passage
        positions = {block.key: at for at, block in enumerate(passage.blocks)}
        self.cursor = positions.get(cursor, 0) if cursor else 0
        self._top = (positions[top], self._top[1]) if top in positions else (self.cursor, 0)
        self._redraw()

    def jump_to(self, row: int) -> None:
        """Put the cursor on the block of an index row, or on the nearest one, and show it at the top."""
        blocks = self.passage.blocks
        if not blocks:
            return
        exact = (at for at, block in enumerate(blocks) if row in (block.row, block.result))
        self.cursor = next(exact, next((at for at, block in enumerate(blocks) if block.row > row), len(blocks) - 1))
        lines = self._lines(self.cursor)
        match = next((y for y, line in enumerate(lines) if self.highlight and self.highlight.search(line.text)), 0)
        self._top = min((self.cursor, max(match - _SCROLL_LINES, 0)), self._last_top())
        self._redraw()

    def jump_to_end(self) -> None:
        self.cursor = max(len(self.passage.blocks) - 1, 0)
        self._top = self._last_top()
        self._redraw()

    def set_expanded(self, block: Block, output: str | None) -> None:
        """Expand a block with its tool output, or fold it if `output` is None."""
        self._layouts.pop(block.key, None)
        self.outputs.pop(block.key, None)
        if output is not None:
            self.outputs[block.key] = output
        self._top = min(self._top, (self.cursor, 0))
        self._redraw()

    def action_step(self, direction: int) -> None:
        """Move to the next block, but first scroll through the part of this one that is out of view."""
        shown = sum(at == self.cursor for at, _ in self._visible)
        is_cut_above = self._top[0] == self.cursor and self._top[1] > 0
        is_cut_below = shown + self._top[1] * is_cut_above < len(self._lines(self.cursor))
        if is_cut_below if direction > 0 else is_cut_above:
            self._top = min(self._offset(self._top, direction * _SCROLL_LINES), self._last_top())
        elif 0 <= self.cursor + direction < len(self.passage.blocks):
            self.cursor += direction
            if self.cursor < self._top[0]:
                self._top = (self.cursor, max(len(self._lines(self.cursor)) - _SCROLL_LINES, 0))
            else:
                last_line = min(len(self._lines(self.cursor)) - 1, self.size.height // 3)
                self._top = max(self._top, self._offset((self.cursor, last_line), 1 - self.size.height))
        self._redraw()

    def action_page(self, direction: int) -> None:
        self._scroll(direction * max(self.size.height - 2, 1))

    def on_mouse_scroll_down(self) -> None:
        self._scroll(_SCROLL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self._scroll(-_SCROLL_LINES)

    async def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y < len(self._visible):
            self.cursor = self._visible[offset.y][0]
            self._redraw()
            if self._visible[offset.y][1].text.startswith(("▸", "▾", "├")):
                await self.run_action("screen.open")

    def on_resize(self) -> None:
        was_at_end = self._is_end_in_view
        self._redraw()
        self._top = self._last_top() if was_at_end else min(self._top, self._last_top())
        self._redraw()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._redraw())

    def render_line(self, y: int) -> Strip:
        if y >= len(self._visible):
            return Strip.blank(self.size.width, self.rich_style)
        at, line = self._visible[y]
        is_at_cursor = at == self.cursor and self.has_focus and bool(line.text.strip())
        gutter = Segment("▌ " if is_at_cursor else " " * _GUTTER, Style(color=self.app.current_theme.primary))
        return (
            Strip([gutter, *self._highlighted(line)]).adjust_cell_length(self.size.width).apply_style(self.rich_style)
        )

    def _highlighted(self, line: Strip) -> Iterator[Segment]:
        matches = self.highlight.finditer(line.text) if self.highlight else ()
        cuts = [cell_len(line.text[:end]) for match in matches for end in match.span()]
        for position, part in enumerate(line.divide([*cuts, line.cell_length]) if cuts else [line]):
            yield from Segment.apply_style(part, post_style=_MATCH) if position % 2 else part

    def _scroll(self, lines: int) -> None:
        self._top = min(self._offset(self._top, lines), max(self._last_top(), self._top))
        self.cursor = min(max(self.cursor, self._top[0]), self._offset(self._top, self.size.height - 1)[0])
        self._redraw()

    def _redraw(self) -> None:
        if (key := (self.size.width, self.app.current_theme.dark)) != self._layout_key:
            self._layout_key, self._layouts = key, {}
        first, skipped = self._top
        self._visible = []
        for at in range(first, len(self.passage.blocks)):
            lines = self._lines(at)
            self._visible += ((at, line) for line in (lines[min(skipped, len(lines) - 1) :] if at == first else lines))
            if len(self._visible) >= self.size.height:
                break
        last = self._visible[-1][0] if self._visible else None
        self._is_end_in_view = last == len(self.passage.blocks) - 1 and len(self._visible) <= self.size.height
        del self._visible[self.size.height :]
        self.refresh()
        self.post_message(self.CursorMoved(self))

    def _lines(self, at: int) -> list[Strip]:
        if not self.passage.blocks:
            return []
        block = self.passage.blocks[at]
        if block.key not in self._layouts:
            output = self.outputs.get(block.key)
            renderable = render_block(block, is_expanded=output is not None, output=output or "")
            strips = to_strips(renderable, self.size.width - _GUTTER, is_dark=self.app.current_theme.dark)
            self._layouts[block.key] = strips or [Strip([])]
        return self._layouts[block.key]

    def _offset(self, position: Position, lines: int) -> Position:
        """Return the position that is some lines after another, or before it, within the passage."""
        at, line = position[0], position[1] + lines
        while line < 0 and at > 0:
            at -= 1
            line += len(self._lines(at))
        while at < len(self.passage.blocks) - 1 and line >= len(self._lines(at)):
            line -= len(self._lines(at))
            at += 1
        return at, max(line, 0)

    def _last_top(self) -> Position:
        """Return the position from which the passage's last line is at the bottom of the view."""
        last = max(len(self.passage.blocks) - 1, 0)
        return self._offset((last, len(self._lines(last))), -self.size.height)
