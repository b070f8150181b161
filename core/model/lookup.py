"""A column of keys that can be searched.

A dict is fastest, but takes ten times the memory of the keys. So a very long session gets a hash table in an array
instead, with linear probing. The keys are hashes already.
"""

from array import array
from collections.abc import Collection
from functools import cached_property
from itertools import count, repeat

from msgspec import Struct

from ..reader.columns import NONE, Ints, column

_MOST_IN_A_DICT = 1 << 18


class Lookup(Struct, dict=True):
    keys: Ints = column("Q")  # 0 stands for none, and is never found
    slots: Ints = column("i")  # the table, if there is one: positions in `keys`, or NONE. At most half are in use

    @cached_property
    def _positions(self) -> dict[int, int]:
        """The first position of each key. It is not saved with the index, so it is built on first use."""
        positions = dict(zip(reversed(self.keys), count(len(self.keys) - 1, -1)))
        positions.pop(0, None)
        return positions

    def find(self, key: int) -> int:
        """The first position of a key, or NONE."""
        return self.find_all([key])[0]

    def find_all(self, wanted: Collection[int]) -> list[int]:
        if not self.slots:
            return list(map(self._positions.get, wanted, repeat(NONE)))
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
            positions = self._positions
            self.keys.extend(new)
            return {
                at: first for at, key in enumerate(new, start) if key and (first := positions.setdefault(key, at)) != at
            }
        self.keys.extend(new)
        if len(self.slots) != (size := 2 << len(self.keys).bit_length()):
            vars(self).pop("_positions", None)
            self.slots = array("i", [NONE]) * size
            self._place(0, start)
        return self._place(start, len(self.keys))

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
