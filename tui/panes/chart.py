"""Draws a chart of tokens over time. plotext is called only on the UI thread, because its figure is global."""

import time
from collections.abc import Sequence

import plotext  # Not imported lazily, which takes several times as long while a large transcript is loading.
from textual.content import Content
from textual.widget import Widget

from tipwatch.core import words
from tipwatch.core.views.timeline import Mark, Timeline

from ..glyphs import BARS

# Ordered from least to most important, because the later mark wins when two fall in the same column.
MARKS = {
    "burst": ("▂", "$foreground", "snapshot burst (a restart)"),
    "idle": ("‖", "$dim", "idle time, shortened"),
    "setup": ("◇", "$dim", "model or tools changed"),
    "compaction": ("◆", "$foreground", "compaction"),
    "rewind": ("◁", "$foreground", "rewind"),
    "jump": ("▼", "bold $error", "jump"),
}
_GUTTER = 7
_MIDDLE_LABEL_MARGIN = 12
_TIME_FORMATS = ("%H:%M", "%H:%M:%S")
_DATE_FORMATS = ("%d %b", "%d %b %H:%M")


class Chart(Widget):
    def __init__(self, title: str, id: str | None = None) -> None:
        super().__init__(id=id, classes="pane")
        self.border_title = title
        self.series: Sequence[tuple[Timeline, str]] = ()
        self.top = 0
        self.empty = ""
        self.limit = ""  # the label of the horizontal line drawn at `top`
        self.cursor: float | None = None  # a timestamp
        self._drawn: tuple[object, Content] = (None, Content())

    def plot(self, series: Sequence[tuple[Timeline, str]], top: int = 0, empty: str = "", limit: str = "") -> None:
        """Set the timelines to plot, each with its colour. Event marks come from the first timeline."""
        if (series, top, empty, limit) != (self.series, self.top, self.empty, self.limit):
            self.series, self.top, self.empty, self.limit = series, top, empty, limit
            self.refresh()

    def render(self) -> Content:
        if not self.series or not self.series[0][0].points:
            return Content.styled(self.empty, "$dim")
        caption = self.caption()
        height = self.size.height - len(caption)
        if self._drawn[0] != (key := (self.series, self.top, self.limit, self.cursor, self.size.width, height)):
            self._drawn = key, Content("\n").join(self._lines(max(self.size.width - _GUTTER, 4), height))
        return Content("\n").join([self._drawn[1], *caption])

    def caption(self) -> list[Content]:
        """Return lines of text to show under the chart."""
        return []

    def _lines(self, width: int, height: int) -> list[Content]:
        points = self.series[0][0].points
        marks = self.series[0][0].marks
        start = points[0][0]
        end = max(points[-1][0], start + 1, *(mark.time for mark in marks))
        top = max(self.top, 1, *(value for timeline, _ in self.series for _, value in timeline.points))
        columns = [(round((mark.time - start) / (end - start) * (width - 1)), mark) for mark in marks]
        bursts = [(at, mark) for at, mark in columns if mark.kind == "burst"]
        if bursts and height > 5:  # In a shorter chart, bursts are drawn as marks on the axis.
            below = [_axis([each for each in columns if each not in bursts], width), _bursts(bursts, width)]
        else:
            below = [_axis(columns, width)]
        if height - len(below) > 3:
            below.append(Content.styled(" " * _GUTTER + time_labels(self.series[0][0].clock, width), "$dim"))
        rows = max(height - len(below), 1)
        curves = [(_curve(timeline, (start, end), top, width, rows), colour) for timeline, colour in self.series]
        jump_lines = {at: ("┊", "$error") for at, mark in columns if mark.kind == "jump"}
        cursor = -1 if self.cursor is None else round((self.cursor - start) / (end - start) * (width - 1))
        labels = {0: top}
        if rows >= 5:
            labels[rows // 2] = top // 2
        limit_row = int((1 - self.top / top) * rows) if self.limit and self.top and rows > 2 else None
        lines = []
        for y in range(rows):
            backdrop = f"╌ {self.limit} ".ljust(width, "╌") if y == limit_row else " " * width
            cells = [jump_lines.get(x, (backdrop[x], "$dim")) for x in range(width)]
            for curve, colour in curves:  # Later curves are drawn over earlier ones.
                for x in range(width):
                    if curve[y][x] not in " ⠀":
                        cells[x] = (curve[y][x], colour)
            gutter = f"{words.tokens(labels[y]):>{_GUTTER - 1}}┤" if y in labels else f"{'│':>{_GUTTER}}"
            line = Content.assemble((gutter, "$dim"), *cells).simplify()
            if cursor >= 0:
                line = line.stylize("on $warning 35%", _GUTTER + cursor, _GUTTER + cursor + 1)
            lines.append(line)
        return lines + below


def start_figure(width: int, rows: int, right: float, top: float) -> None:
    """Start a plotext figure that has no frame or ticks, because the panes draw their own."""
    plotext.clear_figure()
    plotext.limit_size(False, False)
    plotext.plot_size(width, rows)
    plotext.frame(False)
    plotext.xticks([])
    plotext.yticks([])
    plotext.xlim(0, right)
    plotext.ylim(0, top)


def figure_lines(width: int, rows: int) -> list[str]:
    drawn = plotext.uncolorize(plotext.build()).split("\n")
    return [line.ljust(width) for line in (*drawn, *[""] * rows)][:rows]


def _curve(timeline: Timeline, span: tuple[float, float], top: int, width: int, rows: int) -> list[str]:
    start_figure(width, rows, span[1] - span[0], top)
    # A value is constant until the next request, so draw a step line.
    xs = [when - span[0] for when, _ in timeline.points for _ in range(2)][1:]
    ys = [value for _, value in timeline.points for _ in range(2)][:-1]
    plotext.plot(xs, ys, marker="braille")
    return figure_lines(width, rows)


def _axis(columns: list[tuple[int, Mark]], width: int) -> Content:
    marked = {at: MARKS[kind][:2] for kind in MARKS for at, mark in columns if mark.kind == kind}
    return Content.assemble(
        (f"{'0└':>{_GUTTER}}", "$dim"), *(marked.get(x, ("─", "$dim")) for x in range(width))
    ).simplify()


def _bursts(columns: list[tuple[int, Mark]], width: int) -> Content:
    largest = max(mark.size for _, mark in columns)
    bars = {at: BARS[2 + round(mark.size / largest * 5)] for at, mark in sorted(columns, key=lambda each: each[1].size)}
    return Content.assemble(("bursts ", "$dim"), ("".join(bars.get(x, " ") for x in range(width)), "$foreground"))


def time_labels(clock: tuple[float, float, float], width: int) -> str:
    """Return the time axis labels for the start, middle and end, omitting any that repeats another or does not fit."""
    start, middle, end = clock
    is_one_day = time.localtime(start)[:3] == time.localtime(end)[:3]
    for form in _TIME_FORMATS if is_one_day else _DATE_FORMATS:
        first, centre, last = (time.strftime(form, time.localtime(when)) for when in (start, middle, end))
        if len({first, centre, last}) == len({start, middle, end}):
            break
    if last == first:
        return first
    if is_one_day and time.localtime(end)[:3] != time.localtime()[:3]:
        first = f"{time.strftime('%d %b', time.localtime(start))} {first}"
    room = width - len(first) - len(last)
    if centre in (first, last) or first.endswith(centre) or room < len(centre) + _MIDDLE_LABEL_MARGIN:
        centre = ""
    return f"{first}{centre:^{room}}{last}" if room > 0 else first


def legend(timeline: Timeline) -> str:
    """Name the marks, the most important first, because a narrow pane cuts off the end."""
    kinds = {mark.kind for mark in timeline.marks}
    return "  ".join(f"{glyph} {name}" for kind, (glyph, _, name) in reversed(MARKS.items()) if kind in kinds)
