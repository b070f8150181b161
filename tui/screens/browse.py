"""Any branch, turn by turn, down to the raw JSON of an entry."""

from collections.abc import Callable

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.analysis.analysis import Analysis
from tipwatch.core.model.branches import find_row
from tipwatch.core.model.session import Landmark
from tipwatch.core.model.turns import Turn
from tipwatch.core.reader.columns import NONE
from tipwatch.core.views.browsing import BranchView, Item, read_branch, read_turn

from ..panes.keys import Keys
from ..panes.rows import Rows
from .base import BACK, SessionPage
from .dialogs import Copyable, Question
from .repair import run_repair

_SPEAKERS = {"you": "$primary", "model": "", "error": "$error"}


class Browse(SessionPage):
    BINDINGS = [
        Binding("o", "other_branch"),
        Binding("colon", "go_to", priority=True),
        Binding("J", "raw"),
        Binding("y", "copy"),
        Binding("r", "repair"),
        Binding("right,l", "app.focus('entries')"),
        Binding("left,h", "app.focus('turns')"),
    ]
    branch: BranchView | None = None

    def __init__(self, path: str, row: int | None = None, landmark: Landmark | None = None, *, line: int = 0) -> None:
        """At a row or a line; with neither, at the tip."""
        super().__init__(path, landmark)
        self.row, self.line = row, line
        self.turns = Rows("Turns", draw_turn, id="turns")
        self.entries = Rows("This turn", _draw_item, id="entries")

    def compose(self) -> ComposeResult:
        yield Static(classes="heading")
        yield Container(self.turns, self.entries, classes="pair")
        yield Keys(
            ("⏎", "open"),
            ("o", "other branch"),
            (":", "go to"),
            ("J", "raw JSON"),
            ("y", "copy"),
            ("r", "repair from here"),
            ("?", "help"),
            BACK,
        )

    def on_mount(self) -> None:
        self._open(self.row)

    @work(exclusive=True, group="branch")
    async def _open(self, row: int | None) -> None:
        def question(analysis: Analysis) -> BranchView:
            default = analysis.index.row_at(self.line) if self.line else analysis.tree.tip
            return read_branch(analysis.session, default if row is None else row)

        if branch := await self.ask(question):
            self.branch = branch
            self.query_one(Static).update(
                Content.assemble((branch.name, "bold"), (f"  {words.count(len(branch.turns), 'turn')}", "$dim"))
            )
            self.turns.fill(branch.turns, branch.place)
            self._show_turn(branch.row)
            if self.line:
                self.entries.focus()

    @on(Rows.Moved, "#turns")
    def _turn_moved(self) -> None:
        self._show_turn()

    @work(exclusive=True, group="turn")
    async def _show_turn(self, row: int = NONE) -> None:
        turn = self.turns.current
        if turn and (items := await self.ask(lambda analysis: read_turn(analysis.session, turn, row))):
            self.entries.fill(items, next((at for at, item in enumerate(items) if item.row == row), 0))

    @on(Rows.Chosen)
    def _chosen(self, event: Rows.Chosen) -> None:
        if event.rows is self.turns:
            self.entries.focus()
        elif item := self.entries.current:
            self.app.push_screen(Copyable(f"Line {item.line:,} · {item.speaker}", item.text))

    def action_other_branch(self) -> None:
        if self.branch and self.branch.next_branch != NONE:
            self._open(self.branch.next_branch)
        else:
            self.tipwatch.toast("This session has one branch.")

    async def action_go_to(self) -> None:
        self.entries.focus()
        await go_to(self, self._open)

    def action_raw(self) -> None:
        if item := self.entries.current:
            show_raw(self, item)

    def action_copy(self) -> None:
        if item := self.entries.current:
            self.tipwatch.copy(item.text)

    def action_repair(self) -> None:
        if turn := self.turns.current:
            run_repair(self, turn.end)


async def go_to(page: SessionPage, show: Callable[[int], object]) -> None:
    async def find(place: str) -> None:
        if (row := await page.ask(lambda analysis: find_row(analysis.session, place))) is not None:
            show(row)

    await Question("Go to a line number or a uuid").put(page, lambda place: page.run_worker(find(place)))


def show_raw(page: SessionPage, item: Item) -> None:
    page.app.push_screen(Copyable(f"Line {item.line:,} · {item.uuid}", item.raw))


def draw_turn(turn: Turn, width: int) -> Content:
    when = f"{words.moment(turn.time):>12}  " if width >= 44 else ""
    return Content.assemble((when, "$dim"), words.one_line(turn.prompt.content().text, width))


def _draw_item(item: Item, width: int) -> Content:
    style = _SPEAKERS.get(item.speaker, "$dim")
    return Content.assemble((f"{item.line:>7,} {item.speaker:<8}", "$dim"), (words.one_line(item.text, width), style))
