"""Divides the dashboard's height among its panes. Each height includes the border, and 0 hides the pane."""

from typing import NamedTuple

BORDER = 2
FRAME_WIDTH = 4  # The columns of a pane's border and padding.
_MIN_ALERTS = 4
_MIN_PANE = 3
_MIN_CHART = 6
_USEFUL_SELECTED = 9
_USEFUL_CHAIN = 6


class Heights(NamedTuple):
    alerts: int
    board: int
    selected: int
    chart: int
    chain: int


def allocate_heights(total: int, wanted: Heights, *, min_board: int, is_stacked: bool) -> Heights:
    """Return each pane's height, given the lines that each wants to show. The chain takes what is left.

    Unless `is_stacked`, the chart is beside the selected session, and the two share one height.
    """
    full = Heights(*(lines + BORDER if lines else 0 for lines in wanted))._asdict()
    if not is_stacked:
        full["selected"], full["chart"] = max(full["selected"], full["chart"]), 0
    # Each step grows one pane towards a height, in order of importance.
    steps = [
        ("alerts", max(_MIN_ALERTS, total // 3)),
        ("board", min_board + BORDER),
        ("chain", _USEFUL_CHAIN if wanted.alerts else 0),  # It shows what an alert is about.
        ("selected", _USEFUL_SELECTED),
        ("chain", _MIN_PANE),
        ("selected", total // 2),
        ("chart", _MIN_CHART),
        ("chain", _USEFUL_CHAIN),
        ("board", total),
        ("chart", total),
        ("chain", total // 4),
        ("selected", total),
    ]
    heights = dict.fromkeys(Heights._fields, 0)
    for pane, limit in steps:
        height = min(limit, full[pane], heights[pane] + total - sum(heights.values()))
        if height >= min(full[pane], _MIN_CHART if pane == "chart" else _MIN_PANE):
            heights[pane] = max(heights[pane], height)
    last = next((pane for pane in ("chain", "selected") if heights[pane]), "board")
    heights[last] += max(total - sum(heights.values()), 0)
    if not is_stacked:
        heights["chart"] = heights["selected"]
    return Heights(**heights)
