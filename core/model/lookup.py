"""Provides a searchable column of keys.

A dict is fastest, but takes ten times the memory of the keys, so a very long session uses an array-backed hash table
with linear probing instead. The keys are already hashes.
"""

from array import array
from collections.abc import Collection
from functools import cached_property
from itertools import count, repeat

from msgspec import Struct

from ..reader.columns import NONE, Ints, column

_MAX_KEYS_IN_DICT = 1 << 18


class Lookup(Struct, dict=True):
    keys: Ints = column("Q")  # 0 means "no key" and is never found.
    # The hash table, if one is used. Each slot is a position in `keys` or NONE. It is at most half full.
    slots: Ints = column("i")

    @cached_property
    def _positions(self) -> dict[int, int]:
        """A map from each key to its first position. It is not saved with the index, so it is built on first use."""
        positions = dict(zip(reversed(self.keys), count(len(self.keys) - 1, -1)))
        positions.pop(0, None)
        return positions

    def find(self, key: int) -> int:
        """Return the first position of a key, or NONE."""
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
        """Append keys, and return a map from the position of each duplicate to that of its first occurrence."""
        start = len(self.keys)
        if start + len(new) <= _MAX_KEYS_IN_DICT:
            positions = self._positions
            self.keys.extend(new)
            return {
                at: first for at, key in enumerate(new, start) if key and (first := positions.setdefault(key, at)) != at
            }
        self.keys.extend(new)
        size = 2 << len(self.keys).bit_length()
        if len(self.slots) != size:
            vars(self).pop("_positions", None)
            self.slots = array("i", [NONE]) * size
            self._insert(0, start)
        return self._insert(start, len(self.keys))

    def _insert(self, start: int, stop: int) -> dict[int, int]:
        """Insert a range of keys into the hash table, and map each duplicate's position to its first occurrence."""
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
