"""Derives a model's family and capabilities from its name, however a gateway or a cloud provider spells it."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..transcript.phrases import MODEL_FAMILIES
from ..words import one_line

_FAMILY = f"(?P<family>{'|'.join(MODEL_FAMILIES)})"
_VERSION = r"(?P<major>\d)(?!\d)(?:[-._](?P<minor>\d)(?![\dm]))?"
# The version came first up to Claude 3.7, and some gateways still write it so.
_NAME_FORMS = (re.compile(f"{_FAMILY}[- _]{_VERSION}"), re.compile(f"claude[- _]{_VERSION}[- _]{_FAMILY}"))
_LONG_WINDOW_SINCE = {"opus": (4, 7), "sonnet": (5, 0), "haiku": (5, 5), "fable": (5, 0), "mythos": (5, 0)}


class Model(NamedTuple):
    family: str
    version: tuple[int, int]


@lru_cache(maxsize=256)
def parse_model(name: str) -> Model | None:
    """Return the Claude model that a name refers to, or None. Any date, provider, region or `[1m]` is ignored."""
    found = next(filter(None, (form.search(name.lower()) for form in _NAME_FORMS)), None)
    return Model(found["family"], (int(found["major"]), int(found["minor"] or 0))) if found else None


def canonical_name(name: str) -> str:
    """Return Anthropic's name for a model, such as "claude-opus-4-6". Any other model keeps its name."""
    model = parse_model(name)
    if model is None:
        return name
    version = "{}-{}".format(*model.version).removesuffix("-0")
    return f"claude-{version}-{model.family}" if model.version < (4, 0) else f"claude-{model.family}-{version}"


def display_name(name: str) -> str:
    """Return a name such as "Opus 4.6", or the name itself if it is not a Claude model."""
    model = parse_model(name)
    return (
        "{} {}.{}".format(model.family.capitalize(), *model.version).removesuffix(".0") if model else one_line(name, 30)
    )


def is_stronger(name: str, other: str) -> bool:
    """Return whether a model is of a higher family than another, or a later version of the same family."""
    model, baseline = parse_model(name), parse_model(other)
    if model is None or baseline is None:
        return False
    rank = MODEL_FAMILIES.index
    return (rank(model.family), model.version) > (rank(baseline.family), baseline.version)


def is_long_by_default(name: str) -> bool:
    """Return whether a model has the 1M-token context window by default."""
    model = parse_model(name)
    return model is not None and model.version >= _LONG_WINDOW_SINCE[model.family]


def binds_thinking(name: str) -> bool:
    """Return whether a model's thinking blocks are valid only after the exact messages that preceded them."""
    model = parse_model(name)
    return model is not None and model.version >= ((5, 1) if model.family == "fable" else (5, 5))
