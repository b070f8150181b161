"""One compaction: what its summary does not mention, what was kept word for word, and the summary itself."""

from typing import NamedTuple

from rich.markdown import Markdown
from textual import on
from textual.app import ComposeResult
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.analysis.analysis import Analysis
from tipwatch.core.analysis.pins import pinned_rows
from tipwatch.core.context.compaction_audit import CompactionAudit
from tipwatch.core.model.session import IndexFingerprint
from tipwatch.core.model.workspace import Workspace
from tipwatch.core.reader.columns import NONE
from tipwatch.core.views.browsing import text_of

from ..panes.footer import Footer
from ..panes.rows import Rows, spread
from .base import Scroller, SessionPage
from .browse import BrowseScreen
from .pinning import PIN, toggle_pin

_LONGEST_SUMMARY = 60_000  # characters; laying out more would stall the keys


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
        beside = Scroller(self.summary, classes="pane")
        beside.border_title = "The summary"
        yield self.heading
        yield Container(self.rows, beside, classes="pair")
        yield Footer()

    async def on_mount(self) -> None:
        await self._load()
        self.rows.action_move(1)

    async def _load(self) -> None:
        if not (found := await self.ask(lambda checked: self._read(checked.analysis))):
            return
        audit, lines, summary = found
        how = "Compacted automatically" if audit.automatic else "Compacted on request"
        self.heading.update(Content.assemble((f"{how}: {audit.sizes}. ", "bold"), audit.finding))
        self.rows.fill(lines)
        self.summary.update(Markdown(summary, hyperlinks=False))

    def _read(self, analysis: Analysis) -> tuple[CompactionAudit, list[_Line], str]:
        session = analysis.session
        audit = analysis.audit(self.row)
        pins = pinned_rows(session, self.host.environment.journal(session.id).read())
        workspace = Workspace(session.folder)
        sections = {
            "Standing instructions not in the summary": [
                (prompt.row, prompt.instruction, "$warning") for prompt in audit.prompts if prompt.instruction
            ],
            "Prompts not in the summary": [
                (prompt.row, session.preview(prompt.row), "") for prompt in audit.prompts if not prompt.instruction
            ],
            "Edited files not in the summary": [(file.row, workspace.relative(file.path), "") for file in audit.files],
            "Kept word for word": [(row, text_of(session, row), "$dim") for row in audit.kept],
        }
        lines = []
        for heading, entries in sections.items():
            if entries:
                listed = (_Line(f"  {words.one_line(text)}", style, row, row in pins) for row, text, style in entries)
                lines += [_Line(heading, "bold"), *listed, _Line("")]
        if not audit.kept:
            lines.append(_Line("No message was kept word for word.", "$dim"))
        return audit, lines, words.sanitize(session.content(audit.summary).text[:_LONGEST_SUMMARY])

    @on(Rows.Chosen)
    def _browse(self, event: Rows.Chosen) -> None:
        if event.item.row != NONE:
            self.app.push_screen(BrowseScreen(self.path, event.item.row, self.fingerprint))

    async def action_pin(self) -> None:
        if (line := self.rows.current) and line.row != NONE:
            await toggle_pin(self, line.row)
            await self._load()


def _draw(line: _Line, width: int) -> Content:
    pin = Content.styled("pinned", "bold $primary") if line.is_pinned else Content()
    return spread(Content.styled(line.text, line.style), pin, width)
