"""Context and cache over time, thinned to what a chart can show."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from ..analysis.analysis import Analysis
from ..analysis.moves import Move, MoveKind

ZOOMS = (0, 2000, 200, 40)  # how many of the latest requests; 0 is all
_BUCKETS = 150
_MOST_MARKS = 2000
_LEAD_IN = 20  # requests
_TOO_SMALL = 0.3
_PAUSE = 1800  # seconds
Point = tuple[float, int]


class Mark(NamedTuple):
    time: float
    kind: Literal["compaction", "setup", "rewind", "burst", "jump", "idle"]
    size: int = 0  # snapshots, turns or seconds


class Timeline(NamedTuple):
    points: tuple[Point, ...]
    marks: tuple[Mark, ...]
    requests: int
    whole: bool  # not zoomed
    rows: tuple[int, ...] = ()  # of the points
    clock: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the real time at its start, middle and end, once squeezed


def compress_pauses(line: Timeline) -> Timeline:
    """With long pauses shortened and marked, so that one night does not fill the chart."""
    real = sorted({when for when, _ in line.points} | {mark.time for mark in line.marks})
    if len(real) < 2:
        return line._replace(clock=(real[0],) * 3) if real else line
    gaps = [later - earlier for earlier, later in pairwise(real)]
    usual = sorted(gaps)[(len(gaps) - 1) * 9 // 10]
    longest = max(usual, sum(min(gap, usual) for gap in gaps) / 12)
    shown = dict(zip(real, accumulate((min(gap, longest) for gap in gaps), initial=0.0), strict=True))
    pauses = [
        Mark(shown[when] + longest / 2, "idle", round(gap))
        for when, gap in zip(real, gaps, strict=False)
        if gap > max(longest, _PAUSE) and not any(mark.kind == "idle" for mark in line.marks)
    ]
    middle = min(real, key=lambda when: abs(shown[when] - shown[real[-1]] / 2))
    return line._replace(
        points=tuple((shown[when], value) for when, value in line.points),
        marks=(*(mark._replace(time=shown[mark.time]) for mark in line.marks), *pauses),
        clock=(real[0], middle, real[-1]),
    )


def context_timelines(analysis: Analysis, moves: list[Move]) -> tuple[Timeline, ...]:
    """The whole session, and then each closer look that shows less."""
    requests, marks = analysis.requests, _marks(analysis, moves)
    zooms = [zoom for zoom in ZOOMS if zoom * 1.5 < len(requests)]
    return tuple(timeline(analysis, requests.tokens, len(requests) - zoom if zoom else 0, marks) for zoom in zooms)


def close_up(analysis: Analysis, row: int) -> Timeline | None:
    """From a little before a row to the end, if on the whole timeline that would be too small to read."""
    requests = analysis.requests
    position = requests.first_from(row)
    after = len(requests) - position
    first = position - max(after, _LEAD_IN)
    if first < len(requests) * (1 - _TOO_SMALL):
        return None
    return timeline(analysis, requests.tokens, first, _marks(analysis, analysis.moves))


def timeline(analysis: Analysis, values: Sequence[int], first: int, marks: Sequence[tuple[int, Mark]]) -> Timeline:
    """Of a value for each request, from the request at the position `first` on."""
    picked = _thin(values, first)
    rows = [analysis.requests.row[position] for position in picked]
    # A clock that steps back must not fold the line over itself.
    times = list(accumulate(map(analysis.session.time_near, rows), max))
    whole = first == 0
    placed = []
    for row, mark in marks:
        if rows and (whole or row >= rows[0]):
            at = bisect_left(rows, row)
            latest = times[at] if at < len(times) else max(times[-1], mark.time)
            placed.append(mark._replace(time=min(max(mark.time, times[max(at - 1, 0)]), latest)))
    points = tuple((when, values[position]) for when, position in zip(times, picked, strict=True))
    return Timeline(points, tuple(placed), len(values) - first, whole, tuple(rows))


def _thin(values: Sequence[int], first: int) -> Sequence[int]:
    """The positions of each bucket's ends and extremes, so that no peak or fall is lost."""
    size = (len(values) - first) // _BUCKETS
    if size < 4:
        return range(first, len(values))
    kept = set()
    for start in range(first, len(values), size):
        bucket = values[start : start + size]
        kept |= {start + at for at in (0, bucket.index(min(bucket)), bucket.index(max(bucket)), len(bucket) - 1)}
    return sorted(kept)


def _marks(analysis: Analysis, moves: list[Move]) -> list[tuple[int, Mark]]:
    when = analysis.session.time_near
    marks = [(row, Mark(when(row), "compaction")) for row in analysis.compactions]
    marks += [(change.row, Mark(when(change.row), "setup")) for change in analysis.changes]
    marks += [(first, Mark(when(last), "burst", last - first + 1)) for first, last in analysis.restarts.bursts]
    for move in moves:
        if move.kind in (MoveKind.JUMP, MoveKind.REWIND) and move.step.turns_lost and not move.waiting:
            kind: Literal["jump", "rewind"] = "jump" if move.kind is MoveKind.JUMP else "rewind"
            marks.append((move.step.row, Mark(when(move.step.row), kind, move.step.turns_lost)))
    return sorted(marks)[-_MOST_MARKS:]
