"""Finds the loops in which a session spends tokens without progress: calls, Stop hooks, timers and nested subagents."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeVar

from ..model.call_loops import makes_progress, repeating_calls
from ..model.index import any_between, between
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind, Request

if TYPE_CHECKING:  # It is slow to import, and a cached usage report needs only `multiplying`.
    from .analysis import Analysis

Agent = TypeVar("Agent")
LoopKind = Literal["calls", "stop hook", "timer", "subagents"]

_MIN_STOP_BLOCKS = 5
_MIN_TIMER_TURNS = 20
_MIN_NESTED_SUBAGENTS = 20
_MIN_COLD_TOKENS = 10_000
_MAX_CALLS_SINCE = 4  # After this many other calls, the model has moved on.
_MISSED_FIRINGS = 3  # A timer that has been silent for this many intervals has stopped.
_QUIET_SUBAGENT_SECONDS = 600


class Loop(NamedTuple):
    kind: LoopKind
    first: int  # The first and the last row of the session that belong to it.
    last: int
    repeats: int
    is_ongoing: bool
    requests: int
    tokens: int


def find_loops(analysis: Analysis) -> list[Loop]:
    return [*_call_loops(analysis), *_stop_hook_loops(analysis), *_timer_loops(analysis), *_subagent_loops(analysis)]


def _loop(analysis: Analysis, kind: LoopKind, rows: list[int], *, is_ongoing: bool) -> Loop:
    """Return the loop whose repetitions are at `rows`. It includes the request that answers the last of them."""
    requests = analysis.index.requests
    first, end = requests.first_from(rows[0] + 1), min(requests.first_from(rows[-1] + 1) + 1, len(requests))
    tokens = sum(requests.tokens[first:end]) + sum(requests.output[first:end])
    last = requests.row[end - 1] if first < end else rows[-1]
    return Loop(kind, rows[0], last, len(rows), is_ongoing, end - first, tokens)


def _user_acted_between(analysis: Analysis, after: int, upto: int) -> bool:
    index = analysis.index
    if Kind.PROMPT in index.kind[after + 1 : upto + 1]:
        return True
    return any(index.flags[row] & (Flag.INTERRUPT | Flag.QUEUED_PROMPT | Flag.EXITED) for row in range(after, upto + 1))


def _turn_ended_after(analysis: Analysis, row: int) -> bool:
    index = analysis.index
    if _user_acted_between(analysis, row, len(index) - 1):
        return True
    # A reply's own end of turn does not count, because a Stop hook can still block it.
    later = range(row + 1, len(index))
    return any(index.flags[at] & Flag.ENDS_TURN and index.kind[at] != Kind.REPLY for at in later)


def _call_loops(analysis: Analysis) -> Iterator[Loop]:
    calls = analysis.index.calls
    for positions in repeating_calls(analysis.session):
        rows = [calls[position].row for position in positions]
        reply = analysis.tree.reply[analysis.tree.tip]
        has_moved_on = (
            len(calls) - 1 - positions[-1] >= _MAX_CALLS_SINCE or analysis.index.flags[reply] & Flag.ENDS_TURN
        )
        yield _loop(analysis, "calls", rows, is_ongoing=not (has_moved_on or _turn_ended_after(analysis, rows[-1])))


def _stop_hook_loops(analysis: Analysis) -> Iterator[Loop]:
    def progress_between(after: int, upto: int) -> bool:
        return any(makes_progress(analysis.session, call) for call in between(analysis.index.calls, after, upto))

    for _, blocks in groupby(analysis.index.rows_flagged(Flag.STOP_BLOCKED), analysis.tree.opener.__getitem__):
        runs: list[list[int]] = [[]]
        for row in blocks:
            if runs[-1] and progress_between(runs[-1][-1], row):
                runs.append([])
            runs[-1].append(row)
        for rows in runs:
            if len(rows) >= _MIN_STOP_BLOCKS:
                has_ended = _turn_ended_after(analysis, rows[-1]) or progress_between(rows[-1], len(analysis.index))
                yield _loop(analysis, "stop hook", rows, is_ongoing=not has_ended)


def _timer_loops(analysis: Analysis) -> Iterator[Loop]:
    index = analysis.index
    fired = {analysis.requests.first_from(row): row for row in index.rows_flagged(Flag.SCHEDULED)}
    cold = [row for at, row in fired.items() if at < len(analysis.requests) and _is_cold(analysis.requests[at])]
    if len(cold) < _MIN_TIMER_TURNS:
        return
    runs: list[list[int]] = []
    for row in cold:
        if not runs or _user_acted_between(analysis, runs[-1][-1], row):
            runs.append([])
        runs[-1].append(row)
    answered = [row for at, row in fired.items() if at < len(analysis.requests)]
    for rows in runs:
        if len(rows) >= _MIN_TIMER_TURNS:
            interval = index.time[rows[-1]] - index.time[rows[-2]]
            is_ongoing = (
                not _user_acted_between(analysis, rows[-1], len(index) - 1)
                and not any_between(answered, rows[-1], len(index))
                and analysis.inputs.clock.is_before(index.time[rows[-1]] + _MISSED_FIRINGS * interval)
            )
            yield _loop(analysis, "timer", rows, is_ongoing=is_ongoing)


def _is_cold(request: Request) -> bool:
    return request.cache_write >= max(_MIN_COLD_TOKENS, request.cache_read)


def multiplying(spans: Mapping[Agent, tuple[float, float]], is_nested: Callable[[Agent], bool]) -> list[list[Agent]]:
    """Return each burst in which a session's subagents started many of their own. `spans` are their start and end."""
    if len(spans) < _MIN_NESTED_SUBAGENTS:
        return []
    bursts: list[list[Agent]] = []
    quiet_at = 0.0
    for agent in sorted(filter(is_nested, spans), key=spans.__getitem__):
        started, ended = spans[agent]
        if started >= quiet_at:
            bursts.append([])
        bursts[-1].append(agent)
        quiet_at = max(quiet_at, ended + _QUIET_SUBAGENT_SECONDS)
    return [burst for burst in bursts if len(burst) >= _MIN_NESTED_SUBAGENTS]


def _subagent_loops(analysis: Analysis) -> Iterator[Loop]:
    spans = {subagent: (subagent.outline.started, subagent.outline.ended) for subagent in analysis.family.subagents}
    is_busy = any(process.status not in ("idle", "shell") for process in analysis.inputs.processes)
    for burst in multiplying(spans, lambda subagent: subagent.metadata.is_nested):
        outlines = [subagent.outline for subagent in burst]
        row = analysis.family.row_at_time(outlines[0].started)
        if row != NONE:
            quiet_at = max(outline.ended for outline in outlines) + _QUIET_SUBAGENT_SECONDS
            is_ongoing = is_busy and analysis.inputs.clock.is_before(quiet_at)
            requests, tokens = sum(each.requests for each in outlines), sum(each.tokens for each in outlines)
            yield Loop("subagents", row, row, len(burst), is_ongoing, requests, tokens)
