"""What a model's name tells about the model."""

import re

_MODEL = re.compile(r"(opus|sonnet|haiku|fable)-(\d)(?!\d)(?:-(\d)(?!\d))?")
_LONG_SINCE = {"opus": (4, 7), "sonnet": (5, 0), "haiku": (5, 5), "fable": (5, 0)}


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
