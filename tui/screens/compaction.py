"""The compaction screen shows a compaction's summary, what the summary omits, and what was kept verbatim."""

from typing import NamedTuple

from rich.markdown import Markdown
from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.pins import pins_of, rows_of
from tipwatch.core.model.session import IndexFingerprint
from tipwatch.core.reader.columns import NONE
from tipwatch.core.views.compaction import CompactionView, compaction_view

from ..panes.footer import Footer
from ..panes.rows import Rows, spread
from .base import Scroller, SessionPage
from .pinning import PIN, toggle_pin
from .reader import ReaderScreen


class _Line(NamedTuple):
    text: str
    style: str = ""
    row: int = NONE  # NONE for a heading
    is_pinned: bool = False


class CompactionScreen(SessionPage):
    BINDINGS = [PIN]

    def __init__(self, path: str, row: int, fingerprint: IndexFingerprint | None = None) -> None:
        super().__init__(path, fingerprint)
        self.row = row
        self.rows = Rows("What it left out", _draw)
        self.heading = Static(classes="heading")
        self.summary = Static()

    def compose(self) -> ComposeResult:
        summary_pane = Scroller(self.summary, classes="pane")
        summary_pane.border_title = "The summary"
        yield self.heading
        yield Container(self.rows, summary_pane, classes="pair")
        yield Footer()

    async def on_mount(self) -> None:
        await self._load()
        self.rows.action_move(1)

    async def _load(self) -> None:
        view = await self.ask(self._read)
        if view is None:
            return
        how = "Compacted automatically" if view.audit.automatic else "Compacted on request"
        self.heading.update(Content.assemble((f"{how}: {view.audit.sizes}. ", "bold"), view.audit.finding))
        self.rows.fill(_lines(view))
        self.summary.update(Markdown(view.summary, hyperlinks=False))

    def _read(self, checked: CheckedSession) -> CompactionView:
        pins = pins_of(checked.session, *self.host.environment.history_of(checked.session.identity))
        return compaction_view(checked.analysis, self.row, rows_of(pins))

    @on(Rows.Chosen)
    def _open(self, event: Rows.Chosen) -> None:
        if event.item.row != NONE:
            self.app.push_screen(ReaderScreen(self.path, event.item.row, self.fingerprint))

    async def action_pin(self) -> None:
        if (line := self.rows.current) and line.row != NONE:
            await toggle_pin(self, line.row)
            await self._load()


def _lines(view: CompactionView) -> list[_Line]:
    sections = [
        ("Standing instructions not in the summary", view.missing_instructions, "$warning"),
        ("Prompts not in the summary", view.missing_prompts, ""),
        ("Edited files not in the summary", view.missing_files, ""),
        ("Kept word for word", view.kept, "$dim"),
    ]
    lines = []
    for heading, entries, style in sections:
        if entries:
            listed = (_Line(f"  {entry.text}", style, entry.row, entry.is_pinned) for entry in entries)
            lines += [_Line(heading, "bold"), *listed, _Line("")]
    if not view.kept:
        lines.append(_Line("No message was kept word for word.", "$dim"))
    return lines


def _draw(line: _Line, width: int) -> Content:
    pin = Content.styled("pinned", "bold $primary") if line.is_pinned else Content()
    return spread(Content.styled(line.text, line.style), pin, width)
