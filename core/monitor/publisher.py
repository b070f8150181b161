"""Turns what the monitor knows into frozen states for the dashboard, no more often than anyone could read them."""

import time
from collections.abc import Callable
from math import inf
from pathlib import Path

from ..analysis.analysis import Analysis
from ..check.environment import Environment
from ..check.health import Health
from ..model.label import Label, peek
from ..store.debug_log import log_failure
from ..views.overview import Overview, overview
from .session_list import SessionList
from .state import DashboardState, SessionRow

_CALM = 0.25  # seconds between states with nothing urgent in them
_HEAD_START = 0.08  # an overview holds the interpreter, so a new verdict gets this long to reach the screen first
_LABELS_AT_ONCE = 20


class Publisher:
    def __init__(
        self, environment: Environment, sessions: SessionList, deliver: Callable[[DashboardState], object]
    ) -> None:
        self._environment = environment
        self._sessions = sessions
        self._deliver = deliver
        self._healths: dict[str, Health] = {}
        self._labels: dict[str, Label] = {}
        self._overview = Overview()
        self._next_overview_of: Analysis | None = None
        self._overview_at = inf
        self._deliver_at = 0.0
        self._delivered_at = 0.0

    @property
    def due(self) -> float:
        return min(self._overview_at, self._deliver_at)

    @property
    def judged(self) -> dict[str, Health]:
        return self._healths

    def note(self, path: str, health: Health, *, in_use: bool) -> None:
        before = self._healths.get(path)
        self._healths[path] = health
        self.refresh(at_once=in_use and (before is None or before.headline != health.headline))

    def forget(self, path: str) -> None:
        self._healths.pop(path, None)
        self._labels.pop(path, None)

    def refresh(self, *, at_once: bool = False) -> None:
        self._deliver_at = min(self._deliver_at, 0.0 if at_once else self._delivered_at + _CALM)

    def drop_overview(self) -> None:
        self._set_overview(Overview())

    def show_last_part(self, read_last_part: Callable[[], Analysis]) -> None:
        self._make_overview(lambda: overview(read_last_part(), is_partial=True))

    def schedule_overview(self, analysis: Analysis) -> None:
        self._next_overview_of = analysis
        delay = _HEAD_START if self._overview.chain else 0.0
        self._overview_at = min(self._overview_at, time.monotonic() + delay)

    def read_some_labels(self) -> bool:
        """Whether any were left to read."""
        if len(self._labels) >= len(self._sessions.order):
            return False
        unnamed = [path for path in self._sessions.order if path not in self._labels]
        self._labels |= {path: peek(Path(path)) for path in unnamed[:_LABELS_AT_ONCE]}
        self.refresh()
        return True

    def publish(self, focus: str | None, *, following: bool, ready: bool) -> None:
        """Do what is due."""
        analysis = self._next_overview_of
        if analysis and time.monotonic() >= self._overview_at:
            self._next_overview_of = None
            self._overview_at = inf
            if analysis.is_current:  # else it is about to be judged again, which schedules another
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

    def _set_overview(self, made: Overview) -> None:
        self._overview = made
        self._next_overview_of = None
        self._overview_at = inf
        self.refresh(at_once=True)

    def _state(self, focus: str | None, following: bool, ready: bool) -> DashboardState:
        open_paths = set(self._sessions.open_in(self._environment.processes))
        return DashboardState(
            sessions=tuple(self._row(path, open_paths) for path in self._sessions.order),
            focus=self._row(focus, open_paths) if focus else None,
            overview=self._overview,
            following=following,
            ready=ready,
            unreadable=tuple(self._sessions.unreadable),
        )

    def _row(self, path: str, open_paths: set[str]) -> SessionRow:
        health = self._healths.get(path)
        stamp = self._sessions.stamps.get(path)
        return SessionRow(
            path=path,
            modified=stamp.modified if stamp else 0.0,
            is_open=path in open_paths,
            was_written=path in self._sessions.written,
            label=health.label if health else self._labels.get(path),
            health=health,
        )
