"""What the first screen shows of the session in focus, besides its health."""

from typing import NamedTuple

from ..analysis.analysis import Analysis
from .chain import ChainRow, draw_chain
from .context_usage import UsageSummary, summarize_usage
from .timeline import Timeline, compress_pauses, context_timelines


class Overview(NamedTuple):
    timelines: tuple[Timeline, ...] = ()
    chain: tuple[ChainRow, ...] = ()
    context_usage: UsageSummary = UsageSummary()
    failure: str = ""  # why it could not be made


def overview(analysis: Analysis, *, is_partial: bool = False) -> Overview:
    """`is_partial` is for the last part of a file alone, in which a fork cannot be judged."""
    moves = [] if is_partial else analysis.moves
    timelines = tuple(map(compress_pauses, context_timelines(analysis, moves)))
    with analysis.session.kept_open():
        return Overview(
            timelines, draw_chain(analysis, moves), UsageSummary() if is_partial else summarize_usage(analysis)
        )
