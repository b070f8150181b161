"""The reader shows a conversation as continuous text, on any branch. At a fork it shows two branches side by side."""

import re
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content

from tipwatch.core import words
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.client import folders
from tipwatch.core.model.branches import find_row
from tipwatch.core.model.session import IndexFingerprint
from tipwatch.core.reader.columns import NONE
from tipwatch.core.recovery.restore_plan import RestorePoint
from tipwatch.core.recovery.search import Query, search
from tipwatch.core.views.reading import Block, Passage, adjacent_turn, json_of, output_of, read_passage

from ..blocks import text_to_copy
from ..host import in_background
from ..keys import RESUME
from ..panes.conversation import ConversationText
from ..panes.footer import Footer
from .base import SessionPage
from .dialogs import InputDialog, TextDialog
from .pinning import PIN, toggle_pin
from .recover import RecoverScreen
from .resuming import resume

GO_TO = Binding("colon", "go_to", priority=True, tooltip="Go to a line number or a uuid")
RAW = Binding("J", "raw", tooltip="Show the entry as it is in the file, as raw JSON")
_FOLLOW_SECONDS = 0.5
_MAX_MATCHES = 2000
_EDGE_ROWS = 40  # With the cursor this far from the middle of its passage, the passage around the cursor is read.


class _ReadingPage(SessionPage):
    """The keys that work on whichever text has the focus."""

    BINDINGS = [
        Binding("enter", "open", "open", tooltip="Expand or fold the block, or open its subagent or its fork"),
        Binding("e", "expand", tooltip="Expand or fold the block, also if it started a subagent"),
        Binding("right_square_bracket,right", "turn(1)", "next turn", tooltip="Go to the next turn"),
        Binding("left_square_bracket,left", "turn(-1)", "previous", tooltip="Go to the previous turn"),
        Binding("g,home", "start", tooltip="Go to the start"),
        Binding("G,end", "end", tooltip="Go to the end, and follow the session while it is live"),
        Binding("y", "copy", "copy", tooltip="Copy the block's text"),
        PIN,
        RAW,
        Binding("r", "repair", "repair from here…", tooltip="Review a repair that continues from this turn"),
    ]
    fork = NONE  # The row after which the texts begin.

    def __init__(self, path: str, fingerprint: IndexFingerprint | None, texts: int) -> None:
        super().__init__(path, fingerprint)
        self.texts = [ConversationText() for _ in range(texts)]
        self._is_loading = False

    @property
    def text(self) -> ConversationText:
        return self.focused if isinstance(self.focused, ConversationText) else self.texts[0]

    def compose(self) -> ComposeResult:
        yield Container(*self.texts, classes="pair")
        yield Footer()

    async def load(self, text: ConversationText, find: Callable[[CheckedSession], int], tip: int = NONE) -> bool:
        """Read the passage around the row that `find` returns. Return False if there is no such row."""

        def read(checked: CheckedSession) -> Passage | None:
            row = find(checked)
            return read_passage(checked.analysis, row, tip, self.fork) if row != NONE else None

        self._is_loading = True
        passage = await self.ask(read)
        self._is_loading = False
        if passage:
            text.replace(passage)
        return passage is not None

    async def jump(self, text: ConversationText, find: Callable[[CheckedSession], int], tip: int = NONE) -> None:
        if await self.load(text, find, tip):
            text.jump_to(text.passage.row)

    @on(ConversationText.CursorMoved)
    async def _on_cursor_moved(self, event: ConversationText.CursorMoved) -> None:
        text, block, passage = event.text, event.text.current, event.text.passage
        if block is None:
            return
        text.border_subtitle = self.position_label(text, block)
        has_more = not (passage.has_end if block.row > passage.row else passage.has_start)
        is_at_edge = text.cursor in (0, len(passage.blocks) - 1) and block.row != passage.row
        if has_more and (is_at_edge or abs(block.row - passage.row) > _EDGE_ROWS) and not self._is_loading:
            await self.load(text, lambda _: block.row, passage.tip)

    def position_label(self, text: ConversationText, block: Block) -> str:
        turns = max(text.passage.turns, block.turn)
        return f"turn {block.turn:,} of {turns:,}" if block.turn else ""

    async def action_open(self) -> None:
        block = self.text.current
        if block and block.subagent:
            self.app.push_screen(ReaderScreen(block.subagent, 0))
        elif block and block.other_tip != NONE:
            self.app.push_screen(ForkScreen(self.path, (block.other_tip, self.text.passage.tip), self.fingerprint))
        else:
            await self.action_expand()

    async def action_expand(self) -> None:
        if block := self.text.current:
            self.text.set_expanded(block, None if block.key in self.text.outputs else await self.output_of(block))

    async def output_of(self, block: Block) -> str:
        return await self.ask(lambda checked: output_of(checked.session, block.result)) or ""

    async def action_turn(self, direction: int) -> None:
        if block := self.text.current:
            tip = self.text.passage.tip
            await self.jump(self.text, lambda checked: adjacent_turn(checked.session, block.row, tip, direction), tip)

    async def action_start(self) -> None:
        await self.jump(self.text, lambda _: max(self.fork, 0), self.text.passage.tip)

    async def action_end(self) -> None:
        tip = self.text.passage.tip
        if await self.load(self.text, lambda _: tip, tip):
            self.text.jump_to_end()

    async def action_copy(self) -> None:
        if block := self.text.current:
            self.host.copy(text_to_copy(block, await self.output_of(block)))

    async def action_pin(self) -> None:
        if block := self.text.current:
            await toggle_pin(self, block.row)

    async def action_raw(self) -> None:
        if block := self.text.current:
            await show_raw(self, block.result if block.result != NONE and block.key in self.text.outputs else block.row)

    async def action_repair(self) -> None:
        block, tip = self.text.current, self.text.passage.tip

        def end_of_turn(checked: CheckedSession) -> int:
            following = adjacent_turn(checked.session, block.row, tip, 1) if block else NONE
            return tip if following == NONE else checked.analysis.tree.up[following]

        if block and (end := await self.ask(end_of_turn)) is not None:
            self.app.push_screen(RecoverScreen(self.path, RestorePoint(end), self.fingerprint))


