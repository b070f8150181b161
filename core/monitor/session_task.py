"""The monitor's task for one session: reads it one batch at a time, and rechecks it as time passes."""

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

MIN_BYTES_FOR_PROGRESS = 16 << 20  # Progress is shown for a read of at least this many bytes.
_LAST_PART = 2 << 20


class SessionTask:
    def __init__(self, path: Path, environment: Environment) -> None:
        self.path = path
        self.health: Health | None = None
        self.analysis: Analysis | None = None  # None until the whole file has been read.
        self.status: Status | None = None
        self.due = inf  # The monotonic time of the next check.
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
        """Return whether the task can be dropped: the file is read, and any later recheck is left to the cache key."""
        if self.is_reading:
            return False
        return self.due == inf or (self.cacheable_result is not None and self.due > 0)

    @property
    def cacheable_result(self) -> CachedHealth | None:
        """Return the session's health with its cache key, or None if the session is still expected to change."""
        cache_key = self._checker.cache_key
        if cache_key and self.health and self.analysis and not self.is_reading:
            return CachedHealth(cache_key, self.health)
        return None

    def wake(self) -> None:
        """Start reading if the session's transcripts have changed."""
        if self._reading is None and self._checker.is_behind:
            self._reading = self._checker.catch_up()

    def refresh_inputs(self, *, at_subagents: bool) -> None:
        """Poll for changes that cause no event on the transcript: acknowledgements, processes and subagent writes."""
        if self.analysis is None:
            return
        if self._checker.has_new_inputs:
            self.due = 0.0
        if at_subagents and self.analysis.inputs.processes:
            self.wake()

    def step(self) -> bool:
        """Do one small step of pending work, and return whether there is something new to show."""
        if not self._reading and time.monotonic() < self.due:
            return False
        before = self.health
        try:
            self.wake()
            if self._reading:
                self._read(self._reading)
            else:
                self._evaluate()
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
        """Return an analysis of only the end of the transcript, to show while the rest loads."""
        session = Session(self.path)
        with open_transcript(self.path) as file:
            size = file.seek(0, 2)
            session.add(scan(file, max(0, size - _LAST_PART), size))
        analysis = Analysis(session, self._environment.inputs_for(session.identity, modified=0.0, settled=False))
        self.health = replace(self._loading_health(), tokens=analysis.tokens, window=analysis.window)
        return analysis

    def _read(self, reading: Generator[float]) -> None:
        fraction = next(reading, None)
        if fraction is None:
            self._reading = None
            self._evaluate()
            if self._checker.has_grown:  # A file event that arrived during the read was ignored.
                self.due = 0.0
        elif self._checker.bytes_to_read >= MIN_BYTES_FOR_PROGRESS or (self.health and not self.is_checked):
            self.analysis = None
            self.health = replace(self._loading_health(), loading=round(fraction, 2))

    def _evaluate(self) -> None:
        checked = self._checker.evaluate()
        self.health = checked.health
        self.analysis = checked.analysis
        self.status = status_of(self.analysis)
        self.due = self._checker.due

    def _loading_health(self) -> Health:
        if self.health and not self.is_checked:
            return self.health
        label = self.health.label if self.health else read_label(self.path)
        return Health(path=self.path, session_id=label.session_id or self.path.stem, label=label, loading=0.0)
