"""The ledger screen lists a session's tasks, each with its evidence."""

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.handoff.document import write_handoff
from tipwatch.core.handoff.tasks import Task, build_ledger

from ..panes.footer import Footer
from ..panes.rows import Rows
from .base import Scroller, SessionPage
from .dialogs import TextDialog
from .reader import ReaderScreen

_STATE_STYLES = {
    "marked done": "$success",
    "in progress": "$primary",
    "pending": "$dim",
    "blocked": "$error",
    "needs review": "$warning",
}
_EVIDENCE_STYLES = {"passed": "$success", "failed": "$error", "gone": "$error"}


class LedgerScreen(SessionPage):
    BINDINGS = [Binding("h", "handoff", "handoff", tooltip="Write a summary from which a new session can continue")]

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.tasks = Rows("Tasks and work", _draw, "Checking…")
        self.evidence = Static()

    def compose(self) -> ComposeResult:
        evidence_pane = Scroller(self.evidence, classes="pane")
        evidence_pane.border_title = "Evidence"
        yield Container(self.tasks, evidence_pane, classes="pair")
        yield Footer()

    @work
    async def on_mount(self) -> None:
        found = self.run_in_thread(lambda checked: build_ledger(checked.analysis.family, checked.health.best_tip))
        tasks = await found or []
        self.tasks.empty = "No task is recorded, and no turn produced a file, a commit or a check."
        self.tasks.fill(tasks, len(tasks))
        self._describe()

    @on(Rows.Moved)
    def _describe(self) -> None:
        if task := self.tasks.current:
            notes = [task.note, "It is on another branch." if task.elsewhere else ""]
            lines = [
                Content.styled(words.one_line(task.title, 600), "bold"),
                *(Content(words.one_line(note, 600)) for note in notes if note),
                Content(),
            ]
            lines += [
                Content.assemble(
                    (f"{item.kind:<8}", "$dim"),
                    words.one_line(item.what),
                    (f"  {item.state}", _EVIDENCE_STYLES.get(item.state, "$dim")),
                )
                for item in task.evidence
            ]
            self.evidence.update(Content("\n").join(lines))

    @on(Rows.Chosen)
    def _read(self, event: Rows.Chosen) -> None:
        self.app.push_screen(ReaderScreen(self.path, event.item.row, self.fingerprint))

    @work(exclusive=True, group="handoff")
    async def action_handoff(self) -> None:
        if page := await self.run_in_thread(write_handoff):
            self.app.push_screen(TextDialog("Handoff: paste it into a new session", page))


def _draw(task: Task, width: int) -> Content:
    state = "marked done" if task.state == "done" else task.state
    return Content.assemble(
        (f"{state:<14}", _STATE_STYLES.get(state, "$dim")),
        (words.one_line(task.title, width), "$dim" if task.elsewhere else ""),
    )
