"""Computes the geometry of the HTML export's context chart, in percentages, so that it fits a page of any width."""

import time
from bisect import bisect_left
from itertools import accumulate

from .. import words
from .schema import Json


def context_chart(context: Json, limit: int) -> Json | None:
    """Lay out a step chart. Each point gets the same width, so that idle days do not crowd out a fault."""
    points = context["points"]
    if not points:
        return None
    times = list(accumulate((when for when, _ in points), max))
    peak: int = max(tokens for _, tokens in points)
    top = max(limit, peak) if peak * 2 >= limit else max(round(peak * 1.2), 1)

    def x(position: float) -> float:
        return round(100 * position / len(points), 2)

    def y(tokens: float) -> float:
        return round(100 - 100 * tokens / top, 2)

    steps = (f"{x(at)},{y(tokens)} {x(at + 1)},{y(tokens)}" for at, (_, tokens) in enumerate(points))
    return {
        "line": " ".join(steps),
        "limit": y(limit) if limit <= top else None,
        "levels": [(y(top * part / 2), words.tokens(top * part // 2)) for part in range(3)],
        "moments": [
            time.strftime("%d %b %H:%M", time.gmtime(times[at])).lstrip("0") for at in (0, len(times) // 2, -1)
        ],
        "marks": [mark | {"x": x(bisect_left(times, mark["time"]))} for mark in context["marks"]],
    }
