"""What the first screen shows of the session in focus, besides its health."""

from typing import NamedTuple

from ..analysis.analysis import Analysis
from .chain import Link, draw_chain
from .context_usage import Glance, glance
from .timeline import Timeline, context_timelines, squeezed


class Overview(NamedTuple):
    timelines: tuple[Timeline, ...] = ()
    chain: tuple[Link, ...] = ()
    filling: Glance = Glance()
    failure: str = ""  # why it could not be made


def overview(analysis: Analysis, *, is_partial: bool = False) -> Overview:
    """`is_partial` is for the last part of a file alone, in which a fork cannot be judged."""
    moves = [] if is_partial else analysis.moves
    timelines = tuple(map(squeezed, context_timelines(analysis, moves)))
    with analysis.session.kept_open():
        return Overview(timelines, draw_chain(analysis, moves), Glance() if is_partial else glance(analysis))
