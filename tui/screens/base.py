"""What screens share: the way to the application, and the way back."""

import asyncio
import threading
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import Future
from typing import TYPE_CHECKING, Generic, TypeVar, cast

from rich.table import Column, Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from tipwatch.core.analysis.analysis import Analysis
from tipwatch.core.check.health import Health
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.session import Landmark

if TYPE_CHECKING:
    from ..app import Tipwatch

Result = TypeVar("Result")
BACK = ("esc", "back")


class Page(Screen[None]):
    BINDINGS = [Binding("escape,q", "back"), Binding("question_mark", "help")]

    @property
    def tipwatch(self) -> "Tipwatch":
        return cast("Tipwatch", self.app)

    async def attempt(self, work: Awaitable[Result]) -> Result | None:
        """The result or, with the cause on screen, None."""
        app = self.tipwatch
        try:
            return await work
        except TipwatchError as error:
            app.clear_notifications()
            app.toast(str(error), bad=True)
            return None

    def action_back(self) -> None:
        self.dismiss()

    def action_help(self) -> None:
        from .help import Help

        self.app.push_screen(Help())


class SessionPage(Page):
    """A page about one session. Its rows mean nothing once the file is rewritten, so each question checks that."""

    def __init__(self, path: str, landmark: Landmark | None = None) -> None:
        super().__init__()
        self.path, self.landmark = path, landmark

    async def ask(self, question: Callable[[Analysis], Result]) -> Result | None:
        return await self.attempt(self.tipwatch.ask(self.path, self._checked(lambda _, analysis: question(analysis))))

    async def run_in_thread(self, work: Callable[[Health, Analysis], Result]) -> Result | None:
        return await self.attempt(self.tipwatch.run_in_thread(self.path, self._checked(work)))

    def _checked(self, work: Callable[[Health, Analysis], Result]) -> Callable[[Health, Analysis], Result]:
        def checked(health: Health, analysis: Analysis) -> Result:
            if not health.lines or (self.landmark and analysis.session.landmark(self.landmark[0]) != self.landmark):
                raise TipwatchError("The transcript has been rewritten since this was opened. Press Esc to go back.")
            self.landmark = health.landmark
            return work(health, analysis)

        return checked


class Scroller(VerticalScroll):
    BINDINGS = [
        Binding("j", "scroll_down"),
        Binding("k", "scroll_up"),
        Binding("g", "scroll_home"),
        Binding("G", "scroll_end"),
        Binding("space,ctrl+d", "page_down"),
        Binding("ctrl+u", "page_up"),
    ]


class Dialog(ModalScreen[Result | None], Generic[Result]):
    """A box over the screen. Subclasses give its `heading`, `hint` and `content`."""

    BINDINGS = [Binding("escape,q", "close")]
    heading, hint = "", "esc close"

    @property
    def tipwatch(self) -> "Tipwatch":
        return cast("Tipwatch", self.app)

    def content(self) -> Iterable[Widget]:
        return ()

    def compose(self) -> ComposeResult:
        box = Scroller(*self.content(), id="box")
        box.border_title, box.border_subtitle = Content(self.heading), Content(self.hint)
        yield box

    def action_close(self) -> None:
        self.dismiss(None)


async def in_background(work: Callable[[], Result]) -> Result:
    """Like `asyncio.to_thread`, but quitting does not wait for it."""
    future: Future[Result] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def grid(rows: Iterable[Sequence[str]], header: Sequence[str] = (), first: str = "dim") -> Table:
    """Aligned columns of plain text."""
    table = Table.grid(Column(no_wrap=True), padding=(0, 2))
    if header:
        table.add_row(*(Text(cell, "dim") for cell in header))
    for head, *rest in rows:
        table.add_row(Text(head, first), *map(Text, rest))
    return table
