"""The search screen finds text across sessions."""

from pathlib import Path
from threading import Event

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input

from tipwatch.core import words
from tipwatch.core.errors import TipwatchError
from tipwatch.core.recovery.search import Hit, parse_query, search

from ..host import in_background
from ..panes.footer import Footer
from ..panes.rows import Rows
from .base import Page
from .browse import BrowseScreen

_LOCATION_STYLES = {"in context": "$success", "compacted": "$warning", "lost branch": "$error", "subagent": "$dim"}
_HINT = "text, or /regex/   project:app  role:user  since:2026-03-01  until:2026-04-01"
_MAX_HITS = 5000


class SearchScreen(Page):
    BINDINGS = [Binding("tab", "app.focus_next", "between box and hits")]

    def __init__(self, paths: list[str]) -> None:
        super().__init__()
        self.paths = paths
        self.stop = Event()
        self.box = Input(placeholder=_HINT)
        self.hits = Rows("Hits, and whether the model can still see them", _draw)

    def compose(self) -> ComposeResult:
        yield self.box
        yield self.hits
        yield Footer()

    def on_unmount(self) -> None:
        self.stop.set()

    @work(exclusive=True)
    async def on_input_submitted(self, event: Input.Submitted) -> None:
        self.stop.set()
        stop = self.stop = Event()
        found: list[Hit] = []
        failures: list[TipwatchError] = []
        saving = self.host.environment.saving

        def collect() -> bool:
            paths = (Path(path) for path in self.paths if not stop.is_set())
            for hit in search(paths, parse_query(event.value), failures.append, saving=saving):
                found.append(hit)
                if stop.is_set() or len(found) >= _MAX_HITS:
                    break
            return True

        self.hits.empty = ""
        self.hits.border_subtitle = "searching…"
        self.hits.fill((), 0)
        streaming = self.set_interval(0.2, lambda: self.hits.fill(list(found)))
        try:
            finished = await self.host.attempt(in_background(collect))
        finally:
            streaming.stop()
        self.hits.empty = "Not found." if finished and not failures else ""
        if failures:
            self.host.toast(f"{words.count(len(failures), 'file')} not searched in full. {failures[0]}", bad=True)
        self.hits.border_subtitle = (
            f"the first {_MAX_HITS:,}" if len(found) >= _MAX_HITS else words.count(len(found), "hit")
        )
        self.hits.fill(found)
        if found:
            self.hits.focus()

    @on(Rows.Chosen)
    def _open(self, event: Rows.Chosen) -> None:
        self.app.push_screen(BrowseScreen(str(event.item.path), line=event.item.line))


def _draw(hit: Hit, width: int) -> Content:
    name = words.one_line(f"{hit.project} · {hit.title}", 22)
    where = f"{name:<23}{words.date_time(hit.time):>12}  " if width >= 76 else ""
    room = max(4, (width - len(where) - 12 - len(hit.match)) // 3)
    before = hit.before if len(hit.before) <= room else "…" + hit.before[1 - room :]
    return Content.assemble(
        (where, "$dim"),
        (f"{hit.where:<12}", _LOCATION_STYLES[hit.where]),
        before,
        (hit.match, "bold reverse"),
        hit.after,
    )
