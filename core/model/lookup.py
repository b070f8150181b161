"""A column of keys that can be searched.

A dict is fastest, but takes ten times the memory of the keys. So a very long session gets a hash table in an array
instead, with linear probing. The keys are hashes already.
"""

from array import array
from collections.abc import Collection
from itertools import count, repeat

from msgspec import Struct

from ..reader.columns import NONE, Ints, column

_MOST_IN_A_DICT = 1 << 18
_SEARCHES = 60  # about as many as filling the dict would cost


class Lookup(Struct, dict=True):
    keys: Ints = column("Q")  # 0 stands for none, and is never found
    slots: Ints = column("i")  # the table, if there is one: positions in `keys`, or NONE. At most half are in use

    def __post_init__(self) -> None:
        self._known: dict[int, int] = {}
        self._searches_left = _SEARCHES if self.keys else -1  # below 0, the dict has every key

    def find(self, key: int) -> int:
        """The first position of a key, or NONE."""
        return self.find_all([key])[0]

    def find_all(self, wanted: Collection[int]) -> list[int]:
        if not self.slots:
            return list(map(self._dict_for(wanted).get, wanted, repeat(NONE)))
        keys, slots, mask = self.keys, self.slots, len(self.slots) - 1
        found = []
        for key in wanted:
            slot = key & mask
            while (position := slots[slot]) != NONE and keys[position] != key:
                slot = (slot + 1) & mask
            found.append(position)
        return found

    def extend(self, new: Collection[int]) -> dict[int, int]:
        """Append keys. For the position of each that was there already, gives its first."""
        start = len(self.keys)
        if start + len(new) <= _MOST_IN_A_DICT:
            positions = self._dict_for(new)
            self.keys.extend(new)
            return {
                at: first for at, key in enumerate(new, start) if key and (first := positions.setdefault(key, at)) != at
            }
        self.keys.extend(new)
        if len(self.slots) != (size := 2 << len(self.keys).bit_length()):
            self._known.clear()
            self.slots = array("i", [NONE]) * size
            self._place(0, start)
        return self._place(start, len(self.keys))

    def _dict_for(self, wanted: Collection[int]) -> dict[int, int]:
        """After a load only a few keys are asked for, and searching the column for those beats filling the dict."""
        if self._searches_left < 0:
            return self._known
        unknown = set(wanted) - self._known.keys() - {0}
        self._searches_left -= len(unknown)
        if self._searches_left < 0:
            self._known = dict(zip(reversed(self.keys), count(len(self.keys) - 1, -1)))
            self._known.pop(0, None)
        elif unknown:
            data = self.keys.tobytes()
            self._known |= {key: at for key in unknown if (at := _position_in(data, key)) != NONE}
        return self._known

    def _place(self, start: int, stop: int) -> dict[int, int]:
        keys, slots, mask = self.keys, self.slots, len(self.slots) - 1
        repeats = {}
        for position, key in enumerate(keys[start:stop], start):
            if not key:
                continue
            slot = key & mask
            while (first := slots[slot]) != NONE and keys[first] != key:
                slot = (slot + 1) & mask
            if first == NONE:
                slots[slot] = position
            else:
                repeats[position] = first
        return repeats


def _position_in(column_bytes: bytes, key: int) -> int:
    wanted = array("Q", [key]).tobytes()
    at = column_bytes.find(wanted)
    while at > 0 and at % len(wanted):
        at = column_bytes.find(wanted, at + 1)
    return at // len(wanted)
