"""The view model of the focused session on the main screen, apart from its health."""

from typing import NamedTuple

from ..analysis.analysis import Analysis
from .chain import ChainRow, draw_chain
from .context_usage import UsageSummary, summarize_usage
from .last_turn import LastTurn, last_turn
from .timeline import Timeline, compress_pauses, context_timelines


class Overview(NamedTuple):
    timelines: tuple[Timeline, ...] = ()
    chain: tuple[ChainRow, ...] = ()
    context_usage: UsageSummary = UsageSummary()
    last_turn: LastTurn = LastTurn()
    failure: str = ""  # Why the overview could not be built.


def overview(analysis: Analysis, *, is_partial: bool = False) -> Overview:
    """Build the overview of a session.

    Set `is_partial` if only the end of the transcript has been read, which is not enough to classify forks.
    """
    moves = [] if is_partial else analysis.moves
    timelines = tuple(map(compress_pauses, context_timelines(analysis, moves)))
    with analysis.session.kept_open():
        chain = draw_chain(analysis, moves)
        usage = UsageSummary() if is_partial else summarize_usage(analysis)
        return Overview(timelines, chain, usage, last_turn(analysis))
