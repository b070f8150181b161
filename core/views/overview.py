"""What the first screen shows of the session in focus, besides its health."""

from typing import NamedTuple

from .. import words
from ..analysis.analysis import Case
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


def overview(case: Case, client: Client, earlier: Outlook | None = None) -> Overview:
    return Overview(tuple(map(squeezed, context_timelines(case))), draw_chain(case), _outlook(case, client, earlier))


def preview(case: Case) -> Overview:
    """For the last part of a file alone, in which a fork cannot be judged."""
    case.moves = []
    return Overview(tuple(map(squeezed, context_timelines(case))), draw_chain(case))


def prediction_for(case: Case, client: Client) -> Prediction:
    return case.prediction if client == case.prediction.client else predict(case.session, client)


def _outlook(case: Case, client: Client, earlier: Outlook | None) -> Outlook:
    if case.tree.tip == NONE or case.session.is_subagent:
        return Outlook(None, "nothing to resume")
    prediction = prediction_for(case, client)
    if prediction.whole:
        if not case.prediction.whole and case.settled and not in_passing(case, case.prediction):
            return Outlook(None, f"safe on {client.name}, not on {case.prediction.client.name}")
        return Outlook(True, "probably safe" if prediction.doubt else "safe")
    if not case.settled:
        return earlier or Overview().outlook
    if in_passing(case, prediction):
        return Outlook(None, "safe after a clean exit")
    return Outlook(
        False, f"{'may lose' if prediction.doubt else 'loses'} {words.count(prediction.turns_left_out, 'turn')}"
    )
