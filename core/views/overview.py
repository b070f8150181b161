"""What the first screen shows of the session in focus, besides its health."""

from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from ..resume.clients import Client
from ..resume.predict import Prediction, predict
from ..rules.resume_risk import in_passing
from .chain import Link, draw_chain
from .timeline import Timeline, context_timelines, squeezed


class Outlook(NamedTuple):
    """Whether the next resume is safe."""

    safe: bool | None  # None: not known yet
    summary: str


class Overview(NamedTuple):
    timelines: tuple[Timeline, ...] = ()
    chain: tuple[Link, ...] = ()
    outlook: Outlook = Outlook(None, "not checked yet")


def overview(analysis: Analysis, client: Client, earlier: Outlook | None = None) -> Overview:
    return Overview(
        tuple(map(squeezed, context_timelines(analysis))), draw_chain(analysis), _outlook(analysis, client, earlier)
    )


def preview(analysis: Analysis) -> Overview:
    """For the last part of a file alone, in which a fork cannot be judged."""
    analysis.moves = []
    return Overview(tuple(map(squeezed, context_timelines(analysis))), draw_chain(analysis))


def prediction_for(analysis: Analysis, client: Client) -> Prediction:
    return analysis.prediction if client == analysis.prediction.client else predict(analysis.session, client)


def _outlook(analysis: Analysis, client: Client, earlier: Outlook | None) -> Outlook:
    if analysis.tree.tip == NONE or analysis.session.is_subagent:
        return Outlook(None, "nothing to resume")
    prediction = prediction_for(analysis, client)
    if prediction.whole:
        if not analysis.prediction.whole and analysis.settled and not in_passing(analysis, analysis.prediction):
            return Outlook(None, f"safe on {client.name}, not on {analysis.prediction.client.name}")
        return Outlook(True, "probably safe" if prediction.doubt else "safe")
    if not analysis.settled:
        return earlier or Overview().outlook
    if in_passing(analysis, prediction):
        return Outlook(None, "safe after a clean exit")
    return Outlook(
        False, f"{'may lose' if prediction.doubt else 'loses'} {words.count(prediction.turns_left_out, 'turn')}"
    )
