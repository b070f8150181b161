"""A column of keys that can be searched."""

from collections.abc import Iterable

from ..reader.columns import NONE, Ints, position_of

_SEARCHES = 40  # about as many as building the table would cost


class Lookup:
    """After loading a saved index only a few keys are asked for, and searching for those beats building a table."""

    def __init__(self, keys: Ints) -> None:
        self._keys = keys
        self._searches_left = _SEARCHES
        self._positions: dict[int, int] = {}
        self._is_complete = not keys

    def find(self, key: int) -> int:
        """The first position of a key, or NONE."""
        self._learn([key])
        return self._positions.get(key, NONE)

    def find_all(self, keys: Ints, default: int) -> list[int]:
        self._learn(keys)
        positions = self._positions
        return [positions.get(key, default) for key in keys]

    def extend(self, keys: Ints) -> list[int]:
        """Append keys to the column, and give the first position of each."""
        self._learn(keys)
        first_position = self._positions.setdefault
        start = len(self._keys)
        self._keys.extend(keys)
        return [first_position(key, position) for position, key in enumerate(keys, start)]

    def add(self, key: int) -> int:
        """Append a key unless it is there already, and give its position."""
        self._learn([key])
        if key not in self._positions:
            self._positions[key] = len(self._keys)
            self._keys.append(key)
        return self._positions[key]

    def _learn(self, keys: Iterable[int]) -> None:
        if self._is_complete:
            return
        unknown = set(keys) - self._positions.keys() - {0}
        self._searches_left -= len(unknown)
        if self._searches_left >= 0:
            found = {key: position_of(key, self._keys) for key in unknown}
            self._positions |= {key: position for key, position in found.items() if position != NONE}
        else:
            self._positions = dict(zip(reversed(self._keys), reversed(range(len(self._keys))), strict=True))
            self._is_complete = True
