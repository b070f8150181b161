"""The view model of the context at one request: the chart around it, what changed, and what fills it."""

from typing import NamedTuple

from ..check.checked_session import CheckedSession
from ..check.health import Health
from ..context.breakdown import breakdown_at
from .context_usage import ContextChange, UsageShare, change_at, next_large_change, sections_of
from .timeline import Timeline, compress_pauses, context_timelines


class RequestView(NamedTuple):
    """The size and contents of the context at one request, ready to draw."""

    health: Health
    timeline: Timeline
    position: int
    requests: int
    change: ContextChange
    measured: float
    sections: dict[str, list[UsageShare]]


def request_view(checked: CheckedSession, position: int | None, leap: int) -> RequestView | None:
    """Return what fills the context at one API request: the one at `position`, or the latest if that is None.

    If `leap` is 1 or -1, first move forwards or backwards to the next request at which the context changed a lot.
    """
    requests = checked.analysis.requests
    if not requests:
        return None
    last = len(requests) - 1
    position = last if position is None else min(max(position, 0), last)
    if leap:
        position = next_large_change(checked.analysis, position, leap)
    change = change_at(checked.analysis, position)
    # Use the most zoomed-in timeline that contains the cursor.
    timelines = context_timelines(checked.analysis, checked.analysis.moves)
    timeline = next(each for each in reversed(timelines) if each.rows[0] <= change.request)
    breakdown = breakdown_at(checked.session, change.request)
    sections = sections_of(checked.analysis.family, breakdown)
    return RequestView(
        checked.health, compress_pauses(timeline), position, len(requests), change, breakdown.measured_share, sections
    )
