"""Draws usage over time as bars, with the avoidable part of each in the warning colour."""

from collections.abc import Callable, Sequence

import plotext
from textual.content import Content
from textual.widget import Widget

from .chart import figure_lines, start_figure, time_labels

_GUTTER = 8
Bars = Sequence[tuple[float, float]]  # The whole height of each bar, and that of its avoidable part.


class UsageChart(Widget):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._bars: Bars = ()
        self._period = (0.0, 0.0)
        self._label: Callable[[float], str] = str

    @property
    def columns(self) -> int:
        return max(self.size.width - _GUTTER, 4)

    def plot(self, bars: Bars, period: tuple[float, float], label: Callable[[float], str]) -> None:
        self._bars, self._period, self._label = bars, period, label
        self.refresh()

    def render(self) -> Content:
        top = max((whole for whole, _ in self._bars), default=0.0)
        if not top:
            return Content()
        rows = max(self.size.height - 1, 1)
        width = self.columns // len(self._bars) * len(self._bars) or self.columns
        wholes, avoidable = (_draw(heights, top, width, rows) for heights in zip(*self._bars, strict=True))
        lines = []
        for y in range(rows):
            gutter = f"{self._label(top) if y == 0 else '':>{_GUTTER - 1}}{'│' if y else '┤'}"
            cells = (
                (cell, "$primary" if part == " " else "$warning")
                for cell, part in zip(wholes[y], avoidable[y], strict=True)
            )
            lines.append(Content.assemble((gutter, "$dim"), *cells).simplify())
        start, end = self._period
        lines.append(Content.styled(" " * _GUTTER + time_labels((start, (start + end) / 2, end), width), "$dim"))
        return Content("\n").join(lines)


def _draw(heights: Sequence[float], top: float, width: int, rows: int) -> list[str]:
    start_figure(width, rows, width - 1, top)
    by_column = (heights[x * len(heights) // width] for x in range(width))
    # A bar under a tenth of a row is left out, so that a trace of waste does not colour the whole bottom row.
    points = [(x, height) for x, height in enumerate(by_column) if height >= top / rows / 10]
    if points:
        plotext.scatter(*zip(*points, strict=True), marker="█", fillx=True)
    return figure_lines(width, rows)
