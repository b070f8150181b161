"""Publishes the monitor's data as immutable dashboard states, throttled to a rate that a person can read."""

import time
from collections.abc import Callable, Iterable
from math import inf
from pathlib import Path

from ..analysis.analysis import Analysis
from ..check.cleanup import CleanupStatus, count_deleted, count_expiring
from ..check.environment import Environment
from ..check.health import Health
from ..client.processes import Process
from ..model.label import SessionLabel, read_label
from ..store.debug_log import log_failure
from ..usage.limits import Limit
from ..views.overview import Overview, overview
from ..views.status import Status
from .open_sessions import unread_row
from .session_list import SessionList
from .state import DashboardState, SessionRow, most_urgent_first

_THROTTLE_SECONDS = 0.25  # The minimum interval between states, unless a change is urgent.
_OVERVIEW_DELAY_SECONDS = 0.08  # Building an overview holds the GIL, so let a new verdict be drawn first.
_LABEL_BATCH_SIZE = 20


class Publisher:
    def __init__(self, sessions: SessionList, deliver: Callable[[DashboardState], object]) -> None:
        self._sessions = sessions
        self._deliver = deliver
        self._healths: dict[str, Health] = {}
        self._statuses: dict[str, Status | None] = {}
        self._open: dict[str, list[Process]] = {}
        self._labels: dict[str, SessionLabel] = {}
        self._labelled_order: list[str] = []  # The last session list in which every title had been read.
        self._overview = Overview()
        self._cleanup = CleanupStatus()
        self._limits: tuple[Limit, ...] = ()
        self._pending_analysis: Analysis | None = None
        self._overview_at = inf
        self._deliver_at = 0.0
        self._delivered_at = 0.0

    @property
    def due(self) -> float:
        return min(self._overview_at, self._deliver_at)

    @property
    def healths(self) -> dict[str, Health]:
        return self._healths

    def note(self, path: str, health: Health, status: Status | None, *, in_use: bool) -> None:
        """Record a session's latest health and status, and schedule a new dashboard state."""
        before = self._healths.get(path)
        has_changed = (
            before is None
            or before.headline != health.headline
            or _state_of(self._statuses.get(path)) != _state_of(status)
        )
        self._healths[path] = health
        self._statuses[path] = status
        self.refresh(at_once=in_use and has_changed)

    def set_open(self, processes: dict[str, list[Process]]) -> set[str]:
        """Record the open sessions, and return the paths of those that are no longer open."""
        self.refresh(at_once=processes.keys() != self._open.keys())
        closed = self._open.keys() - processes.keys()
        self._open = processes
        return closed

    def most_urgent(self, in_use: Iterable[str], selected: str | None) -> str | None:
        """Return the session that most needs the user, or None. The selected one wins a tie."""
        rows = most_urgent_first([self._row(path) for path in in_use])
        best = max(rows, key=lambda row: (row.urgency, row.path == selected), default=None)
        return best.path if best and best.urgency else None

    def count_cleanup(self, environment: Environment) -> None:
        stamps = self._sessions.stamps
        files = ((path, stamp.modified, self._healths.get(path)) for path, stamp in stamps.items())
        self._cleanup = CleanupStatus(count_expiring(environment, files), count_deleted(environment, stamps))
        self.refresh()

    def set_limits(self, limits: tuple[Limit, ...]) -> None:
        if limits != self._limits:
            self._limits = limits
            self.refresh()

    def forget(self, path: str) -> None:
        self._healths.pop(path, None)
        self._statuses.pop(path, None)
        self._labels.pop(path, None)

    def refresh(self, *, at_once: bool = False) -> None:
        self._deliver_at = min(self._deliver_at, 0.0 if at_once else self._delivered_at + _THROTTLE_SECONDS)

    def drop_overview(self) -> None:
        self._set_overview(Overview())

    def show_last_part(self, read_last_part: Callable[[], Analysis]) -> None:
        self._make_overview(lambda: overview(read_last_part(), is_partial=True))

    def schedule_overview(self, analysis: Analysis) -> None:
        self._pending_analysis = analysis
        delay = _OVERVIEW_DELAY_SECONDS if self._overview.chain else 0.0
        self._overview_at = min(self._overview_at, time.monotonic() + delay)

    def read_some_labels(self) -> bool:
        """Read the next batch of session titles, and return whether any were left to read."""
        if self._labelled_order is self._sessions.order:
            return False
        unlabelled = [path for path in self._sessions.order if path not in self._labels and path not in self._healths]
        if not unlabelled:
            self._labelled_order = self._sessions.order
            return False
        self._labels |= {path: read_label(Path(path)) for path in unlabelled[:_LABEL_BATCH_SIZE]}
        self.refresh()
        return True

    def publish(self, focus: str | None, *, following: bool, ready: bool) -> None:
        """Build the overview and deliver the dashboard state, each only if it is due."""
        analysis = self._pending_analysis
        if analysis and time.monotonic() >= self._overview_at:
            self._pending_analysis = None
            self._overview_at = inf
            if analysis.is_current:  # Otherwise the session is about to be rechecked, which schedules another.
                self._make_overview(lambda: overview(analysis))
        if time.monotonic() >= self._deliver_at:
            self._delivered_at = time.monotonic()
            self._deliver_at = inf
            self._deliver(self._state(focus, following, ready))

    def _make_overview(self, make: Callable[[], Overview]) -> None:
        try:
            self._set_overview(make())
        except Exception as error:
            self._set_overview(Overview(failure=log_failure("the chart and the chain", error)))

    def _set_overview(self, new_overview: Overview) -> None:
        self._overview = new_overview
        self._pending_analysis = None
        self._overview_at = inf
        self.refresh(at_once=True)

    def _state(self, focus: str | None, following: bool, ready: bool) -> DashboardState:
        return DashboardState(
            sessions=tuple(map(self._row, self._sessions.order)),
            open=tuple(most_urgent_first([self._row(path) for path in self._open])),
            focus=self._row(focus) if focus else None,
            overview=self._overview,
            following=following,
            ready=ready,
            cleanup=self._cleanup,
            unreadable=tuple(self._sessions.unreadable),
            limits=self._limits,
        )

    def _row(self, path: str) -> SessionRow:
        health = self._healths.get(path)
        stamp = self._sessions.stamps.get(path)
        label = health.label if health else self._labels.get(path)
        status = None
        if path in self._open:
            unread = unread_row(path, self._open[path])
            label = label or unread.label
            status = self._statuses.get(path) or unread.status
        return SessionRow(path, stamp.modified if stamp else 0.0, path in self._sessions.written, label, health, status)


def _state_of(status: Status | None) -> str:
    return status.standing if status else ""
