"""Defines the base classes for screens and dialogs, which provide access to the application and a key to go back."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar, cast

from rich.table import Column, Table
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen, Screen
from textual.widget import Widget

from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.session import IndexFingerprint
from tipwatch.core.monitor.state import DashboardState

from ..host import Host
from ..keys import BACK, HELP, SCROLLING, hint_for

Result = TypeVar("Result")
NARROW_WIDTH = 80  # On a narrower screen, panes are stacked.


class Page(Screen[None]):
    BINDINGS = [BACK, HELP]

    @property
    def host(self) -> Host:
        return cast(Host, self.app)

    def show(self, state: DashboardState) -> None:
        """Receive each new monitor state. Pages that update live override this."""

    def action_back(self) -> None:
        self.dismiss()


class SessionPage(Page):
    """Shows one session. Each query checks that the transcript was not rewritten, which would invalidate index rows."""

    def __init__(self, path: str, fingerprint: IndexFingerprint | None = None) -> None:
        super().__init__()
        self.path = path
        self.fingerprint = fingerprint

    async def ask(self, question: Callable[[CheckedSession], Result]) -> Result | None:
        return await self.host.attempt(self.host.ask(self.path, self._with_rewrite_check(question)))

    async def run_in_thread(self, work: Callable[[CheckedSession], Result]) -> Result | None:
        return await self.host.attempt(self.host.run_in_thread(self.path, self._with_rewrite_check(work)))

    def _with_rewrite_check(self, work: Callable[[CheckedSession], Result]) -> Callable[[CheckedSession], Result]:
        def guarded(checked: CheckedSession) -> Result:
            if not checked.health.lines or (
                self.fingerprint and checked.session.fingerprint(self.fingerprint[0]) != self.fingerprint
            ):
                raise TipwatchError("The transcript has been rewritten since this was opened. Press Esc to go back.")
            self.fingerprint = checked.health.fingerprint
            return work(checked)

        return guarded


class Scroller(VerticalScroll):
    BINDINGS = [*SCROLLING]


class Dialog(ModalScreen[Result | None], Generic[Result]):
    """Shows a modal box. Subclasses provide `heading` and `content`, and the key hints come from their bindings."""

    BINDINGS = [Binding("escape,q", "close", "close")]
    heading = ""

    @property
    def host(self) -> Host:
        return cast(Host, self.app)

    def content(self) -> Iterable[Widget]:
        return ()

    def compose(self) -> ComposeResult:
        box = Scroller(*self.content(), id="box")
        box.border_title = Content(self.heading)
        box.border_subtitle = Content(self.hints())
        yield box

    def hints(self) -> str:
        bindings = (each for each in (*self.BINDINGS, *Dialog.BINDINGS) if isinstance(each, Binding))
        return hint_for(binding for binding in bindings if self.check_action(binding.action, ()))

    def action_close(self) -> None:
        self.dismiss(None)


def grid(rows: Iterable[Sequence[str]], header: Sequence[str] = (), first: str = "dim") -> Table:
    """Return a table of plain text in aligned columns."""
    table = Table.grid(Column(no_wrap=True), padding=(0, 2))
    if header:
        table.add_row(*(Text(cell, "dim") for cell in header))
    for head, *rest in rows:
        table.add_row(Text(head, first), *map(Text, rest))
    return table
