"""Parses dates as people type them: `7d`, `yesterday`, `tuesday`, `12 Mar` or `2026-03-01T14:00`."""

import re
import time
from contextlib import suppress
from datetime import date, datetime, timedelta
from math import inf
from typing import NamedTuple

from .errors import TipwatchError

_AGO = re.compile(r"(\d{1,4})([hdw])")
_SECONDS = {"h": 3600, "d": 86_400, "w": 604_800}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_FORMATS = ("%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y")


class Period(NamedTuple):
    start: float = 0.0
    end: float = inf

    def overlaps(self, start: float, end: float) -> bool:
        return start < self.end and end >= self.start


def period_of(text: str) -> Period | None:
    """Return the local day or second that a text names, or the time since then for `7d`. Return None if it is none."""
    if ago := _AGO.fullmatch(text.lower()):
        return Period(time.time() - int(ago[1]) * _SECONDS[ago[2]])
    with suppress(ValueError, OverflowError, OSError):
        if day := _day_of(text.lower().removeprefix("last ")):
            start = datetime(day.year, day.month, day.day)
            return Period(start.timestamp(), (start + timedelta(days=1)).timestamp())
        moment = datetime.fromisoformat(text).timestamp()
        return Period(moment, moment + 1)
    return None


def start_of(text: str) -> float:
    return _required_period(text).start if text else 0.0


def end_of(text: str) -> float:
    """Return the end of a day or second, or the start of a period such as `7d`, which has no end."""
    if not text:
        return inf
    period = _required_period(text)
    return period.start if period.end == inf else period.end


def _required_period(text: str) -> Period:
    if period := period_of(text):
        return period
    raise TipwatchError(f"{text}: not a date such as 7d, yesterday, tuesday, 2026-03-01 or 2026-03-01T14:00")


def _day_of(text: str) -> date | None:
    """Return the day that a text names. Without a year, it is the latest such day that is not in the future."""
    today = date.today()
    if text in ("today", "yesterday"):
        return today - timedelta(days=text == "yesterday")
    if text in _WEEKDAYS:
        return today - timedelta(days=(today.weekday() - _WEEKDAYS.index(text) - 1) % 7 + 1)
    with suppress(ValueError):
        return date.fromisoformat(text)
    for candidate in (text, f"{text} {today.year}", f"{text} {today.year - 1}"):
        for form in _DAY_FORMATS:
            with suppress(ValueError):
                if (day := datetime.strptime(candidate, form).date()) <= today:
                    return day
    return None
