"""One session as the monitor runs it: read a batch at a time, and judged again as time passes."""

import time
from collections.abc import Generator
from math import inf
from pathlib import Path

from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..check.cache_key import CachedHealth
from ..check.checker import SessionChecker, failed_health
from ..check.environment import Environment
from ..check.health import Health
from ..model.label import read_label
from ..model.session import Session
from ..reader.scan import scan
from ..reader.source import open_transcript
from ..views.status import Status, status_of

LONG_LOAD = 16 << 20  # bytes; from here on, progress is worth showing
_LAST_PART = 2 << 20


class SessionTask:
    def __init__(self, path: Path, environment: Environment) -> None:
        self.path = path
        self.health: Health | None = None
        self.analysis: Analysis | None = None  # None until the whole file has been read
        self.status: Status | None = None
        self.due = inf  # when to judge it again, by the monotonic clock
        self._environment = environment
        self._checker = SessionChecker(path, environment)
        self._reading: Generator[float] | None = self._checker.catch_up()

    @property
    def is_reading(self) -> bool:
        return self._reading is not None

    @property
    def is_checked(self) -> bool:
        return self.health is not None and self.health.loading is None

    @property
    def is_done(self) -> bool:
        """Read, and with nothing that time could change unnoticed, so that dropping it loses nothing."""
        return not self.is_reading and (self.due == inf or (self.cacheable_result is not None and self.due > 0))

    @property
    def cacheable_result(self) -> CachedHealth | None:
        """Its health with what that depends on, if nothing more is expected of the session."""
        cache_key = self._checker.cache_key
        return (
            CachedHealth(cache_key, self.health)
            if cache_key and self.health and self.analysis and not self.is_reading
            else None
        )

    def wake(self) -> None:
        """Start reading if there is anything new."""
        if self._reading is None and self._checker.is_behind:
            self._reading = self._checker.catch_up()

    def refresh_inputs(self, *, at_subagents: bool) -> None:
        """Notice what no event on the transcript announces: an acknowledgement, a process, a subagent's write."""
        if self.analysis is None:
            return
        if self._checker.has_new_inputs:
            self.due = 0.0
        if at_subagents and self.analysis.inputs.processes:
            self.wake()

    def step(self) -> bool:
        """Do a little of what is pending. Whether there is something new to show."""
        if not self._reading and time.monotonic() < self.due:
            return False
        before = self.health
        try:
            self.wake()
            if self._reading:
                self._read(self._reading)
            else:
                self._judge()
        except Exception as error:
            self._reading = None
            self.analysis = None
            self.status = None
            self.due = inf
            self.health = failed_health(self.path, error)
            if before:
                self.health = replace(self.health, session_id=before.session_id, label=before.label)
        return self.health != before or not self._reading

    def close(self) -> None:
        if self._reading:
            self._reading.close()

    def read_last_part(self) -> Analysis:
        """The end of the file alone, to show while the rest loads."""
        session = Session(self.path)
        with open_transcript(self.path) as file:
            size = file.seek(0, 2)
            session.add(scan(file, max(0, size - _LAST_PART), size))
        analysis = Analysis(session, self._environment.inputs_for(session.identity, modified=0.0, settled=False))
        self.health = replace(self._loading(), tokens=analysis.tokens, window=analysis.window)
        return analysis

    def _read(self, reading: Generator[float]) -> None:
        share = next(reading, None)
        if share is None:
            self._reading = None
            self._judge()
            if self._checker.has_grown:  # word of that came during the reading, and went unheard
                self.due = 0.0
        elif self._checker.bytes_to_read >= LONG_LOAD or (self.health and not self.is_checked):
            self.analysis = None
            self.health = replace(self._loading(), loading=round(share, 2))

    def _judge(self) -> None:
        checked = self._checker.evaluate()
        self.health, self.analysis = checked.health, checked.analysis
        self.status = status_of(self.analysis)
        self.due = self._checker.due

    def _loading(self) -> Health:
        if self.health and not self.is_checked:
            return self.health
        label = self.health.label if self.health else read_label(self.path)
        return Health(path=self.path, session_id=label.session_id or self.path.stem, label=label, loading=0.0)
