"""The size of the context window, which a transcript does not state."""

import re
from typing import Literal, NamedTuple

from .requests import Requests

STANDARD, LONG = 200_000, 1_000_000
_MODEL = re.compile(r"(opus|sonnet|haiku|fable)-(\d)(?!\d)(?:-(\d)(?!\d))?")
_LONG_SINCE = {"opus": (4, 7), "sonnet": (5, 0), "haiku": (5, 5), "fable": (5, 0)}


class Window(NamedTuple):
    tokens: int
    source: Literal["set", "reported", "inferred"]

    def percent(self, tokens: int) -> int:
        return round(100 * tokens / self.tokens)


def family_of(model: str) -> tuple[str, int, int] | None:
    """The model itself, without the date, provider or `[1m]` in its name."""
    found = _MODEL.search(model)
    return (found[1], int(found[2]), int(found[3] or 0)) if found else None


def model_key(model: str) -> object:
    """Equal for two names of one model."""
    return family_of(model) or model


def is_long_by_default(model: str) -> bool:
    family = family_of(model)
    return family is not None and family[1:] >= _LONG_SINCE[family[0]]


def binds_thinking(model: str) -> bool:
    """Whether the model's thinking is valid only after the very messages that it followed."""
    family = family_of(model)
    return family is not None and family[1:] >= ((5, 1) if family[0] == "fable" else (5, 5))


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
