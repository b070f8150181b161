"""Computes how many tokens the context can grow by before Claude Code compacts it."""

from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from .. import words
from ..context.size import context_size, turn_growth
from ..context.window import Window
from ..model.model_names import canonical_name, is_long_by_default
from ..model.requests import Requests
from ..model.session import Session
from ..model.turns import turns_newest_first
from ..resume.clients import client_for
from ..store.journal import ReportedWindow
from .inputs import Inputs

PointSource = Literal["reported", "settings", "earlier compaction", "model", "end of the window"]

_RESERVED_TOKENS = 33_000  # the part of the context window that the client keeps free
_DEFAULT_LONG_WINDOW = 400_000  # the tokens that newer clients use of a window that is 1M by default
_OVERSHOOT = 1.1  # The client estimates the size, so a request can slightly exceed the compaction point.
_GROWTH_SAMPLE_TURNS = 10
_ROUNDING_TOLERANCE = 0.51  # percentage points
_MIN_RELIABLE_PERCENT = 20
_MAX_TURNS_SHOWN = 99


class Headroom(NamedTuple):
    compacts_at: int
    source: PointSource
    left: int
    turns_left: int | None = None  # at the recent growth rate, if that is known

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
            return f"{verb} about now" if self.is_estimate else f"{verb} now"
        if self.turns_left is None or self.turns_left > _MAX_TURNS_SHOWN:
            return f"{verb} in {words.tokens(self.left)}"
        return f"{verb} in {words.tokens(self.left)}, about {words.count(self.turns_left, 'turn')}"


def compute_headroom(session: Session, inputs: Inputs, requests: Requests, window: Window, row: int) -> Headroom:
    """Return the room left before compaction, using the most reliable source that the session has not contradicted."""
    last_compaction = next(reversed(session.index.compactions), -1)
    peak = max((request.tokens for request in requests[-2:] if request.row > last_compaction), default=0)
    points = (
        _compaction_points(session, inputs, requests, window) if inputs.client_settings.compacts_automatically else ()
    )
    plausible = (pair for pair in points if pair[0] > 0 and peak <= pair[0] * _OVERSHOOT)
    point, source = next(plausible, (window.tokens, "end of the window"))
    left = max(point - context_size(session, row), 0)
    growth = _mean_turn_growth(session, row)
    return Headroom(point, source, left, max(1, round(left / growth)) if growth else None)


def window_in_use(window: int, tokens: int, percent: int, known: int) -> int:
    """Return the effective context window, inferred from the usage percentage that Claude Code reports.

    The percentage is rounded, so a small one cannot determine the size. The result is 0 if the size is unknown.
    """
    if not tokens or not 0 < percent < 100:
        return known
    candidates = (known, min(window, _DEFAULT_LONG_WINDOW), window)
    matching = [size for size in candidates if size and abs(100 * tokens / size - percent) <= _ROUNDING_TOLERANCE]
    if known in matching:
        return known
    if len(set(matching)) == 1:
        return matching[0]
    return min(round(100 * tokens // percent, -4), window) if percent >= _MIN_RELIABLE_PERCENT else 0


def _compaction_points(
    session: Session, inputs: Inputs, requests: Requests, window: Window
) -> Iterator[tuple[int, PointSource]]:
    report = next((event for event in reversed(inputs.events) if isinstance(event, ReportedWindow)), None)
    used = report.used if report and report.tokens == window.tokens else 0
    if 0 < used < window.tokens:
        yield used - _RESERVED_TOKENS, "reported"
    if configured := inputs.client_settings.compaction_window:
        yield min(configured, window.tokens) - _RESERVED_TOKENS, "settings"
    default_point = (used or _default_window(session, requests, window)) - _RESERVED_TOKENS
    if bounds := _last_automatic_compaction(session, requests):
        lower, upper = bounds
        fits = lower / _OVERSHOOT <= default_point <= upper
        yield default_point if fits else (lower + upper) // 2, "earlier compaction"
    yield default_point, "reported" if used else "model"
    yield window.tokens - _RESERVED_TOKENS, "model"


def _default_window(session: Session, requests: Requests, window: Window) -> int:
    if client_for(session.index.version).limits_long_window and requests and is_long_by_default(requests[-1].model):
        return min(window.tokens, _DEFAULT_LONG_WINDOW)
    return window.tokens


def _last_automatic_compaction(session: Session, requests: Requests) -> tuple[int, int] | None:
    """Return lower and upper bounds on the context size that triggered the last automatic compaction.

    Return None if there was no such compaction, or if the model has changed since.
    """
    for row, compaction in reversed(session.index.compactions.items()):
        before = session.request_at(row)
        if compaction.automatic and compaction.before and before and requests:
            is_same_model = canonical_name(before.model) == canonical_name(requests[-1].model)
            return (min(before.tokens, compaction.before), compaction.before) if is_same_model else None
    return None


def _mean_turn_growth(session: Session, row: int) -> float:
    """Return the mean context growth of the latest turns, excluding the first turn because it includes the setup."""
    turns = islice(turns_newest_first(session, row), 2 * _GROWTH_SAMPLE_TURNS)
    later_turns = (turn for turn in turns if session.request_at(turn.opener))
    growths = filter(None, (turn_growth(session, turn.opener, turn.end) for turn in later_turns))
    samples = list(islice(growths, _GROWTH_SAMPLE_TURNS))
    return sum(samples) / len(samples) if len(samples) > 1 else 0.0
