"""Decides when a read is too old to base a write on. The `stale-write` rule and the tool hook share this check."""

from collections.abc import Callable
from itertools import takewhile

from .. import words
from ..model.index import any_between, between
from ..transcript.content import ToolUse
from ..transcript.effect import Effect
from ..transcript.entry import Call
from ..transcript.listings import listed_whole
from .analysis import Analysis

_MAY_LIST = (Effect.OTHER, Effect.FETCH, Effect.SHELL)


def staleness(analysis: Analysis, read: Call, row: int, when: float, write: Callable[[], ToolUse]) -> str:
    """Describe the age of a read as of a write at a later index row and time, or return "" if it is not stale."""
    age = _age(analysis, read, row, when)
    is_remote = read.effect not in (Effect.READ, *Effect.FILE_CHANGES)
    return "" if age and is_remote and _was_listed_since(analysis, read, row, when, write()) else age


def _age(analysis: Analysis, read: Call, row: int, when: float) -> str:
    read_at = analysis.index.time[max(read.row, read.result)]  # A call may wait long for a permission.
    age = when - read_at if 0 < read_at < when else 0.0
    if age >= analysis.limits.stale_read_minutes * 60:
        return f"{words.duration(age)} earlier"
    if any_between(analysis.compactions, read.row, row):
        return f"{words.duration(age)} earlier, before a compaction"
    return ""


def _was_listed_since(analysis: Analysis, read: Call, row: int, when: float, write: ToolUse) -> bool:
    session = analysis.session
    later = reversed(between(analysis.index.calls, read.row + 1, row - 1))
    fresh = takewhile(lambda call: not _age(analysis, call, row, when), later)
    known = session.content(read.result).output
    return any(
        listed_whole(session.tool_use(call), session.content(call.result).output, write, known)
        for call in fresh
        if call.succeeded and call.result < row and call.effect in _MAY_LIST and call.server == read.server
    )
