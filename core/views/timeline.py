"""Builds timelines of context size and cache usage, downsampled to what a chart can show."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

from ..analysis.analysis import Analysis
from ..analysis.moves import Move, MoveKind

ZOOMS = (0, 2000, 200, 40)  # How many of the latest requests each zoom level shows. 0 means all.
_BUCKETS = 150
_MAX_MARKS = 2000
_LEAD_IN_REQUESTS = 20
_MAX_CLOSE_UP_FRACTION = 0.3  # A close-up is only needed for a range that is at most this fraction of the requests.
_MIN_PAUSE_SECONDS = 1800
Point = tuple[float, int]


class Mark(NamedTuple):
    time: float
    kind: Literal["compaction", "setup", "rewind", "burst", "jump", "idle"]
    size: int = 0  # A number of snapshots, turns or seconds, depending on the kind.


class Timeline(NamedTuple):
    points: tuple[Point, ...]
    marks: tuple[Mark, ...]
    requests: int
    whole: bool  # Whether it covers the whole session.
    rows: tuple[int, ...] = ()  # The index row of each point.
    clock: tuple[float, float, float] = (0.0, 0.0, 0.0)  # The real start, middle and end times, once compressed.


def compress_pauses(line: Timeline) -> Timeline:
    """Return a timeline with long pauses shortened and marked, so that an overnight gap does not fill the chart."""
    real_times = sorted({when for when, _ in line.points} | {mark.time for mark in line.marks})
    if len(real_times) < 2:
        return line._replace(clock=(real_times[0],) * 3) if real_times else line
    gaps = [later - earlier for earlier, later in pairwise(real_times)]
    typical_gap = sorted(gaps)[(len(gaps) - 1) * 9 // 10]
    max_gap = max(typical_gap, sum(min(gap, typical_gap) for gap in gaps) / 12)
    chart_times = dict(zip(real_times, accumulate((min(gap, max_gap) for gap in gaps), initial=0.0), strict=True))
    pauses = [
        Mark(chart_times[when] + max_gap / 2, "idle", round(gap))
        for when, gap in zip(real_times, gaps, strict=False)
        if gap > max(max_gap, _MIN_PAUSE_SECONDS) and not any(mark.kind == "idle" for mark in line.marks)
    ]
    middle = min(real_times, key=lambda when: abs(chart_times[when] - chart_times[real_times[-1]] / 2))
    return line._replace(
        points=tuple((chart_times[when], value) for when, value in line.points),
        marks=(*(mark._replace(time=chart_times[mark.time]) for mark in line.marks), *pauses),
        clock=(real_times[0], middle, real_times[-1]),
    )


def context_timelines(analysis: Analysis, moves: list[Move]) -> tuple[Timeline, ...]:
    """Return the context timeline of the whole session, then one for each zoom level that shows clearly less."""
    requests = analysis.requests
    marks = _marks(analysis, moves)
    zooms = [zoom for zoom in ZOOMS if zoom * 1.5 < len(requests)]
    return tuple(timeline(analysis, requests.tokens, len(requests) - zoom if zoom else 0, marks) for zoom in zooms)


def close_up(analysis: Analysis, row: int) -> Timeline | None:
    """Return the context timeline from shortly before an index row to the end of the session.

    Return None if that range is large enough to read on the full timeline.
    """
    requests = analysis.requests
    position = requests.first_from(row)
    after = len(requests) - position
    first = position - max(after, _LEAD_IN_REQUESTS)
    if first < len(requests) * (1 - _MAX_CLOSE_UP_FRACTION):
        return None
    return timeline(analysis, requests.tokens, first, _marks(analysis, analysis.moves))


def timeline(analysis: Analysis, values: Sequence[int], first: int, marks: Sequence[tuple[int, Mark]]) -> Timeline:
    """Return a timeline of one value per request, starting with the request at position `first`."""
    picked = _downsample(values, first)
    rows = [analysis.requests.row[position] for position in picked]
    # Keep the times from decreasing, in case the system clock was set back.
    times = list(accumulate(map(analysis.session.time_near, rows), max))
    whole = first == 0
    placed = []
    for row, mark in marks:
        if rows and (whole or row >= rows[0]):
            at = bisect_left(rows, row)
            latest = times[at] if at < len(times) else max(times[-1], mark.time)
            earliest = times[max(at - 1, 0)]
            placed.append(mark._replace(time=min(max(mark.time, earliest), latest)))
    points = tuple((when, values[position]) for when, position in zip(times, picked, strict=True))
    return Timeline(points, tuple(placed), len(values) - first, whole, tuple(rows))


def _downsample(values: Sequence[int], first: int) -> Sequence[int]:
    """Return the positions of each bucket's first, last, lowest and highest values, so no peak or drop is lost."""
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
    return sorted(marks)[-_MAX_MARKS:]
