"""Decides when a read is too old to base a write on. The `stale-write` rule and the tool hook share this check."""

from .. import words
from ..model.index import any_between
from ..transcript.entry import Call
from .analysis import Analysis


def staleness(analysis: Analysis, read: Call, row: int, when: float) -> str:
    """Describe the age of a read as of a later index row and time, or return "" if the read is not stale."""
    read_at = analysis.index.time[read.row]
    age = when - read_at if 0 < read_at < when else 0.0
    if age >= analysis.limits.stale_read_minutes * 60:
        return f"{words.duration(age)} earlier"
    if any_between(analysis.compactions, read.row, row):
        return f"{words.duration(age)} earlier, before a compaction"
    return ""
