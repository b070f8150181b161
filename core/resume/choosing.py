"""The second stage of a resume: the entry that a client takes for the tip."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from ..reader.columns import NONE
from .client_tree import Reading

Basis = Literal["clock", "file order", "pointer"]


def choose_tip(reading: Reading) -> tuple[int, Basis]:
    """The tip, or NONE where the client finds no conversation, and what the choice went by."""
    client = reading.client
    if client.tip_by == "clock":
        return reading.newest(filter(reading.is_main, reading.parent)), "clock"
    start = reading.last
    if (
        client.descends
        and start in reading.parent
        and not (reading.has_pointer or reading.chooses_as_large or reading.spliced)
    ):
        start = reading.newest([start, *filter(reading.is_main, descendants(reading, start))])
    basis: Basis = "file order"
    if reading.pointer in reading.parent and (reading.explicit or reading.pointer not in reading.ancestry(start)):
        start, basis = reading.pointer, "pointer"
    tip = next(filter(reading.is_message, reading.ancestry(start)), NONE)
    if client.tip_by == "file order" and any(up == start and reading.is_main(e) for e, up in reading.parent.items()):
        tip = NONE
    if tip == NONE:
        tip, basis = _newest_leaf(reading), "clock"
    if tip == NONE and client.tip_by == "pointer" and start in reading.index.compactions and start in reading.parent:
        tip = start  # all that is left is a compaction with no summary
    usable = tip != NONE and reading.is_main(tip) and (reading.time(tip) or client.tolerates_no_time)
    return tip if usable else NONE, basis


def descendants(reading: Reading, top: int, allowed: Callable[[int], bool] = lambda _: True) -> list[int]:
    """The entries below `top` that can be reached through allowed ones, in file order."""
    if top not in reading.parent.values():
        return []
    children = defaultdict(list)
    for entry, parent in reading.parent.items():
        children[parent].append(entry)
    found: set[int] = set()
    frontier = [top]
    while frontier:
        frontier = [child for entry in frontier for child in children[entry] if child not in found and allowed(child)]
        found.update(frontier)
    return sorted(found)


def _newest_leaf(reading: Reading) -> int:
    """The newest message that has no message below it on some path."""
    reached: set[int] = set()
    for entry in reading.parent.keys() - reading.parent.values():
        while entry in reading.parent and entry not in reached:
            reached.add(entry)
            if reading.is_message(entry):
                break
            entry = reading.parent[entry]
    return reading.newest(e for e in reading.parent if e in reached and reading.is_message(e) and reading.is_main(e))
