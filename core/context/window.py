"""Infers the size of the context window, which a transcript does not record."""

from typing import Literal, NamedTuple

from ..model.model_names import is_long_by_default
from ..model.requests import Requests

STANDARD, LONG = 200_000, 1_000_000


class Window(NamedTuple):
    tokens: int
    source: Literal["set", "reported", "inferred"]

    def percent(self, tokens: int) -> int:
        return round(100 * tokens / self.tokens)


def infer_window(requests: Requests) -> Window:
    if not requests:
        return Window(STANDARD, "inferred")
    last = requests[-1]
    is_long = is_long_by_default(last.model) or "[1m]" in last.asked_model or _exceeds_standard_window(requests)
    return Window(LONG if is_long else STANDARD, "inferred")


def _exceeds_standard_window(requests: Requests) -> bool:
    """Return whether any request to the current model exceeded the standard context window."""
    if max(requests.tokens) <= STANDARD:
        return False
    large = (position for position in reversed(range(len(requests))) if requests.tokens[position] > STANDARD)
    model = requests[-1].model
    return any(requests[position].model == model for position in large)
