"""Finds the place of a key in a column."""

from collections.abc import Sequence

from ..reader.columns import NONE, Ints, position_of

_SEARCHES = 40  # about as many as building the table would cost


class Lookup:
    """After loading a saved index only a few keys are asked for, and searching for those beats building a table."""

    def __init__(self, keys: Ints) -> None:
        self._keys, self._searches_left = keys, _SEARCHES
        self._places: dict[int, int] = {}
        self._complete = not keys

    def places(self, wanted: Sequence[int]) -> dict[int, int]:
        """The first place of at least these keys, where they have one. The caller adds the keys that it appends."""
        if not self._complete:
            unknown = set(wanted) - self._places.keys() - {0}
            self._searches_left -= len(unknown)
            if self._searches_left >= 0:
                self._places |= {key: at for key in unknown if (at := position_of(key, self._keys)) != NONE}
            else:
                self._places = dict(zip(reversed(self._keys), reversed(range(len(self._keys))), strict=True))
                self._complete = True
        return self._places
