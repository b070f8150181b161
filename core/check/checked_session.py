"""The complete result of checking one session."""

from dataclasses import dataclass

from ..analysis.analysis import Analysis
from ..model.session import Session
from .health import Health
from .pins import Pin, pins_of


@dataclass(frozen=True)
class CheckedSession:
    """A session's health, together with the analysis that produced it.

    The health is immutable and can be cached or passed to another thread. The analysis refers to the live index, so
    only the thread that ran the check may use it.
    """

    health: Health
    analysis: Analysis

    @property
    def session(self) -> Session:
        return self.analysis.session

    @property
    def pins(self) -> list[Pin]:
        return pins_of(self.session, self.analysis.inputs.events, self.analysis.inputs.lineage)
