"""The quiet side of a session: its cache, the MCP reads that it holds, and its setup."""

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

_KEEPS_FAILING = 3  # times
_RECENT = 500  # requests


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
    pauses: tuple[int, ...]  # the seconds of each that outlasted the cache
    expiry: CacheExpiry | None  # None: this session records no use of the cache
    held: tuple[RemoteRead, ...]
    failing_hooks: tuple[tuple[str, int], ...]  # each command, and how often it failed
    setup: dict[str, str | None]
    changes: tuple[tuple[float, SetupChange], ...]


def _failing_hooks(analysis: Analysis) -> tuple[tuple[str, int], ...]:
    rows = analysis.index.rows_flagged(Flag.HOOK_FAILED)[-_RECENT:]
    counts = Counter(words.one_line(analysis.session.content(row).hook) for row in rows)
    return tuple((command, times) for command, times in counts.most_common() if times >= _KEEPS_FAILING)


def details(analysis: Analysis) -> Details:
    session, time, recent = analysis.session, analysis.index.time, analysis.requests[-_RECENT:]
    pauses = ((at, b.row, time[b.row] - time[a.row]) for at, (a, b) in enumerate(pairwise(recent)))
    idle = [(row, Mark(time[row], "idle", round(pause))) for at, row, pause in pauses if pause > lifetime(recent, at)]
    held = (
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
        tuple(held),
        _failing_hooks(analysis),
        current_setup(session, analysis.requests),
        tuple((time[change.row], change) for change in analysis.changes[-50:]),
    )
