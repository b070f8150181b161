"""The export dialog writes a health snapshot into the current folder."""

import time
from collections.abc import Iterator
from pathlib import Path

from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static

from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.client.folders import current_folder
from tipwatch.core.errors import TipwatchError
from tipwatch.core.report.export import SUFFIXES, export
from tipwatch.core.store.writing import atomic_write

from .base import Dialog
from .dialogs import TextDialog

_FORMATS = {
    "html": "one page with charts",
    "md": "to paste into a bug report",
    "json": "for scripts",
    "skeleton": "the transcript, all content hashed",
}
_PRIVACY = {
    False: "It will contain no prompt, reply, code, title or path.\n",
    True: "It will contain excerpts, with likely secrets masked. Read it before sharing.\n",
}


class ExportScreen(Dialog[None]):
    AUTO_FOCUS = "OptionList"
    BINDINGS = [
        Binding("enter", "", "write"),
        Binding("x", "with_text", "excerpts"),
        Binding("j", "move(1)"),
        Binding("k", "move(-1)"),
    ]
    heading = "Export a health snapshot"

    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path
        self.with_text = False

    def content(self) -> Iterator[Widget]:
        yield Static(_PRIVACY[False])
        yield OptionList(*(Content.assemble((f"{form:<10}", "bold"), (use, "$dim")) for form, use in _FORMATS.items()))

    def action_with_text(self) -> None:
        self.with_text = not self.with_text
        self.query_one(Static).update(_PRIVACY[self.with_text])

    def action_move(self, by: int) -> None:
        choices = self.query_one(OptionList)
        choices.highlighted = ((choices.highlighted or 0) + by) % len(_FORMATS)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.app.run_worker(self._write(list(_FORMATS)[event.option_index]))
        self.dismiss(None)

    async def _write(self, form: str) -> None:
        host = self.host

        def write(checked: CheckedSession) -> Path:
            folder = current_folder()
            if folder is None:
                raise TipwatchError(
                    "The folder that tipwatch was started in has been deleted. "
                    f"Use `tipwatch export {checked.health.target}`."
                )
            out = folder / f"tipwatch-{time.strftime('%Y%m%d-%H%M%S')}{SUFFIXES[form]}"
            with atomic_write(out) as file:
                file.writelines(export(checked, form, with_text=self.with_text and form != "skeleton"))
            return out

        if written := await host.attempt(host.run_in_thread(self.path, write)):
            host.push_screen(TextDialog("Exported", str(written)))
