"""A column of keys that can be searched.

It is a hash table with linear probing, in an array. A dict takes ten times the memory, and would have to be built
again after every load. The keys are hashes already.
"""

from array import array
from collections.abc import Iterable
from math import ceil

from msgspec import Struct, field

from ..reader.columns import NONE, Ints, column


class Lookup(Struct):
    keys: Ints = column("Q")  # 0 stands for none, and is never found
    slots: Ints = field(
        default_factory=lambda: array("i", [NONE])
    )  # positions in `keys`, or NONE. At most half are in use

    def find(self, key: int) -> int:
        """The first position of a key, or NONE."""
        return self.find_all([key])[0]

    def find_all(self, wanted: Iterable[int]) -> list[int]:
        keys, slots, mask = self.keys, self.slots, len(self.slots) - 1
        found = []
        for key in wanted:
            slot = key & mask
            while (position := slots[slot]) != NONE and keys[position] != key:
                slot = (slot + 1) & mask
            found.append(position)
        return found

    def extend(self, new: Iterable[int]) -> dict[int, int]:
        """Append keys. For the position of each that was there already, gives its first."""
        start = len(self.keys)
        self.keys.extend(new)
        size = 2 * 4 ** ceil(len(self.keys).bit_length() / 2)  # fourfold, as each growth places every key again
        if size != len(self.slots):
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
