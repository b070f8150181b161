"""A column of keys that can be searched.

The newest keys are found through a dict, which is fastest. A dict takes ten times the memory of the keys, so in a very
long session the older ones move to a hash table in an array, with linear probing. The keys are hashes already.
"""

from array import array
from collections.abc import Collection
from functools import cached_property
from itertools import count, repeat

from msgspec import Struct

from ..reader.columns import NONE, Ints, column

_MOST_IN_THE_DICT = 1 << 18


class Lookup(Struct, dict=True):
    keys: Ints = column("Q")  # 0 stands for none, and is never found
    moved: int = 0  # how many of them are in the table
    slots: Ints = column("i")  # positions in `keys`, or NONE. At most half are in use

    def find(self, key: int) -> int:
        """The first position of a key, or NONE."""
        return self.find_all([key])[0]

    def find_all(self, wanted: Collection[int]) -> list[int]:
        newest = map(self._newest.get, wanted, repeat(NONE))
        if not self.moved:
            return list(newest)
        older = (self.slots[self._slot_for(key)] for key in wanted)
        return [new if old == NONE else old for old, new in zip(older, newest, strict=True)]

    def extend(self, new: Collection[int]) -> dict[int, int]:
        """Append keys. For the position of each that was there already, gives its first."""
        start = len(self.keys)
        firsts = list(map(self._newest.setdefault, new, count(start)))
        self._newest.pop(0, None)
        self.keys.extend(new)
        if self.moved:
            firsts = self.find_all(new)
        repeats = {at: first for at, key, first in zip(count(start), new, firsts) if key and first != at}
        if len(self.keys) - self.moved >= _MOST_IN_THE_DICT:
            self._move_to_the_table(len(self.keys) - len(self.keys) % _MOST_IN_THE_DICT)
        return repeats

    @cached_property
    def _newest(self) -> dict[int, int]:
        positions = dict(zip(reversed(self.keys[self.moved :]), count(len(self.keys) - 1, -1)))
        positions.pop(0, None)
        return positions

    def _move_to_the_table(self, end: int) -> None:
        if len(self.slots) != (size := 2 << end.bit_length()):
            self.slots = array("i", [NONE]) * size
            self.moved = 0
        for position in range(self.moved, end):
            key = self.keys[position]
            if key and self.slots[slot := self._slot_for(key)] == NONE:
                self.slots[slot] = position
        self.moved = end
        del self._newest

    def _slot_for(self, key: int) -> int:
        """The one that has the key, or else the free one where it belongs."""
        slots = self.slots
        mask = len(slots) - 1
        slot = key & mask
        while (position := slots[slot]) != NONE and self.keys[position] != key:
            slot = (slot + 1) & mask
        return slot
