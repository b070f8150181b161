"""Defines two small dialogs: one asks for a line of text, and the other shows text to copy."""

from collections.abc import Callable, Iterator

from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from tipwatch.core.words import sanitize

from .base import Dialog, Page

_MAX_SHOWN_CHARACTERS = 60_000  # Laying out more text would make the keys unresponsive.


class InputDialog(Dialog[str]):
    AUTO_FOCUS = "Input"
    BINDINGS = [Binding("enter", "", "go")]  # The input handles Enter; this only adds the key hint.

    def __init__(self, heading: str, value: str = "") -> None:
        super().__init__()
        self.heading = heading
        self.value = value

    def content(self) -> Iterator[Widget]:
        yield Input(self.value)

    async def put(self, page: Page, on_answer: Callable[[str], object]) -> None:
        """Show the input dialog, and pass the submitted text to `on_answer`.

        Call this from a priority binding, so that keys typed right afterwards reach the input and trigger no binding.
        """

        def answered(answer: str | None) -> None:
            if answer is not None:
                on_answer(answer)

        await page.app.push_screen(self, answered)
        self.set_focus(self.query_one(Input))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class TextDialog(Dialog[None]):
    BINDINGS = [Binding("y,c", "copy", "copy"), Binding("enter", "close")]

    def __init__(self, heading: str, text: str, shown: Content | None = None) -> None:
        super().__init__()
        self.heading = heading
        self.text = text
        hidden = len(text) - _MAX_SHOWN_CHARACTERS
        more = f"\n… and {hidden:,} more characters; press y to copy everything" if hidden > 0 else ""
        self.shown = shown or Content(sanitize(text[:_MAX_SHOWN_CHARACTERS]) + more)

    def content(self) -> Iterator[Widget]:
        yield Static(self.shown)

    def action_copy(self) -> None:
        self.host.copy(self.text)
