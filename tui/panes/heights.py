"""Divides the dashboard's height among its panes. Each height includes the border, and 0 hides the pane."""

from typing import NamedTuple

BORDER = 2
_MIN_ALERTS = 4
_MIN_CHART = 4
_MIN_CHAIN = 3
# Subagents get their own lines only after these heights are reserved for the chart and the chain.
_RESERVED_CHART = 8
_RESERVED_CHAIN = 6
_PREFERRED_CHART = 13


class Heights(NamedTuple):
    alerts: int
    board: int
    chart: int
    chain: int


def allocate_heights(total: int, *, alerts: int, min_board: int, board: int, chain: int) -> Heights:
    """Return each pane's height, given the lines that it has to show. Alerts have priority, then open sessions."""
    alerts_height = min(alerts + BORDER, max(_MIN_ALERTS, total // 3)) if alerts else 0
    remaining = total - alerts_height
    board_height = max(min(min_board + BORDER, remaining), 0)
    remaining -= board_height
    for_subagents = max(0, min(board - min_board, remaining - _RESERVED_CHART - _RESERVED_CHAIN))
    board_height += for_subagents
    remaining -= for_subagents
    if remaining < _MIN_CHAIN:
        return Heights(alerts_height, board_height + max(remaining, 0), 0, 0)
    if remaining < _MIN_CHART + _MIN_CHAIN:
        return Heights(alerts_height, board_height, 0, remaining)
    # The chart takes any height that a short chain does not need.
    chart_share = min(max(remaining // 2, _MIN_CHART), _PREFERRED_CHART)
    chain_height = max(min(chain + BORDER, remaining - chart_share), _MIN_CHAIN)
    return Heights(alerts_height, board_height, remaining - chain_height, chain_height)
