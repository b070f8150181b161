"""The dashboard is the first screen. It imports the other screens lazily, so that it appears sooner."""

import time
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.content import Content
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import OptionList, Static

from tipwatch.core.check.acknowledgements import acknowledge
from tipwatch.core.check.health import Health, Incident
from tipwatch.core.client import folders
from tipwatch.core.errors import TipwatchError
from tipwatch.core.monitor.state import DashboardState, SessionRow
from tipwatch.core.rules.rule import Finding
from tipwatch.core.store.journal import Seen
from tipwatch.core.words import sanitize

from .. import tmux
from ..host import in_background
from ..keys import PALETTE, RESUME
from ..panes.alerts import Alerts
from ..panes.board import Board, ClosedSessions, MoreSubagents, SubagentLine
from ..panes.chain import Chain
from ..panes.context import ContextChart
from ..panes.footer import Footer
from ..panes.heights import BORDER, FRAME_WIDTH, Heights, allocate_heights
from ..panes.rows import Rows
from ..panes.selected import SelectedSession
from ..panes.verdict import VerdictBar
from .base import NARROW_WIDTH, Page

_MIN_WIDTH_FOR_HINT = 80
_SELECTED_SHARE = 0.6  # The selected session's share of the width, as in app.tcss.
_FAST_REDRAW_SECONDS = 1  # used while any age is shown in seconds
_SLOW_REDRAW_SECONDS = 30
_SESSION_ACTIONS = ("open", "zoom", "resume", "to_board", "usage")


