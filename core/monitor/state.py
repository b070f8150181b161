"""Everything that the dashboard shows at one moment."""

from typing import NamedTuple

from ..check.health import Health
from ..model.label import Label
from ..views.overview import Overview


class SessionRow(NamedTuple):
    path: str
    modified: float
    is_open: bool = False  # in a running process
    was_written: bool = False  # since the monitor started
    label: Label | None = None  # None: not read yet, as for the next
    health: Health | None = None

    @property
    def in_trouble(self) -> bool:
        return self.health is not None and self.health.needs_attention

    def matches(self, text: str, *, faults_only: bool) -> bool:
        if faults_only and not self.in_trouble:
            return False
        return not text or text.lower() in " ".join((*(self.label or ()), self.path.rpartition("/")[2])).lower()


class DashboardState(NamedTuple):
    sessions: tuple[SessionRow, ...] = ()
    focus: SessionRow | None = None
    overview: Overview = Overview()
    following: bool = True
    ready: bool = False  # the first scan is done
    unreadable: tuple[str, ...] = ()  # the folders that could not be listed, each with the cause

    @property
    def alarmed_elsewhere(self) -> list[Health]:
        """The other sessions in use that need attention, alarms first."""
        return [
            session.health for session in self._troubled if session.health and (session.is_open or session.was_written)
        ]

    @property
    def next_in_trouble(self) -> SessionRow | None:
        """One in use, if there is any; else the next older one, and round again."""
        troubled, here = self._troubled, self.focus.modified if self.focus else 0.0
        in_use = [session for session in troubled if session.is_open or session.was_written]
        older = [session for session in self.sessions if session.in_trouble and session.modified < here]
        return next(iter([*in_use, *older, *troubled]), None)

    @property
    def _troubled(self) -> list[SessionRow]:
        others = (s for s in self.sessions if s.in_trouble and (self.focus is None or s.path != self.focus.path))
        return sorted(others, key=lambda session: session.health is None or session.health.verdict != "alarm")
