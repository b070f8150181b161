"""One session as the monitor runs it: read a batch at a time, and judged again as time passes."""

import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..check.checker import QUIET, SessionChecker
from ..check.environment import Environment
from ..check.health import Health
from ..model.label import peek
from ..model.session import Session
from ..reader.scan import scan
from ..reader.source import Unreadable, open_transcript

LONG_LOAD = 16 << 20  # bytes; from here on, progress is worth showing
_PREVIEW = 2 << 20
_LOOK_AGAIN = (QUIET, 61, 301)  # seconds after a write at which a rule's answer can change by itself


class SessionTask:
    def __init__(self, path: Path, environment: Environment) -> None:
        self.checker = SessionChecker(path, environment)
        self.health: Health | None = None
        self.analysis: Analysis | None = None  # None until the whole file has been read
        self._reading: Generator[float] | None = self.checker.catch_up()
        self._written_at: float | None = None  # by our own clock, as the file's may be another machine's
        self._due: list[float] = []
        self._journal_size = 0

    @property
    def is_reading(self) -> bool:
        return self._reading is not None

    @property
    def is_judged(self) -> bool:
        return self.health is not None and self.health.loading is None

    @property
    def is_done(self) -> bool:
        """Read and settled, so that dropping it loses nothing."""
        return not self.is_reading and (self.analysis is None or self.analysis.settled)

    @property
    def due(self) -> float:
        return self._due[0] if self._due else float("inf")

    def wake(self) -> None:
        """Start reading if there is anything new."""
        if self._reading is None and self.checker.is_behind:
            self._reading = self.checker.catch_up()
            self._written_at = time.monotonic()

    def judge_soon(self) -> None:
        self._due.insert(0, 0.0)

    def check_journal(self) -> None:
        """Another process may have acknowledged something, or a hook recorded a start."""
        with suppress(OSError):
            if (
                self.health
                and (size := self.checker.environment.journal(self.health.session_id).path.stat().st_size)
                != self._journal_size
            ):
                self._journal_size = size
                self.judge_soon()

    def step(self) -> bool:
        """Do a little of what is pending. Whether there is something new to show."""
        before = self.health
        try:
            if self._reading:
                self._read()
            elif self.due <= time.monotonic():
                self.wake()
                if not self._reading:
                    self._judge()
            else:
                return False
        except Unreadable as error:
            self._reading, self.analysis, self._due = None, None, []
            self.health = replace(self._unjudged(), problem=error.cause)
        return self.health != before or not self._reading

    def close(self) -> None:
        if self._reading:
            self._reading.close()

    def preview(self) -> Analysis | None:
        """The end of the file alone, to show while the rest loads."""
        session = Session(self.checker.path)
        with suppress(Unreadable, OSError), open_transcript(session.path) as file:
            size = file.seek(0, 2)
            session.add(scan(file, max(0, size - _PREVIEW), size))
            analysis = Analysis(session, self.checker.environment.settings, now=time.time(), settled=False)
            self.health = replace(self._unjudged(), loading=0.0, tokens=analysis.tokens, window=analysis.window)
            return analysis
        return None

    def _read(self) -> None:
        assert self._reading
        share = next(self._reading, None)
        if share is None:
            self._reading = None
            if self._written_at is None:
                age = max(0.0, time.time() - self.checker.main.checkpoint.stamp.modified)
                self._written_at = time.monotonic() - age
            self._judge()
        elif self.checker.main.unread >= LONG_LOAD or (self.health and self.health.loading is not None):
            self.analysis = None
            known = self.health if self.health and self.health.loading is not None else self._unjudged()
            self.health = replace(known, loading=round(share, 2))

    def _judge(self) -> None:
        assert self._written_at is not None
        now = time.monotonic()
        self._due = [moment for delay in _LOOK_AGAIN if (moment := self._written_at + delay) > now]
        self.health, self.analysis = self.checker.judge(settled=now >= self._written_at + QUIET)

    def _unjudged(self) -> Health:
        path = self.checker.path
        label = self.health.label if self.health else peek(path)
        return Health(path, label.session_id or path.stem, label)