class ReaderScreen(_ReadingPage):
    BINDINGS = [
        Binding("slash", "find", "find", priority=True, tooltip="Find text, also in tool output and on other branches"),
        Binding("n", "match(1)", tooltip="Go to the next match"),
        Binding("N", "match(-1)", tooltip="Go to the previous match"),
        RESUME,
        GO_TO,
    ]
    KEYS = [*_ReadingPage.BINDINGS, *BINDINGS]

    def __init__(
        self, path: str, row: int | None = None, fingerprint: IndexFingerprint | None = None, *, line: int = 0
    ) -> None:
        """Open the conversation at an index row or a line number or, if neither is given, at its end."""
        super().__init__(path, fingerprint, texts=1)
        self._row = row
        self._line = line
        self._title = ""
        self._match_lines: list[int] = []
        self._match = 0
        self._rows_read = 0

    def on_mount(self) -> None:
        self.call_after_refresh(self._open)

    async def _open(self) -> None:
        def find(checked: CheckedSession) -> int:
            label = checked.health.label
            self._title = f"{'Subagent' if checked.session.is_subagent else label.project} · {label.title}"
            self._rows_read = len(checked.analysis.index)
            if self._line:
                return max(checked.analysis.index.row_at(self._line), 0)
            return checked.analysis.tree.tip if self._row is None else self._row

        await self.jump(self.text, find)
        if self._row is None and not self._line:
            self.text.jump_to_end()
        self._timer = self.set_interval(_FOLLOW_SECONDS, self._follow)

    async def _follow(self) -> None:
        """Show what has been added to the current branch, and keep its end in view if it was."""
        text, block = self.text, self.text.current
        if not (self.is_active and text.passage.is_current and text.passage.has_end) or self._is_loading:
            return
        latest = await self.ask(lambda checked: (len(checked.analysis.index), checked.analysis.tree.tip))
        if latest is None:
            self._timer.stop()
        elif latest[0] != self._rows_read:
            self._rows_read, tip = latest
            is_following = text.shows_the_end
            await self.load(text, lambda _: tip if is_following or not block else block.row, tip)
            if is_following:
                text.jump_to_end()

    def position_label(self, text: ConversationText, block: Block) -> str:
        branch = "" if text.passage.is_current else "A branch that the model cannot see · "
        text.border_title = Content(branch + self._title)
        matches = f"match {self._match + 1:,} of {len(self._match_lines):,} (n, N) · " if self._match_lines else ""
        return matches + super().position_label(text, block)

    def show_matches(self, terms: Sequence[str], lines: list[int]) -> None:
        """Highlight the words that the finder matched, and let `n` step through the lines that it found."""
        self.texts[0].highlight = re.compile("|".join(map(re.escape, terms)), re.IGNORECASE) if terms else None
        self._match_lines = lines

    async def action_find(self) -> None:
        await InputDialog("Find in this conversation").put(self, self._find)

    @work(exclusive=True)
    async def _find(self, wanted: str) -> None:
        def lines() -> list[int]:
            hits = search([Path(self.path)], Query(wanted), folders.ignore, saving=self.host.environment.saving)
            return [hit.line for hit in islice(hits, _MAX_MATCHES) if hit.path == Path(self.path)]

        self.text.highlight = re.compile(re.escape(wanted), re.IGNORECASE) if wanted else None
        self._match_lines = (await self.host.attempt(in_background(lines)) if wanted else None) or []
        if wanted and not self._match_lines:
            self.host.toast("Not found.")
        block = self.text.current
        here = await self.ask(lambda checked: checked.analysis.index.line[block.row]) if block else 0
        self._match = sum(line < (here or 0) for line in self._match_lines) - 1
        await self.action_match(1)

    async def action_match(self, direction: int) -> None:
        if not self._match_lines:
            return
        self._match = (self._match + direction) % len(self._match_lines)
        line = self._match_lines[self._match]
        await self.jump(self.text, lambda checked: checked.analysis.index.row_at(line))
        block = self.text.current
        if block and block.key not in self.text.outputs:
            self.text.set_expanded(block, await self.output_of(block))
            self.text.jump_to(self.text.passage.row)

    async def action_go_to(self) -> None:
        await go_to(self, lambda row: self.run_worker(self.jump(self.text, lambda _: row)))

    async def action_resume(self) -> None:
        await resume(self.host, self.path)


