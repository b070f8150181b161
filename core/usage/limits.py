"""Stores the usage limits that Claude Code reports to the status line, and judges the pace at which they are used."""

from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import msgspec

from .. import words
from ..check.environment import Environment
from ..client.hook_protocol import LimitName, LimitReport
from ..errors import TipwatchError
from ..store.writing import atomic_write
from ..transcript.entry import key_of

WINDOW_SECONDS: dict[LimitName, int] = {"five_hour": 5 * 3600, "seven_day": 7 * 86_400}
HOW_TO_GET_LIMITS = (
    "Claude Code reports usage limits to the status line, for subscribers only. Run `tipwatch install`; if you have "
    "your own status line, have it pipe its input to `tipwatch statusline --segment`."
)
_LABELS: dict[LimitName, str] = {"five_hour": "5-hour", "seven_day": "week"}
_RECENT_SHARE = 0.2  # The pace is measured over this share of the window: an hour, or about a day and a half.
_MIN_PACE_SHARE = 0.03  # A shorter time shows no pace.
_OLD_SECONDS = 600
_NEARLY_USED = 90
_MIN_REFRESH_SECONDS = 60


class Reading(NamedTuple):
    percent: float
    resets_at: float
    first_seen: float
    seen_at: float


Readings = dict[LimitName, list[Reading]]


class Limit(NamedTuple):
    name: LimitName
    readings: tuple[Reading, ...]  # Those of the current window, oldest first.

    @property
    def latest(self) -> Reading:
        return self.readings[-1]

    @property
    def started(self) -> float:
        return self.latest.resets_at - WINDOW_SECONDS[self.name]

    @property
    def is_reached(self) -> bool:
        return self.latest.percent >= 100

    def runs_out_at(self, now: float) -> float:
        """Return when the limit will be reached at the recent pace, or 0 if the window resets before that."""
        window = WINDOW_SECONDS[self.name]
        if now - self.started < window * _MIN_PACE_SHARE or self.is_reached:
            return 0.0
        # One reading shows only the average pace.
        since = max(now - window * _RECENT_SHARE, self.started) if len(self.readings) > 1 else self.started
        percent = self._percent_at(since)
        if (rise := self.latest.percent - percent) <= 0:
            return 0.0
        full_at = now + (100 - self.latest.percent) * (now - since) / rise
        return full_at if full_at < self.latest.resets_at else 0.0

    def _percent_at(self, when: float) -> float:
        """Return the share that was used at a time, assuming an even rise between two readings."""
        points = [(self.started, 0.0), *((each.first_seen, each.percent) for each in self.readings)]
        for (start, before), (end, after) in pairwise(points):
            if start <= when < end:
                return before + (after - before) * (when - start) / (end - start)
        return self.latest.percent

    def needs_attention(self, now: float) -> bool:
        return self.latest.percent >= _NEARLY_USED or self.runs_out_at(now) > 0

    def brief(self, now: float) -> str:
        """Return a text such as "5-hour 87%", with the reading's age if it is old."""
        age = now - self.latest.seen_at
        used = "limit reached" if self.is_reached else f"{int(self.latest.percent)}%"
        return f"{_LABELS[self.name]} {used}" + f" ({words.age(age)} ago)" * (age >= _OLD_SECONDS)

    def with_reset(self, now: float) -> str:
        return f"{self.brief(now)}, resets {words.time_or_weekday(self.latest.resets_at, now)}"

    def with_pace(self, now: float) -> str:
        full_at = self.runs_out_at(now)
        return self.with_reset(now) + (f", runs out about {words.time_or_weekday(full_at, now)}" if full_at else "")


class LimitStore:
    """The limits of the account that one Claude Code config folder is logged in to."""

    def __init__(self, environment: Environment) -> None:
        account = key_of(ascii(str(environment.roots[0].absolute())))
        self._path = environment.journals.with_name(f"limits-{account:x}.json")
        self._last_read: tuple[int, Readings] = (0, {})

    def current(self, now: float) -> tuple[Limit, ...]:
        """Return the limits whose window has not been reset since they were reported."""
        stored = self._read()
        return tuple(Limit(name, tuple(stored[name])) for name in WINDOW_SECONDS if _is_open(stored.get(name), now))

    def record(self, reports: dict[LimitName, LimitReport], now: float, replied_at: float = 0.0) -> None:
        """Store what one session reported. `replied_at` is when the API last answered that session."""
        stored = self._read() if reports else {}
        updated = stored | {
            name: _with_report(stored.get(name, []), report, now, min(replied_at, now))
            for name, report in reports.items()
            if report.resets_at > now
        }
        if updated != stored:
            with suppress(OSError, TipwatchError):  # The limits are then not shown, and nothing is lost.
                self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with atomic_write(self._path, replace=True) as file:
                    file.write(msgspec.json.encode(updated))

    def _read(self) -> Readings:
        try:
            if (modified := self._path.stat().st_mtime_ns) != self._last_read[0]:  # The dashboard polls this.
                self._last_read = modified, msgspec.json.decode(self._path.read_bytes(), type=Readings)
            return self._last_read[1]
        except (OSError, msgspec.DecodeError):
            return {}


def _is_open(readings: list[Reading] | None, now: float) -> bool:
    return bool(readings and readings[-1].resets_at > now)


def _with_report(readings: list[Reading], report: LimitReport, now: float, replied_at: float) -> list[Reading]:
    """Return the readings with a report added, unless it is out of date.

    An idle session repeats the figures of its own last request, so a report that is lower than the stored one counts
    only if that request is newer.
    """
    new = Reading(report.percent, report.resets_at, now, now)
    if not readings:
        return [new]
    last = readings[-1]
    if (new.resets_at, new.percent) > (last.resets_at, last.percent):
        return [*readings, new] if new.resets_at == last.resets_at else [new]
    if (new.resets_at, new.percent) == (last.resets_at, last.percent):
        is_confirmed = replied_at >= last.seen_at + _MIN_REFRESH_SECONDS
        return [*readings[:-1], last._replace(seen_at=replied_at)] if is_confirmed else readings
    return [new._replace(first_seen=replied_at, seen_at=replied_at)] if replied_at > last.seen_at else readings
