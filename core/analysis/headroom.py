"""How much room the context has left before the client compacts it."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from .. import words
from ..context.size import context_size, turn_growth
from ..context.window import Window
from ..model.model_names import is_long_by_default, model_key
from ..model.requests import Requests
from ..model.session import Session
from ..model.turns import turns_newest_first
from ..resume.clients import client_for
from ..store.journal import ReportedWindow
from .inputs import Inputs

PointSource = Literal["reported", "settings", "earlier compaction", "model", "end of the window"]

_RESERVE = 33_000  # tokens of its window that the client keeps free
_USUAL_LONG_WINDOW = 400_000  # what newer clients use of a window that is 1M by default
_OVERSHOOT = 1.1  # the client judges by an estimate, so a request may pass the point by a little
_TURNS_FOR_THE_PACE = 10
_ROUNDING = 0.51  # percent
_TELLING_PERCENT = 20
_MOST_TURNS_TOLD = 99


class Headroom(NamedTuple):
    compacts_at: int
    source: PointSource
    left: int
    turns_left: int | None = None  # at the recent pace, if there is one

    @property
    def is_estimate(self) -> bool:
        return self.source in ("earlier compaction", "model")

    @property
    def event(self) -> str:
        return "the end of the window" if self.source == "end of the window" else "compaction"

    @property
    def point(self) -> str:
        return f"{'~' if self.is_estimate else ''}{words.tokens(self.compacts_at)}"

    @property
    def forecast(self) -> str:
        verb = "is full" if self.source == "end of the window" else "compacts"
        if not self.left:
            return f"{verb} {'about now' if self.is_estimate else 'now'}"
        if self.turns_left is None or self.turns_left > _MOST_TURNS_TOLD:
            return f"{verb} in {words.tokens(self.left)}"
        return f"{verb} in {words.tokens(self.left)}, about {words.count(self.turns_left, 'turn')}"


def compute_headroom(session: Session, inputs: Inputs, requests: Requests, window: Window, row: int) -> Headroom:
    """By the best source that the session has not already proved wrong."""
    last_compaction = next(reversed(session.index.compactions), -1)
    peak = max((request.tokens for request in requests[-2:] if request.row > last_compaction), default=0)
    points = _points(session, inputs, requests, window) if inputs.client_settings.compacts_automatically else ()
    holding = (pair for pair in points if pair[0] > 0 and peak <= pair[0] * _OVERSHOOT)
    point, source = next(holding, (window.tokens, "end of the window"))
    left = max(point - context_size(session, row), 0)
    pace = _pace(session, row)
    return Headroom(point, source, left, max(1, round(left / pace)) if pace else None)


def window_in_use(window: int, tokens: int, percent: int, known: int) -> int:
    """The size that the client's percentage is out of. As that is rounded, it tells nothing while it is small."""
    if not tokens or not 0 < percent < 100:
        return known
    usual = (known, min(window, _USUAL_LONG_WINDOW), window)
    fitting = [size for size in usual if size and abs(100 * tokens / size - percent) <= _ROUNDING]
    if known in fitting:
        return known
    if len(set(fitting)) == 1:
        return fitting[0]
    return min(round(100 * tokens // percent, -4), window) if percent >= _TELLING_PERCENT else 0


def _points(session: Session, inputs: Inputs, requests: Requests, window: Window) -> Iterator[tuple[int, PointSource]]:
    report = next((event for event in reversed(inputs.events) if isinstance(event, ReportedWindow)), None)
    used = report.used if report and report.tokens == window.tokens else 0
    if 0 < used < window.tokens:
        yield used - _RESERVE, "reported"
    if chosen := inputs.client_settings.compaction_window:
        yield min(chosen, window.tokens) - _RESERVE, "settings"
    usual = (used or _usual_window(session, requests, window)) - _RESERVE
    if bounds := _last_automatic_compaction(session, requests):
        not_yet, by_then = bounds
        fits = not_yet / _OVERSHOOT <= usual <= by_then
        yield usual if fits else (not_yet + by_then) // 2, "earlier compaction"
    yield usual, "reported" if used else "model"
    yield window.tokens - _RESERVE, "model"


def _usual_window(session: Session, requests: Requests, window: Window) -> int:
    if client_for(session.index.version).limits_long_window and requests and is_long_by_default(requests[-1].model):
        return min(window.tokens, _USUAL_LONG_WINDOW)
    return window.tokens


def _last_automatic_compaction(session: Session, requests: Requests) -> tuple[int, int] | None:
    """The size at which it had not come yet, and that at which it had. Only if the model is still the same."""
    for row, compaction in reversed(session.index.compactions.items()):
        before = session.request_at(row)
        if compaction.automatic and compaction.before and before and requests:
            is_same_model = model_key(before.model) == model_key(requests[-1].model)
            return (min(before.tokens, compaction.before), compaction.before) if is_same_model else None
    return None


def _pace(session: Session, row: int) -> float:
    """Return the mean growth of the latest turns. The first turn is left out, as it brings the setup."""
    turns = islice(turns_newest_first(session, row), 2 * _TURNS_FOR_THE_PACE)
    later_turns = (turn for turn in turns if session.request_at(turn.opener))
    growths = filter(None, (turn_growth(session, turn.opener, turn.end) for turn in later_turns))
    rises = list(islice(growths, _TURNS_FOR_THE_PACE))
    return sum(rises) / len(rises) if len(rises) > 1 else 0.0
