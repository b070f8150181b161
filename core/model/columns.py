"""Typed arrays as fields of a struct."""

from array import array
from typing import TYPE_CHECKING, Any

from msgspec import field

if TYPE_CHECKING:
    Ints = array[int]
    Floats = array[float]
else:
    Ints = Floats = array  # not subscriptable before Python 3.12

NONE = -1  # no such row


def column(typecode: str) -> Any:
    return field(default_factory=lambda: array(typecode))
