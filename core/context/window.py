"""The size of the context window, which a transcript does not state."""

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
    long = is_long_by_default(last.model) or "[1m]" in last.asked_model or _has_outgrown_the_standard(requests)
    return Window(LONG if long else STANDARD, "inferred")


def _has_outgrown_the_standard(requests: Requests) -> bool:
    """On the model that answers now."""
    if max(requests.tokens) <= STANDARD:
        return False
    large = (position for position in reversed(range(len(requests))) if requests.tokens[position] > STANDARD)
    model = requests[-1].model
    return any(requests[position].model == model for position in large)
