"""Computes how many tokens the context can grow by before Claude Code compacts it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple

from .. import words
from ..client.settings import ClientSettings
from ..context.size import context_size, turn_growth
from ..context.window import STANDARD, Window
from ..model.model_names import canonical_name, is_long_by_default
from ..model.requests import Requests
from ..model.session import Session
from ..model.turns import turns_newest_first
from ..resume.clients import client_for
from ..store.journal import JournalEvent, ReportedWindow

PointSource = Literal["reported", "settings", "earlier compaction", "model", "end of the window"]

_MAX_OUTPUT_RESERVE = 20_000  # The client keeps this much of the window free for a reply, and the margin besides.
_MARGIN = 13_000
_MIN_CONFIGURED_WINDOW = 100_000  # The client raises a smaller setting to this.
_DEFAULT_LONG_WINDOW = 400_000  # the tokens that newer clients use of a window that is 1M by default
_OVERSHOOT = 1.1  # The client estimates the size, so a request can slightly exceed the compaction point.
_GROWTH_SAMPLE_TURNS = 10
_ROUNDING_TOLERANCE = 0.51  # percentage points
_MIN_RELIABLE_PERCENT = 20
_MAX_TURNS_FORECAST = 10  # On real sessions, longer forecasts were mostly more than twice too long.


class Headroom(NamedTuple):
    compacts_at: int
    source: PointSource
    left: int
    turns_left: int | None = None  # at the recent growth rate, if that is known
    is_estimate: bool = False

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
        left = f"{verb} in {'~' * self.is_estimate}{words.tokens(self.left)}"
        is_near = self.turns_left is not None and self.turns_left <= _MAX_TURNS_FORECAST
        return f"{left}, about {words.count(self.turns_left or 0, 'turn')}" if is_near else left


def compute_headroom(
    session: Session,
    events: Sequence[JournalEvent],
    settings: ClientSettings,
    requests: Requests,
    window: Window,
    row: int,
) -> Headroom:
    """Return the room left before compaction, using the most reliable source that the session has not contradicted."""
    last_compaction = next(reversed(session.index.compactions), -1)
    peak = max((request.tokens for request in requests[-2:] if request.row > last_compaction), default=0)
    report = next((event for event in reversed(events) if isinstance(event, ReportedWindow)), None)
    used = report.used if report and report.tokens == window.tokens else 0
    points = _compaction_points(session, settings, requests, window, used) if settings.compacts_automatically else ()
    plausible = (each for each in points if each[0] > 0 and peak <= each[0] * _OVERSHOOT)
    point, source, is_estimate = next(plausible, (window.tokens, "end of the window", window.is_guess))
    left = max(point - context_size(session, row), 0)
    growth = _mean_turn_growth(session, row)
    turns = max(1, round(left / growth)) if growth else None
    return Headroom(point, source, left, turns, is_estimate)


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
    session: Session, settings: ClientSettings, requests: Requests, window: Window, used: int
) -> Iterator[tuple[int, PointSource, bool]]:
    """Yield each possible compaction point with its source and whether it is an estimate, most reliable first."""
    if 0 < used < window.tokens:
        yield _point_in(used, settings), "reported", False
    if settings.compaction_window:
        configured = min(max(settings.compaction_window, _MIN_CONFIGURED_WINDOW), window.tokens)
        yield _point_in(configured, settings), "settings", window.is_guess and configured >= STANDARD
    if settings.compaction_percent:  # This also lifts the default limit on a long window.
        yield _point_in(window.tokens, settings), "settings", window.is_guess
    default_point = _point_in(used or _default_window(session, requests, window), settings)
    if bounds := _last_automatic_compaction(session, requests):
        lower, upper = bounds
        fits = lower / _OVERSHOOT <= default_point <= upper
        yield default_point if fits else (lower + upper) // 2, "earlier compaction", True
    yield default_point, "reported" if used else "model", not used
    yield _point_in(window.tokens, ClientSettings()), "model", True


def _point_in(window: int, settings: ClientSettings) -> int:
    usable = window - min(settings.max_output or _MAX_OUTPUT_RESERVE, _MAX_OUTPUT_RESERVE)
    return min(usable - _MARGIN, usable * (settings.compaction_percent or 100) // 100)


def _default_window(session: Session, requests: Requests, window: Window) -> int:
    if client_for(session.index.version).limits_long_window and requests and is_long_by_default(requests[-1].model):
        return min(window.tokens, _DEFAULT_LONG_WINDOW)
    return window.tokens


def _last_automatic_compaction(session: Session, requests: Requests) -> tuple[int, int] | None:
    """Return lower and upper bounds on the context size that triggered the last automatic compaction.

    Return None if there was no such compaction, or if the model has changed or the context has grown further since.
    """
    for row, compaction in reversed(session.index.compactions.items()):
        before = session.request_at(row)
        if compaction.automatic and compaction.before and before and requests:
            is_same_model = canonical_name(before.model) == canonical_name(requests[-1].model)
            later_peak = max(requests.tokens[requests.first_from(row) :], default=0)
            still_holds = is_same_model and later_peak <= compaction.before * _OVERSHOOT
            return (min(before.tokens, compaction.before), compaction.before) if still_holds else None
    return None


def _mean_turn_growth(session: Session, row: int) -> float:
    """Return the mean context growth of the latest turns, excluding the first turn because it includes the setup."""
    turns = islice(turns_newest_first(session, row), 2 * _GROWTH_SAMPLE_TURNS)
    later_turns = (turn for turn in turns if session.request_at(turn.opener))
    growths = filter(None, (turn_growth(session, turn.opener, turn.end) for turn in later_turns))
    samples = list(islice(growths, _GROWTH_SAMPLE_TURNS))
    return sum(samples) / len(samples) if len(samples) > 1 else 0.0
