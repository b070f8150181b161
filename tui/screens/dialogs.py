"""Small dialogs: one that asks for a line of text, and one that shows text to copy."""

from collections.abc import Callable, Iterator

from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static

from tipwatch.core.words import sanitize

from .base import Dialog, Page

_SHOWN = 60_000  # characters; laying out more would stall the keys


class InputDialog(Dialog[str]):
    AUTO_FOCUS = "Input"
    BINDINGS = [Binding("enter", "", "go")]  # the box takes the key; this names it in the hint

    def __init__(self, heading: str, value: str = "") -> None:
        super().__init__()
        self.heading, self.value = heading, value

    def content(self) -> Iterator[Widget]:
        yield Input(self.value)

    async def put(self, page: Page, then: Callable[[str], object]) -> None:
        """Call this from a priority binding: then what is typed straight after it lands in the box, and runs no key."""

        def answered(answer: str | None) -> None:
            if answer is not None:
                then(answer)

        await page.app.push_screen(self, answered)
        self.set_focus(self.query_one(Input))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.dismiss(event.value)


class TextDialog(Dialog[None]):
    BINDINGS = [Binding("y,c", "copy", "copy"), Binding("enter", "close")]

    def __init__(self, heading: str, text: str, shown: Content | None = None) -> None:
        super().__init__()
        self.heading, self.text = heading, text
        more = f"\n… and {len(text) - _SHOWN:,} more characters, which y copies" if len(text) > _SHOWN else ""
        self.shown = shown or Content(sanitize(text[:_SHOWN]) + more)

    def content(self) -> Iterator[Widget]:
        yield Static(self.shown)

    def action_copy(self) -> None:
        self.host.copy(self.text)
