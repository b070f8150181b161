"""Turns what the monitor knows into boards, no more often than anyone could read them."""

import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from ..analysis.analysis import Analysis
from ..check.environment import Environment, next_client
from ..check.health import Health
from ..model.label import Label, peek
from ..views.overview import Overview, overview, preview
from .session_list import SessionList
from .state import DashboardState, SessionRow

_NEVER = float("inf")
_CALM = 0.25  # seconds between boards with nothing urgent in them
_HEAD_START = 0.08  # drawing holds the interpreter, so a new verdict gets this long to reach the screen first
_LABELS_AT_ONCE = 20


class Publisher:
    def __init__(
        self, environment: Environment, session_list: SessionList, deliver: Callable[[DashboardState], object]
    ) -> None:
        self._surroundings, self._sessions, self._deliver = environment, session_list, deliver
        self._healths: dict[str, Health] = {}
        self._labels: dict[str, Label] = {}
        self._overview = Overview()
        self._undrawn: Analysis | None = None
        self._draw_at, self._deliver_at, self._delivered_at = _NEVER, 0.0, 0.0

    @property
    def due(self) -> float:
        return min(self._draw_at, self._deliver_at)

    def has_judged(self, path: str) -> bool:
        return path in self._healths

    def note(self, path: str, health: Health, *, in_use: bool) -> None:
        before, self._healths[path] = self._healths.get(path), health
        self.refresh(at_once=in_use and (before is None or before.headline != health.headline))

    def forget(self, path: str) -> None:
        self._healths.pop(path, None)
        self._labels.pop(path, None)

    def refresh(self, *, at_once: bool = False) -> None:
        self._deliver_at = min(self._deliver_at, 0.0 if at_once else self._delivered_at + _CALM)

    def clear(self, last_part: Analysis | None = None) -> None:
        """Drop the picture of the session in focus, or put that of its last part in its place."""
        self._overview, self._undrawn, self._draw_at = preview(last_part) if last_part else Overview(), None, _NEVER
        self.refresh(at_once=True)

    def draw(self, analysis: Analysis) -> None:
        self._undrawn = analysis
        self._draw_at = min(self._draw_at, time.monotonic() + _HEAD_START * bool(self._overview.chain))

    def read_some_labels(self) -> bool:
        """Whether any were left to read."""
        if len(self._labels) >= len(self._sessions.order):
            return False
        unnamed = [path for path in self._sessions.order if path not in self._labels]
        self._labels |= {path: peek(Path(path)) for path in unnamed[:_LABELS_AT_ONCE]}
        self.refresh()
        return True

    def present(self, focus: str | None, *, following: bool, ready: bool) -> None:
        """Do what is due."""
        if self._undrawn and time.monotonic() >= self._draw_at:
            analysis, self._undrawn, self._draw_at = self._undrawn, None, _NEVER
            # One that has grown since it was judged is about to be judged, and drawn, again.
            if analysis.rows == len(analysis.index):
                running = (process.version for process in self._surroundings.processes)
                client = next_client(self._newest_version, analysis.index.version, *running)
                self._overview, self._deliver_at = overview(analysis, client, self._overview.outlook), 0.0
        if time.monotonic() >= self._deliver_at:
            self._delivered_at, self._deliver_at = time.monotonic(), _NEVER
            live = set(self._sessions.open_in(self._surroundings.processes))
            sessions = tuple(self._listed(path, live) for path in self._sessions.order)
            self._deliver(
                DashboardState(sessions, self._listed(focus, live) if focus else None, self._overview, following, ready)
            )

    def _listed(self, path: str, live: set[str]) -> SessionRow:
        health, stamp = self._healths.get(path), self._sessions.stamps.get(path)
        label = health.label if health else self._labels.get(path)
        return SessionRow(
            path, stamp.modified if stamp else 0.0, path in live, path in self._sessions.written, label, health
        )

    @cached_property
    def _newest_version(self) -> str:
        return self._surroundings.newest_version()
