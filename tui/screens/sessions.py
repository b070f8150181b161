"""The sessions screen lists every session, open or closed, newest first."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from tipwatch.core import words
from tipwatch.core.monitor.state import DashboardState, SessionRow

from ..panes.footer import Footer
from ..panes.rows import Rows
from ..panes.session_lines import SessionLines
from .base import Page
from .dialogs import InputDialog

_ROWS_MEASURED = 200  # how many rows are sampled to size the columns


class SessionsScreen(Page):
    BINDINGS = [
        Binding("slash", "filter", "filter", priority=True, tooltip="Filter by project, branch, title or id"),
        Binding("exclamation_mark", "faults_only", "faults only", tooltip="Check all, and list those with faults"),
        Binding("c", "compare", "compare", tooltip="Compare the session on the dashboard with this one"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows = Rows("All sessions", self._draw, "None match.", id="sessions")
        self._filter_text = ""
        self._faults_only = False
        self._columns = SessionLines((), 0)

    def compose(self) -> ComposeResult:
        yield self.rows
        yield Footer()

    def on_mount(self) -> None:
        self.call_after_refresh(self._start)

    def _start(self) -> None:
        self.show(self.host.state)
        self._check_visible_sessions()

    def show(self, state: DashboardState) -> None:
        listed = [row for row in state.conversations if row.needs_attention or not self._faults_only]
        if self._filter_text:
            listed = [row for row in listed if row.matches(self._filter_text)]
        # Keep the existing order, so that rows never move under the cursor.
        positions = {row.path: position for position, row in enumerate(self.rows.items)}
        listed.sort(key=lambda row: (positions.get(row.path, len(positions)), -row.last_active))
        self._columns = SessionLines((), 0)
        self.rows.fill(listed)
        notes = [f"/{words.one_line(self._filter_text, 16)}"] if self._filter_text else []
        if self._faults_only:
            unchecked = sum(row.health is None for row in state.sessions)
            notes.append(f"faults only, {unchecked:,} still to check" if unchecked else "faults only")
        self.rows.border_subtitle = Content(" · ".join([*notes, f"{len(listed):,}"]))

    @on(Rows.Moved)
    def _check_visible_sessions(self) -> None:
        self.host.monitor.want([row.path for row in self.rows.in_view])

    @on(Rows.Chosen)
    def _open(self, event: Rows.Chosen) -> None:
        self.host.monitor.focus(event.item.path)
        self.dismiss()

    async def action_filter(self) -> None:
        def apply_filter(text: str) -> None:
            self._filter_text = text
            self._reset_list()

        await InputDialog("Filter sessions by project, branch, title or id", self._filter_text).put(self, apply_filter)

    def action_faults_only(self) -> None:
        self._faults_only = not self._faults_only
        if self._faults_only:
            self.host.monitor.want([row.path for row in self.host.state.sessions])
        self._reset_list()

    def action_compare(self) -> None:
        from .compare import CompareScreen

        if (focus := self.host.state.focus) and (other := self.rows.current):
            self.app.push_screen(CompareScreen(focus.path, other.path))

    def _reset_list(self) -> None:
        self.rows.fill((), 0)
        self._start()

    def _draw(self, row: SessionRow, width: int) -> Content:
        if self._columns.width != width:
            focus = self.host.state.focus
            measured = {each.path: each for each in (*self.rows.items[:_ROWS_MEASURED], *self.rows.in_view)}
            self._columns = SessionLines(list(measured.values()), width, focus.path if focus else "")
        return self._columns.session(row)
