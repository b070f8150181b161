"""The first screen. The other screens are imported when they are opened, so that this one appears sooner."""

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.widgets import OptionList, Static

from tipwatch.core.check.acknowledgements import acknowledge
from tipwatch.core.check.health import Health, Incident
from tipwatch.core.errors import TipwatchError
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.rules.rule import Finding
from tipwatch.core.words import safe

from ..panes.alerts import Alerts
from ..panes.chain import Chain
from ..panes.context import Context
from ..panes.footer import Footer
from ..panes.rows import Rows
from ..panes.sessions import Sessions
from ..panes.verdict import Verdict
from .base import Page


class Dashboard(Page):
    AUTO_FOCUS = "Alerts"
    BINDINGS = [
        Binding("a", "acknowledge(False)", "acknowledge", tooltip="Acknowledge the alert. `check` remembers that too"),
        Binding("A", "acknowledge(True)", tooltip="Acknowledge all of this session's alerts"),
        Binding("u", "reopen", tooltip="Undo an acknowledgement"),
        Binding("n", "next_alert", "next alert", tooltip="Go to the next alert, here or in another session"),
        Binding("r", "inspect", tooltip="Inspect the alert, from any pane"),
        Binding("s,1", "pick", "sessions", tooltip="Go to the sessions"),
        Binding("2", "app.focus('context')", tooltip="Go to the chart"),
        Binding("3", "app.focus('alerts')", tooltip="Go to the alerts"),
        Binding("4", "app.focus('chain')", tooltip="Go to the chain"),
        Binding("tab,right", "app.focus_next", tooltip="Go to the next pane"),
        Binding("shift+tab,left", "app.focus_previous", tooltip="Go to the previous pane"),
        Binding("b", "browse", "browse", tooltip="Browse the conversation, on any branch"),
        Binding("d", "details", "details", tooltip="Show the cache, MCP reads and setup"),
        Binding("e", "export", "export", tooltip="Export a snapshot into the current folder"),
        Binding("f", "follow", "follow", tooltip="Follow the current project's newest session again"),
        Binding("z", "zoom", "zoom", tooltip="Zoom the chart to the last 2,000, 200 or 40 requests"),
        Binding("slash", "filter", "filter", priority=True, tooltip="Filter the sessions"),
        Binding("exclamation_mark", "faults_only", tooltip="Show only the sessions with faults"),
        Binding("l", "ledger", tooltip="Show the ledger of tasks, and from there the handoff"),
        Binding("c", "compare", tooltip="Compare with your other sessions, and with the one under the cursor"),
        Binding("S", "search", priority=True, tooltip="Search all sessions"),
        Binding("escape", "back"),
        Binding("q", "app.quit", "quit", tooltip="Quit"),
    ]
    state = DashboardState()

    def compose(self) -> ComposeResult:
        self.verdict, self.sessions, self.chart, self.alerts, self.chain = (
            Verdict(),
            Sessions(),
            Context(),
            Alerts(),
            Chain(),
        )
        self.keys, self.nothing = Footer(), Static(id="nothing")
        yield from (
            self.verdict,
            Container(self.sessions, self.chart, self.alerts, self.chain, id="panes"),
            self.nothing,
            self.keys,
        )

    def on_mount(self) -> None:
        self.set_interval(20, lambda: self.show(self.state))  # ages move on

    def show(self, state: DashboardState) -> None:
        self.state = state
        for pane in (self.verdict, self.alerts, self.sessions, self.chart, self.chain):
            pane.show(state)
        empty = state.ready and not state.sessions and not state.focus
        if empty != self.has_class("-empty"):
            self.set_class(empty, "-empty")
            places = safe("\n".join(map(str, self.host.monitor.locations)))
            self.nothing.update(
                Content.assemble(
                    "No Claude Code sessions yet. Watching:\n",
                    (places, "$dim"),
                    "\n\nOne will appear here at its first prompt.\nPress ",
                    ("d", "bold $primary"),
                    " to see the demo.",
                )
            )
            self.alerts.focus()
        self.refresh_bindings()

    @property
    def health(self) -> Health | None:
        return self.state.focus.health if self.state.focus else None

    def _ready_path(self) -> str | None:
        """The session in focus, once there is something in it to look at."""
        if self.state.focus and self.health and self.health.tip_line:
            return self.state.focus.path
        self.host.toast(
            "Still loading." if self.health and self.health.loading is not None else "There is no conversation to show."
        )
        return None

    @on(OptionList.OptionSelected)
    def action_inspect(self) -> None:
        if self.health and (incident := self.alerts.current):
            asked = self.health.doubtful_step if self.health.verdict == "ok" and not self.alerts.highlighted else None
            finding = asked or incident.lead
            self._inspect(finding.row, finding, incident if finding is incident.lead else None)

    @on(Rows.Chosen, "#chain")
    def _link_chosen(self, event: Rows.Chosen) -> None:
        link = self.chain.current
        if link and (link.kind in ("branch", "lost", "break") or link.note == "resumed") and self.health:
            found = [finding for finding in self.health.findings if finding.row == link.row and not finding.subagent]
            self._inspect(link.row, max(found, key=lambda finding: finding.needs_attention, default=None))
        elif link:
            self.action_browse(link.row)

    @on(Rows.Chosen, "#sessions")
    def _session_chosen(self) -> None:
        if session := self.sessions.current:
            self.host.monitor.focus(session.path)
            self.remove_class("-picking")
            self.alerts.focus()

    @on(Rows.Moved, "#sessions")
    def _sessions_scrolled(self) -> None:
        self.host.monitor.want(self.sessions.in_view)

    def _inspect(self, row: int, finding: Finding | None, incident: Incident | None = None) -> None:
        from .inspect import Inspect

        if self.state.focus and self.health and self.health.loading is None:
            inside = finding.subagent if finding else ""
            landmark = None if inside else self.health.landmark
            self.app.push_screen(Inspect(inside or self.state.focus.path, landmark, row, finding, incident))

    def action_back(self) -> None:
        self.sessions.wanted, self.sessions.faults_only = "", False
        self.remove_class("-picking")
        self.alerts.focus()
        self.sessions.show(self.state)

    def action_next_alert(self) -> None:
        """Down this session's alerts, and then to another session that needs attention."""
        needs_attention, at = (
            sum(incident.lead.needs_attention for incident in self.alerts.incidents),
            self.alerts.highlighted or 0,
        )
        self.alerts.focus()
        if at + 1 < needs_attention:
            self.alerts.highlighted = at + 1
        elif other := self.state.next_in_trouble:
            self.alerts.highlighted = 0
            self.host.monitor.focus(other.path)
        elif needs_attention:
            self.alerts.highlighted = 0
        else:
            self.host.toast("Nothing needs your attention.")

    def action_acknowledge(self, everything: bool) -> None:
        incidents = self.alerts.incidents if everything else filter(None, [self.alerts.current])
        if findings := [found for each in incidents for found in each.findings if found.active]:
            self._record(findings, acknowledged=True)

    def action_reopen(self) -> None:
        """The alert under the cursor if it was acknowledged, and else the newest that was."""
        incidents = [each for each in (self.alerts.current, *self.alerts.incidents) if each and each.lead.acknowledged]
        if incidents:
            self._record(incidents[0].findings, acknowledged=False)

    def _record(self, findings: Sequence[Finding], *, acknowledged: bool) -> None:
        if self.health:
            try:
                acknowledge(self.host.environment.journal(self.health.session_id), findings, undo=not acknowledged)
                self.host.toast("Acknowledged. Press u to undo." if acknowledged else "It is active again.")
            except TipwatchError as error:
                self.host.toast(str(error), bad=True)
            self.alerts.highlighted = 0
            self.host.monitor.look_again()

    def action_pick(self) -> None:
        self.add_class("-picking")
        self.call_after_refresh(self.sessions.focus)

    async def action_filter(self) -> None:
        from .dialogs import Question

        def keep(wanted: str) -> None:
            self.sessions.wanted = wanted
            self.sessions.show(self.state)
            self.action_pick()

        await Question("Filter sessions by project, title or id", self.sessions.wanted).put(self, keep)

    def action_faults_only(self) -> None:
        self.sessions.faults_only = not self.sessions.faults_only
        if self.sessions.faults_only:
            self.host.monitor.want([session.path for session in self.state.sessions])
        self.sessions.show(self.state)
        self.action_pick()

    def action_follow(self) -> None:
        self.host.monitor.focus(None)

    def action_zoom(self) -> None:
        if len(self.state.overview.timelines) < 2:
            self.host.toast("This session is short enough to be shown whole.")
        self.chart.zoom_in()

    def action_browse(self, row: int | None = None) -> None:
        from .browse import Browse

        if path := self._ready_path():
            self.app.push_screen(Browse(path, row, self.health.landmark if self.health else None))

    def action_details(self) -> None:
        from .details import Details

        if self.has_class("-empty"):
            self.app.exit("demo")
        elif path := self._ready_path():
            self.app.push_screen(Details(path))

    def action_ledger(self) -> None:
        from .ledger import Ledger

        if path := self._ready_path():
            self.app.push_screen(Ledger(path))

    def action_compare(self) -> None:
        """With the cursor on another session in the list, that one stands beside it."""
        from .compare import Compare

        other = self.sessions.current if self.sessions.has_focus else None
        if path := self._ready_path():
            self.app.push_screen(Compare(path, other.path if other and other.path != path else None, self._paths))

    async def action_search(self) -> None:
        from .search import Search

        await self.app.push_screen(page := Search(self._paths))
        page.set_focus(page.box)

    def action_export(self) -> None:
        from .export import Export

        if path := self._ready_path():
            self.app.push_screen(Export(path))

    @property
    def _paths(self) -> list[str]:
        return [session.path for session in self.state.sessions]