class ForkScreen(_ReadingPage):
    BINDINGS = [Binding("tab", "app.focus_next", "other side", tooltip="Go to the other branch")]

    def __init__(self, path: str, tips: tuple[int, int], fingerprint: IndexFingerprint | None = None) -> None:
        super().__init__(path, fingerprint, texts=2)
        self._tips = tips

    def on_mount(self) -> None:
        self.call_after_refresh(self._open)

    async def _open(self) -> None:
        def describe(checked: CheckedSession) -> tuple[int, list[tuple[int, str]]]:
            tree = checked.analysis.tree
            fork = tree.fork(*self._tips)
            names = {False: "The model cannot see this", True: "The model is on this branch"}
            sides = sorted((tree.leads_to(tip, tree.tip), tip) for tip in self._tips)
            return fork, [
                (tip, f"{names[seen]}: {words.count(tree.turns_after(fork, tip), 'turn')}") for seen, tip in sides
            ]

        if found := await self.ask(describe):
            self.fork, sides = found
            for text, (tip, title) in zip(self.texts, sides, strict=True):
                text.border_title = title
                await self.load(text, lambda _: max(self.fork, 0), tip)


async def go_to(page: SessionPage, show: Callable[[int], object]) -> None:
    async def find(reference: str) -> None:
        row = await page.ask(lambda checked: find_row(checked.session, reference))
        if row is not None:
            show(row)

    await InputDialog("Go to a line number or a uuid").put(page, lambda reference: page.run_worker(find(reference)))


async def show_raw(page: SessionPage, row: int) -> None:
    def read(checked: CheckedSession) -> tuple[str, str]:
        index = checked.analysis.index
        return f"Line {index.line[row]:,} · {words.one_line(index.uuid(row))}", json_of(checked.session, row)

    if found := await page.ask(read):
        page.app.push_screen(TextDialog(*found))