class Dashboard(Page):
    AUTO_FOCUS = ""  # Start with no pane focused, because the board reorders its rows only while unfocused.
    BINDINGS = [
        Binding(
            "enter,r", "inspect", "inspect", tooltip="Inspect the alert, or the possible rewind shown under the verdict"
        ),
        Binding("a", "acknowledge", "acknowledge", tooltip="Acknowledge the alert. This also applies to `check`"),
        Binding("A", "acknowledge_all", tooltip="Acknowledge all of this session's alerts"),
        Binding("u", "reopen", tooltip="Undo an acknowledgement"),
        Binding("N", "notices", tooltip="Show or hide notices and cleared alerts"),
        Binding("j,k,down,up,1", "to_board", "select", tooltip="Put the cursor on the board"),
        Binding("p", "go_to_pane", "go to its pane", tooltip="In tmux, go to the pane of the selected session"),
        Binding("m", "mark_seen", "mark seen", tooltip="Mark the selected session as seen, so that it becomes idle"),
        Binding("n", "next_alert", "next alert", tooltip="Go to the next alert, here or in another session"),
        Binding("b", "open('reader')", "read", tooltip="Read the conversation, on any branch"),
        Binding("f", "follow", "auto-select", tooltip="Select the session that needs you automatically again"),
        Binding(
            "s,slash,S", "find", "find", priority=True, tooltip="Find any conversation, by its name or its content"
        ),
        RESUME,
        Binding("U,dollar_sign", "usage", "usage", tooltip="Show what used your tokens, and what was avoidable"),
        Binding("x", "open('explore')", tooltip="Explore what fills the context, request by request"),
        Binding("d", "open('details')", tooltip="Show the cache, MCP reads and setup"),
        Binding("d", "demo", "demo", tooltip="While there are no sessions, play the demo"),
        Binding("e", "open('export')", tooltip="Export a snapshot into the current folder"),
        Binding("l", "open('ledger')", tooltip="Show the task ledger, where you can write a handoff"),
        Binding("w", "open('subagents')", tooltip="List the session's subagents"),
        Binding("c", "open('compare')", tooltip="Compare with your other sessions"),
        Binding("z", "zoom", tooltip="Zoom the chart to the last 2,000, 200 or 40 requests"),
        Binding("exclamation_mark", "find('is:alert ')", tooltip="List only the conversations that have an alert"),
        Binding("v,2", "app.focus('selected')", tooltip="Go to the selected session, to scroll it"),
        Binding("3", "app.focus('alerts')", tooltip="Go to the alerts"),
        Binding("4", "app.focus('chain')", tooltip="Go to the chain"),
        Binding("tab,right", "app.focus_next", tooltip="Go to the next pane"),
        Binding("shift+tab,left", "app.focus_previous", tooltip="Go to the previous pane"),
        Binding("escape", "back", tooltip="Take the cursor off the panes"),
        PALETTE,
        Binding("q", "app.quit", "quit", tooltip="Quit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.state = DashboardState()
        self.verdict = VerdictBar()
        self.alerts = Alerts()
        self.board = Board()
        self.chart = ContextChart()
        self.selected = SelectedSession()
        self.middle = Container(self.selected, self.chart, id="middle")
        self.chain = Chain()
        self.nothing = Static(id="nothing")
        self._redraw: Timer | None = None
        self._enabled_actions: tuple[bool, ...] = ()
        self._was_automatic = True  # Whether Esc on the board returns to the automatic selection.
        self._is_held = False

    def compose(self) -> ComposeResult:
        yield self.verdict
        yield Vertical(self.alerts, self.board, self.middle, self.chain, id="panes")
        yield self.nothing
        yield Footer()

    @property
    def health(self) -> Health | None:
        return self.state.focus.health if self.state.focus else None

    def show(self, state: DashboardState) -> None:
        self.state = state
        self.verdict.show(state, self.size.width)
        self.alerts.show(self.health, self.size.width - FRAME_WIDTH)
        self.selected.show(state, int(self.size.width * (1 if self._is_stacked else _SELECTED_SHARE)) - FRAME_WIDTH)
        self.chart.show(state)
        self.chain.show(state.overview.chain, self.health)
        self._share_height()
        self._show_if_empty()
        self._update_bindings()
        self._schedule_redraw()

    def on_resize(self) -> None:
        self.show(self.state)

    async def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self.show(self.state))
        self.run_worker(self._suggest_hooks())

    async def _suggest_hooks(self) -> None:
        def needs_hooks() -> bool:
            from tipwatch.core.hooks.install import are_hooks_enabled

            return not are_hooks_enabled(self.host.environment, str(folders.current_folder() or ""))

        if not self.host.is_demo and await in_background(needs_hooks) and self.size.width >= _MIN_WIDTH_FOR_HINT:
            self.board.border_subtitle = "Tip: `tipwatch install` warns you in Claude Code when a resume loses turns"

    def on_descendant_blur(self) -> None:
        self.show(self.state)
        self._hold_selection()

    def on_descendant_focus(self) -> None:
        self._hold_selection()

    def on_screen_suspend(self) -> None:
        self._hold_selection()

    def on_screen_resume(self) -> None:
        self._hold_selection()

    def _hold_selection(self) -> None:
        """Keep the selection still while the cursor is in a pane or another screen is open."""
        is_held = self.focused is not None or not self.is_active
        if is_held != self._is_held:
            self._is_held = is_held
            self.host.monitor.hold_selection(is_held=is_held)

    @property
    def _is_stacked(self) -> bool:
        return self.size.width < NARROW_WIDTH

    def _share_height(self) -> None:
        min_board, max_board = self.board.lines_wanted(self.state)
        wanted = Heights(
            self.alerts.lines_wanted,
            max_board,
            self.selected.lines_wanted,
            self.chart.lines_wanted,
            max(len(self.state.overview.chain), 1),
        )
        room = self.size.height - self.verdict.lines - 1
        heights = allocate_heights(room, wanted, min_board=min_board, is_stacked=self._is_stacked)
        panes: tuple[Widget, ...] = (self.alerts, self.board, self.selected, self.chart, self.chain)
        for pane, height in zip(panes, heights, strict=True):
            if pane.display != (height > 0):
                pane.display = height > 0
            pane.styles.height = height
        if self.focused is self.alerts and not heights.alerts:
            self.set_focus(None)
        self.board.show(self.state, heights.board - BORDER)

    def _show_if_empty(self) -> None:
        state = self.state
        is_empty = state.ready and not (state.sessions or state.open or state.focus)
        if is_empty == self.has_class("-empty"):
            return
        self.set_class(is_empty, "-empty")
        self.nothing.update(
            Content.assemble(
                "No Claude Code sessions yet. Watching:\n",
                (sanitize("\n".join(map(str, self.host.monitor.locations))), "$dim"),
                "\n\nOne will appear here when you start it.\nPress ",
                ("d", "bold $primary"),
                " to see the demo.",
            )
        )

    def _schedule_redraw(self) -> None:
        if self._redraw:
            self._redraw.stop()
        statuses = [row.status for row in self.state.open if row.status]
        starts = [since for status in statuses for since in (status.standing_since, status.turn_started)]
        starts += [subagent.started for status in statuses for subagent in status.working_subagents]
        shows_seconds = any(time.time() - start < 60 for start in starts)
        self._redraw = self.set_timer(
            _FAST_REDRAW_SECONDS if shows_seconds else _SLOW_REDRAW_SECONDS, lambda: self.show(self.state)
        )

    def _update_bindings(self) -> None:
        actions = ("inspect", "acknowledge", "next_alert", "follow", "go_to_pane", "open", "mark_seen", "notices")
        enabled = tuple(self.check_action(action, ()) for action in actions)
        if enabled != self._enabled_actions:
            self._enabled_actions = enabled
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Return whether an action has anything to act on. The footer shows only the keys of those that do."""
        match action:
            case "inspect":
                return self._to_inspect() is not None
            case "acknowledge":
                return self.alerts.current is not None
            case "next_alert":
                other = self.state.next_needing_attention
                return bool(self.alerts.incidents[1:]) or (other is not None and not other.is_old)
            case "mark_seen":
                status = self.state.focus.status if self.state.focus else None
                return status is not None and status.standing == "finished"
            case "demo":
                return self.has_class("-empty")
            case "follow":
                return not self.state.following and len(self.state.sessions) > 1
            case "go_to_pane":
                return tmux.is_inside() and bool(self.state.open) and not self.host.is_demo
        return action not in _SESSION_ACTIONS or not self.has_class("-empty")

    # Alerts

    def _to_inspect(self) -> tuple[Finding, Incident | None] | None:
        incident = self.alerts.current
        step = self.health.unconfirmed_rewind if self.health and self.health.verdict == "ok" else None
        if step and not (incident and self.alerts.has_focus):
            return step, None
        return (incident.lead, incident) if incident else None

    @on(OptionList.OptionSelected)
    def action_inspect(self) -> None:
        if chosen := self._to_inspect():
            self._inspect(chosen[0].row, *chosen)

    def _inspect(self, row: int, finding: Finding | None, incident: Incident | None = None) -> None:
        from .inspect import InspectScreen

        if not self.state.focus or not self.health or self.health.loading is not None:
            return
        if finding and finding.subagent:
            self.app.push_screen(InspectScreen(finding.subagent, None, row, finding, incident))
        else:
            self.app.push_screen(InspectScreen(self.state.focus.path, self.health.fingerprint, row, finding, incident))

    def action_next_alert(self) -> None:
        """Cycle through this session's alerts, and then through the other sessions that need attention."""
        next_index = (self.alerts.highlighted or 0) + 1
        if next_index < sum(incident.lead.needs_attention for incident in self.alerts.incidents):
            self.alerts.highlighted = next_index
            self.alerts.focus()
            return
        self.alerts.highlighted = 0
        if other := self.state.next_needing_attention:
            self.host.monitor.focus(other.path)

    def action_notices(self) -> None:
        self.alerts.with_notices = not self.alerts.with_notices
        self.show(self.state)
        if self.alerts.with_notices and not self.alerts.incidents:
            self.alerts.with_notices = False
            self.host.toast("This session has no notices.")
        elif self.alerts.with_notices:
            self.alerts.focus()

    def action_acknowledge(self) -> None:
        if incident := self.alerts.current:
            self._set_acknowledged([finding for finding in incident.findings if finding.active], acknowledged=True)

    def action_acknowledge_all(self) -> None:
        if self.health:
            self._set_acknowledged([finding for finding in self.health.findings if finding.active], acknowledged=True)

    def action_reopen(self) -> None:
        """Undo the acknowledgement of the alert under the cursor or, if it has none, of the newest acknowledged one."""
        incidents = [self.alerts.current, *self.health.incidents] if self.health else []
        acknowledged = [each for each in incidents if each and each.lead.acknowledged]
        alerts = [each for each in acknowledged if each.lead.level != "notice" or each is self.alerts.current]
        if acknowledged:
            self._set_acknowledged((alerts or acknowledged)[0].findings, acknowledged=False)

    def _set_acknowledged(self, findings: Sequence[Finding], *, acknowledged: bool) -> None:
        if not self.health or not findings:
            return
        try:
            acknowledge(self.host.environment.journal(self.health.session_id), findings, undo=not acknowledged)
        except TipwatchError as error:
            self.host.toast(str(error), bad=True)
            return
        self.host.toast("Acknowledged. Press u to undo." if acknowledged else "The alert is active again.")
        self.alerts.highlighted = 0
        self.host.monitor.refresh_now()

    # The board and the chain

    def action_to_board(self) -> None:
        self._was_automatic = self.state.following
        self.board.focus()

    def action_back(self) -> None:
        if self.board.has_focus:
            self.action_mark_seen()
            if self._was_automatic:
                self.action_follow()
        self.alerts.with_notices = False
        self.set_focus(None)

    def action_follow(self) -> None:
        self.host.monitor.focus(None)

    def action_mark_seen(self) -> None:
        """Record that the user has looked at the selected session. Leaving it or opening it counts as that too."""
        row = self.state.focus
        if row and row.status and row.health and row.status.seen < max(row.last_active, row.status.activity.since):
            with suppress(TipwatchError):  # The session then stays marked as finished.
                self.host.environment.journal(row.health.session_id).add(Seen(time.time()))
            self.host.monitor.refresh_now()

    @on(Rows.Moved, "#board")
    def _select_row_under_cursor(self) -> None:
        row = self.board.session_under_cursor
        if row and row.has_transcript and not (self.state.focus and self.state.focus.path == row.path):
            self.action_mark_seen()
            self.host.monitor.focus(row.path)

    @on(Rows.Chosen, "#board")
    def _board_line_chosen(self, event: Rows.Chosen) -> None:
        from .reader import ReaderScreen
        from .subagents import SubagentsScreen

        match line := event.item:
            case SessionRow() if line.has_transcript:
                self.host.monitor.focus(line.path)
                self.set_focus(None)
            case SessionRow():
                self.host.toast("This session has no transcript yet. It gets one at its first prompt.")
            case SubagentLine():
                self.app.push_screen(ReaderScreen(line.subagent.path))
            case MoreSubagents():
                self.app.push_screen(SubagentsScreen(line.owner.path))
            case ClosedSessions():
                self.call_later(self.action_find)

    async def action_go_to_pane(self) -> None:
        self.action_mark_seen()
        candidates = (self.board.session_under_cursor, self.state.focus, *self.state.waiting)
        row = next((row for row in candidates if row), None)
        status = row.status if row else None
        if status is None:
            self.host.toast("That session is not open.")
        elif status.process.liveness != "running" or not await in_background(
            lambda: tmux.go_to_pane_of(status.process.terminal_pid or status.process.pid)
        ):
            self.host.toast("That session does not run in a pane of this tmux.")

    @on(Rows.Chosen, "#chain")
    def _chain_row_chosen(self, event: Rows.Chosen) -> None:
        from .compaction import CompactionScreen
        from .reader import ReaderScreen

        link = event.item
        if not self.health:
            return
        if link.is_compaction:
            self.app.push_screen(CompactionScreen(str(self.health.path), link.row, self.health.fingerprint))
        elif link.kind in ("branch", "lost", "break") or link.note == "resumed":
            found = [finding for finding in self.health.findings if finding.row == link.row and not finding.subagent]
            self._inspect(link.row, max(found, key=lambda finding: finding.needs_attention, default=None))
        elif path := self._path_to_open():
            self.app.push_screen(ReaderScreen(path, link.row, self.health.fingerprint))

    def action_zoom(self) -> None:
        if len(self.state.overview.timelines) < 2:
            self.host.toast("This session is too short to zoom in on.")
        self.chart.zoom_in()

    # Other screens

    def _path_to_open(self) -> str | None:
        """Return the focused session's path. If it has no conversation to show yet, tell the user and return None."""
        if self.state.focus and self.health and self.health.tip_line:
            return self.state.focus.path
        is_loading = self.health is not None and self.health.loading is not None
        self.host.toast("Still loading." if is_loading else "There is no conversation to show.")
        return None

    def action_open(self, name: str) -> None:
        """Open the named screen for the focused session."""
        if path := self._path_to_open():
            self.action_mark_seen()
            module = import_module(f".{name}", __package__)
            screen_class = getattr(module, f"{name.capitalize()}Screen")
            self.app.push_screen(screen_class(path))

    def action_usage(self) -> None:
        from .usage import UsageScreen

        self.app.push_screen(UsageScreen())

    def action_demo(self) -> None:
        self.app.exit("demo")

    async def action_find(self, text: str = "") -> None:
        from .finder import FinderScreen

        await self.app.push_screen(page := FinderScreen(text))
        page.set_focus(page.box)  # At once, so that the keys typed next reach it.

    async def action_resume(self) -> None:
        from .resuming import resume

        if path := self._path_to_open():
            await resume(self.host, path)
