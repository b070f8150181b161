"""When a read is too old to write from. The rule and the hook both go by this."""

from .. import words
from ..model.index import any_between
from ..transcript.entry import Call
from .analysis import Analysis


def staleness(analysis: Analysis, read: Call, row: int, when: float) -> str:
    """How old a read is at a later row and time, in words, or "" while it is fresh."""
    read_at = analysis.index.time[read.row]
    age = when - read_at if 0 < read_at < when else 0.0
    if age >= analysis.limits.stale_read_minutes * 60:
        return f"{words.duration(age)} earlier"
    if any_between(analysis.compactions, read.row, row):
        return f"{words.duration(age)} earlier, before a compaction"
    return ""
