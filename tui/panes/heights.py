"""How the dashboard's height is shared. Each figure is a box with its border, and 0 hides it."""

from typing import NamedTuple

BORDER = 2
_LEAST_ALERTS, _LEAST_CHART, _LEAST_CHAIN = 4, 4, 3
_ENOUGH_CHART, _ENOUGH_CHAIN = 8, 6  # before subagents get lines of their own
_ROOMY_CHART = 13


class Heights(NamedTuple):
    alerts: int
    board: int
    chart: int
    chain: int


def share_height(total: int, *, alerts: int, least_board: int, board: int, chain: int) -> Heights:
    """Each argument is the lines that a pane has to show. An alert comes first, and then every open session."""
    alerts_height = min(alerts + BORDER, max(_LEAST_ALERTS, total // 3)) if alerts else 0
    left = total - alerts_height
    board_height = max(min(least_board + BORDER, left), 0)
    left -= board_height
    for_subagents = max(0, min(board - least_board, left - _ENOUGH_CHART - _ENOUGH_CHAIN))
    board_height += for_subagents
    left -= for_subagents
    if left < _LEAST_CHAIN:
        return Heights(alerts_height, board_height + max(left, 0), 0, 0)
    if left < _LEAST_CHART + _LEAST_CHAIN:
        return Heights(alerts_height, board_height, 0, left)
    # A short chain leaves its room to the chart.
    chart_share = min(max(left // 2, _LEAST_CHART), _ROOMY_CHART)
    chain_height = max(min(chain + BORDER, left - chart_share), _LEAST_CHAIN)
    return Heights(alerts_height, board_height, left - chain_height, chain_height)
