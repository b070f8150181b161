"""The browse screen shows any branch turn by turn, down to the raw JSON of a transcript entry."""

from collections.abc import Callable

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.model.branches import find_row
from tipwatch.core.model.session import IndexFingerprint
from tipwatch.core.reader.columns import NONE
from tipwatch.core.recovery.restore_plan import RestorePoint
from tipwatch.core.views.browsing import BranchView, EntryRow, item_at, json_of, read_branch, read_turn, text_of

from ..panes.footer import Footer
from ..panes.rows import Rows
from .base import SessionPage
from .dialogs import InputDialog, TextDialog
from .pinning import PIN, toggle_pin
from .previews import Previews
from .recover import RecoverScreen

GO_TO = Binding("colon", "go_to", "go to", priority=True, tooltip="Go to a line number or a uuid")
RAW = Binding("J", "raw", "raw JSON", tooltip="Show the entry as it is in the file")
_SPEAKER_STYLES = {"you": "$primary", "model": "", "error": "$error"}


class BrowseScreen(SessionPage):
    BINDINGS = [
        Binding("o", "other_branch", "other branch", tooltip="Show another branch"),
        GO_TO,
        RAW,
        Binding("y", "copy", "copy", tooltip="Copy the entry's text"),
        PIN,
        Binding("r", "repair", "repair from here", tooltip="Continue from this turn, in a copy or in place"),
        Binding("right,l", "app.focus('entries')", tooltip="Go to the entries of the turn"),
        Binding("left,h", "app.focus('turns')", tooltip="Go back to the turns"),
    ]
    branch: BranchView | None = None

    def __init__(
        self, path: str, row: int | None = None, fingerprint: IndexFingerprint | None = None, *, line: int = 0
    ) -> None:
        """Open the conversation at an index row or a line number or, if neither is given, at the tip."""
        super().__init__(path, fingerprint)
        self.row = row
        self.line = line
        self.entry_texts = Previews(self, lambda session, row: words.one_line(text_of(session, row)))
        self.turns = Rows("Turns", Previews(self).draw_turn, id="turns")
        self.entries = Rows("This turn", self._draw_entry, id="entries")

    def compose(self) -> ComposeResult:
        yield Static(classes="heading")
        yield Container(self.turns, self.entries, classes="pair")
        yield Footer()

    def on_mount(self) -> None:
        self._open(self.row)

    @work(exclusive=True, group="branch")
    async def _open(self, row: int | None) -> None:
        def query(checked: CheckedSession) -> BranchView:
            default = checked.analysis.index.row_at(self.line) if self.line else checked.analysis.tree.tip
            return read_branch(checked.session, default if row is None else row)

        if branch := await self.ask(query):
            self.branch = branch
            turns = words.count(len(branch.turns), "turn")
            self.query_one(Static).update(Content.assemble((branch.name, "bold"), (f"  {turns}", "$dim")))
            self.turns.fill(branch.turns, branch.position)
            self._show_turn(branch.row)
            if self.line:
                self.entries.focus()

    @on(Rows.Moved, "#turns")
    def _turn_moved(self) -> None:
        self._show_turn()

    @work(exclusive=True, group="turn")
    async def _show_turn(self, row: int = NONE) -> None:
        turn = self.turns.current
        if turn and (items := await self.ask(lambda checked: read_turn(checked.session, turn, row))):
            self.entries.fill(items, next((position for position, item in enumerate(items) if item.row == row), 0))

    @on(Rows.Chosen)
    async def _chosen(self, event: Rows.Chosen) -> None:
        if event.rows is self.turns:
            self.entries.focus()
        elif text := await self._text_of(event.item):
            self.app.push_screen(TextDialog(f"Line {event.item.line:,} · {event.item.speaker}", text))

    def action_other_branch(self) -> None:
        if self.branch and self.branch.next_branch != NONE:
            self._open(self.branch.next_branch)
        else:
            self.host.toast("This session has one branch.")

    async def action_go_to(self) -> None:
        self.entries.focus()
        await go_to(self, self._open)

    async def action_raw(self) -> None:
        if item := self.entries.current:
            await show_raw(self, item.row)

    async def action_copy(self) -> None:
        if (item := self.entries.current) and (text := await self._text_of(item)):
            self.host.copy(text)

    async def action_pin(self) -> None:
        """Pin or unpin the entry under the cursor or, if the list of entries is not focused, the turn's prompt."""
        if (turn := self.turns.current) and (item := self.entries.current):
            await toggle_pin(self, item.row if self.entries.has_focus else turn.opener)

    def action_repair(self) -> None:
        if turn := self.turns.current:
            self.app.push_screen(RecoverScreen(self.path, RestorePoint(turn.end), self.fingerprint))

    async def _text_of(self, item: EntryRow) -> str | None:
        return await self.ask(lambda checked: text_of(checked.session, item.row))

    def _draw_entry(self, item: EntryRow, width: int) -> Content:
        style = _SPEAKER_STYLES.get(item.speaker, "$dim")
        return Content.assemble((f"{item.line:>7,} {item.speaker:<8}", "$dim"), (self.entry_texts.of(item.row), style))


async def go_to(page: SessionPage, show: Callable[[int], object]) -> None:
    async def find(reference: str) -> None:
        row = await page.ask(lambda checked: find_row(checked.session, reference))
        if row is not None:
            show(row)

    await InputDialog("Go to a line number or a uuid").put(page, lambda reference: page.run_worker(find(reference)))


async def show_raw(page: SessionPage, row: int) -> None:
    found = await page.ask(lambda checked: (item_at(checked.session, row), json_of(checked.session, row)))
    if found:
        item, record = found
        page.app.push_screen(TextDialog(f"Line {item.line:,} · {item.uuid}", record))
