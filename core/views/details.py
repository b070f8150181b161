"""The view model of a session's details: its prompt cache, the MCP reads in its context, and its setup."""

from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..model.prompt_cache import lifetime
from ..model.remote_reads import latest_remote_reads
from ..model.setup import SetupChange, current_setup
from ..transcript.entry import Flag
from .timeline import Mark, Timeline, compress_pauses, timeline

_MIN_HOOK_FAILURES = 3
_RECENT = 500  # How many of the latest requests, and of the latest hook failures, are examined.


class CacheExpiry(NamedTuple):
    at: float
    tokens: int

    def sentence(self, now: float) -> str:
        cost = f"writes {words.tokens(self.tokens)} tokens again"
        if now < self.at:
            return f"The cache expires in {words.duration(self.at - now)}. After that, the next prompt {cost}."
        return f"The cache expired {words.duration(now - self.at)} ago. The next prompt {cost}."


class RemoteRead(NamedTuple):
    what: str
    line: int
    time: float
    compacted: bool


class Details(NamedTuple):
    reads: Timeline
    writes: Timeline
    pauses: tuple[int, ...]  # The length, in seconds, of each pause during which the cache expired.
    expiry: CacheExpiry | None  # None if the session records no cache usage.
    held: tuple[RemoteRead, ...]
    failing_hooks: tuple[tuple[str, int], ...]  # Each hook command and its number of failures.
    setup: dict[str, str | None]
    changes: tuple[tuple[float, SetupChange], ...]


def _failing_hooks(analysis: Analysis) -> tuple[tuple[str, int], ...]:
    rows = analysis.index.rows_flagged(Flag.HOOK_FAILED)[-_RECENT:]
    counts = Counter(words.one_line(analysis.session.content(row).hook) for row in rows)
    return tuple((command, times) for command, times in counts.most_common() if times >= _MIN_HOOK_FAILURES)


def details(analysis: Analysis) -> Details:
    session = analysis.session
    time = analysis.index.time
    recent = analysis.requests[-_RECENT:]
    idle = []
    for position, (previous, request) in enumerate(pairwise(recent)):
        pause = time[request.row] - time[previous.row]
        if pause > lifetime(recent, position):
            idle.append((request.row, Mark(time[request.row], "idle", round(pause))))
    remote_reads = (
        RemoteRead(
            words.one_line(session.tool_use(call).summary),
            analysis.index.line[call.row],
            time[call.row],
            analysis.in_context.where(call.row) == "compacted",
        )
        for call in latest_remote_reads(session, analysis.tree.tip)[-100:]
    )
    first = len(analysis.requests) - len(recent)
    return Details(
        compress_pauses(timeline(analysis, analysis.requests.cache_read, first, idle)),
        compress_pauses(timeline(analysis, analysis.requests.cache_write, first, idle)),
        tuple(mark.size for _, mark in idle),
        CacheExpiry(analysis.cache_expiry, analysis.tokens) if analysis.cache_expiry else None,
        tuple(remote_reads),
        _failing_hooks(analysis),
        current_setup(session, analysis.requests),
        tuple((time[change.row], change) for change in analysis.changes[-50:]),
    )
