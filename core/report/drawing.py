"""Computes the geometry of the HTML export's context chart and branch diagram. The template renders it as SVG."""

import time

from .. import words
from .contract import Json

_WIDTH = 900
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 884, 26, 226  # The edges of the chart's plot area.
_ROW_HEIGHT = 30
_CURRENT_BRANCH_X = 16
_OTHER_BRANCH_X = 56


def context_chart(context: Json, limit: int) -> Json | None:
    points = context["points"]
    marks = context["marks"]
    if not points:
        return None
    start: float = points[0][0]
    end: float = max(points[-1][0], *(mark["time"] for mark in marks), points[0][0] + 1)
    top: int = max(limit, *(tokens for _, tokens in points))

    def x(when: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (when - start) / (end - start), 1)

    def y(tokens: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * tokens / top, 1)

    time_format = "%d %b" if end - start > 4 * 86_400 else "%d %b %H:%M"
    tick_times = (start + (end - start) * part / 4 for part in range(5))
    return {
        "width": _WIDTH, "left": _LEFT, "right": _RIGHT, "top": _TOP, "bottom": _BOTTOM,
        "line": " ".join(f"{x(when)},{y(tokens)}" for when, tokens in points),
        "limit": y(limit),
        "end": x(points[-1][0]),
        "levels": [(y(top * part / 4), words.tokens(top * part // 4)) for part in range(5)],
        "moments": [(x(when), time.strftime(time_format, time.gmtime(when)).lstrip("0")) for when in tick_times],
        "marks": [mark | {"x": x(mark["time"])} for mark in marks],
    }  # fmt: skip


def branch_drawing(chain: list[Json]) -> Json:
    """Lay out the branch diagram. The current branch runs down the left, and the others curve off to the right."""
    rows = []
    for position, link in enumerate(chain):
        x = _OTHER_BRANCH_X if link["kind"] in ("branch", "lost") else _CURRENT_BRANCH_X
        y = _ROW_HEIGHT * position + _ROW_HEIGHT // 2
        rows.append(link | {"y": float(y), "x": float(x)})
    return {"rows": rows, "width": _WIDTH, "height": float(_ROW_HEIGHT * len(rows)), "spine": _CURRENT_BRANCH_X}
