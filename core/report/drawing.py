"""The geometry of the HTML export's two pictures. The template turns it into SVG."""

import time

from .. import words
from .contract import Json

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 900, 52, 884, 26, 226
_ROW, _SPINE, _LANE = 30, 16, 56


def context_chart(context: Json, limit: int) -> Json | None:
    points, marks = context["points"], context["marks"]
    if not points:
        return None
    start: float = points[0][0]
    end: float = max(points[-1][0], *(mark["time"] for mark in marks), points[0][0] + 1)
    top: int = max(limit, *(tokens for _, tokens in points))

    def x(when: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (when - start) / (end - start), 1)

    def y(tokens: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * tokens / top, 1)

    form = "%d %b" if end - start > 4 * 86_400 else "%d %b %H:%M"
    moments = (start + (end - start) * part / 4 for part in range(5))
    return {
        "width": _WIDTH, "left": _LEFT, "right": _RIGHT, "top": _TOP, "bottom": _BOTTOM,
        "line": " ".join(f"{x(when)},{y(tokens)}" for when, tokens in points),
        "limit": y(limit),
        "end": x(points[-1][0]),
        "levels": [(y(top * part / 4), words.tokens(top * part // 4)) for part in range(5)],
        "moments": [(x(when), time.strftime(form, time.gmtime(when)).lstrip("0")) for when in moments],
        "marks": [mark | {"x": x(mark["time"])} for mark in marks],
    }  # fmt: skip


def branch_drawing(chain: list[Json]) -> Json:
    """The current branch runs down the left, and each other one curves off to the right."""
    rows = [
        link
        | {"y": float(_ROW * place + _ROW // 2), "x": float(_LANE if link["kind"] in ("branch", "lost") else _SPINE)}
        for place, link in enumerate(chain)
    ]
    return {"rows": rows, "width": _WIDTH, "height": float(_ROW * len(rows)), "spine": _SPINE}
