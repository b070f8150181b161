"""Derives a model's family and capabilities from its name."""

import re

from ..words import one_line

_MODEL = re.compile(r"(opus|sonnet|haiku|fable)-(\d)(?!\d)(?:-(\d)(?!\d))?")
_LONG_WINDOW_SINCE = {"opus": (4, 7), "sonnet": (5, 0), "haiku": (5, 5), "fable": (5, 0)}


def family_of(model: str) -> tuple[str, int, int] | None:
    """Return a model's family, major version and minor version, or None. Any date, provider or `[1m]` is ignored."""
    found = _MODEL.search(model)
    return (found[1], int(found[2]), int(found[3] or 0)) if found else None


def display_name(model: str) -> str:
    """Return a name such as "Opus 4.6", or the model's own name if its family is not known."""
    family = family_of(model)
    return f"{family[0].capitalize()} {family[1]}.{family[2]}".removesuffix(".0") if family else one_line(model, 30)


def model_key(model: str) -> object:
    """Return a value that is equal for all names of the same model."""
    return family_of(model) or model


def is_long_by_default(model: str) -> bool:
    """Return whether a model has the 1M-token context window by default."""
    family = family_of(model)
    return family is not None and family[1:] >= _LONG_WINDOW_SINCE[family[0]]


def binds_thinking(model: str) -> bool:
    """Return whether a model's thinking blocks are valid only after the exact messages that preceded them."""
    family = family_of(model)
    return family is not None and family[1:] >= ((5, 1) if family[0] == "fable" else (5, 5))
