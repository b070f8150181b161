"""Formats numbers, times and untrusted text for display."""

import re
import time
from datetime import date

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_UNITS = (("day", "d", 86_400), ("hour", "h", 3_600), ("minute", "min", 60), ("second", "s", 1))


def sanitize(text: str) -> str:
    """Make text safe for a terminal by replacing control characters, direction overrides and lone surrogates."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, limit: int = 200) -> str:
    flat = sanitize(" ".join(text[: limit * 8].split()))
    return flat if len(flat) <= limit else flat[: limit - 1].rstrip() + "…"


def is_safe_name(name: str) -> bool:
    """Return whether a name, such as a session id, is safe to use in a path or a command."""
    return re.fullmatch(r"[\w-]+", name) is not None


def count(number: int, noun: str, plural: str = "") -> str:
    if number != 1:
        noun = plural or noun + "s"
    return f"{number:,} {noun}"


def tokens(number: int) -> str:
    if number >= 999_950_000:
        return f"{number / 1e9:.1f}".removesuffix(".0") + "B"
    if number >= 999_500:
        return f"{number / 1e6:.1f}".removesuffix(".0") + "M"
    return f"{round(number / 1000)}k" if number >= 1000 else str(number)


def duration(seconds: float) -> str:
    """Format a duration in the largest unit that gives a count of about two or more: "8 days", "72 minutes"."""
    name, _, size = next((unit for unit in _UNITS if seconds >= 1.95 * unit[2]), _UNITS[-1])
    return count(round(seconds / size), name)


def age(seconds: float) -> str:
    """Format a duration for a narrow column: "3 s", "2 d"."""
    _, letter, size = next((unit for unit in _UNITS if seconds >= unit[2]), _UNITS[-1])
    return f"{int(max(seconds, 0) // size)} {letter}"


def date_time(when: float) -> str:
    """Format a timestamp as a local date and time: "5 Apr 02:15"."""
    return time.strftime("%d %b %H:%M", time.localtime(when)).lstrip("0") if when else "no time"


def date_time_with_year(when: float) -> str:
    return time.strftime("%d %b %Y %H:%M", time.localtime(when)).lstrip("0")


def day(when: float) -> str:
    """Format a timestamp as a heading for its local day: "Today", "Yesterday" or "Tuesday 3 March 2026"."""
    days_ago = (date.today() - date.fromtimestamp(when)).days
    return {0: "Today", 1: "Yesterday"}.get(days_ago) or time.strftime("%A %d %B %Y", time.localtime(when)).replace(
        " 0", " "
    )


def time_or_date(when: float, reference: float) -> str:
    """Format `when` as a time of day if it is on the same day as `reference`, and as a date otherwise."""
    if not when:
        return ""
    local = time.localtime(when)
    same_day = local[:3] == time.localtime(reference)[:3]
    return time.strftime("%H:%M", local) if same_day else time.strftime("%d %b", local).lstrip("0")


def time_or_weekday(when: float, reference: float) -> str:
    """Format a time within a week of `reference`: "14:00", or "Fri 14:00" if it is half a day or more away."""
    return time.strftime("%H:%M" if abs(when - reference) < 43_200 else "%a %H:%M", time.localtime(when))


def iso(when: float) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(when)) if when else None


def without_bold(markdown: str) -> str:
    """Remove the marks around bold text, but not the `**` of a glob pattern."""
    return re.sub(r"(?<![/*])\*\*(?![\s/*])([^\n]{1,500}?)(?<![\s/*])\*\*(?!/)", r"\1", markdown)
