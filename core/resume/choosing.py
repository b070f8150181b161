"""The second stage of a resume: the entry that a client takes for the tip."""

from collections import defaultdict
from collections.abc import Callable
from typing import Literal

from ..reader.columns import NONE
from .client_tree import ClientTree

Basis = Literal["clock", "file order", "pointer"]


def choose_tip(tree: ClientTree) -> tuple[int, Basis]:
    """The tip, or NONE where the client finds no conversation, and what the choice went by."""
    client = tree.client
    if client.tip_by == "clock":
        return tree.newest(filter(tree.is_main, tree.parent)), "clock"
    start = tree.last
    if client.descends and start in tree.parent and not (tree.has_bookmark or tree.chooses_as_large or tree.spliced):
        start = tree.newest([start, *filter(tree.is_main, descendants(tree, start))])
    basis: Basis = "file order"
    if tree.bookmark in tree.parent and (tree.explicit or tree.bookmark not in tree.ancestry(start)):
        start, basis = tree.bookmark, "pointer"
    tip = next(filter(tree.is_message, tree.ancestry(start)), NONE)
    if client.tip_by == "file order" and any(up == start and tree.is_main(e) for e, up in tree.parent.items()):
        tip = NONE
    if tip == NONE:
        tip, basis = _newest_leaf(tree), "clock"
    if tip == NONE and client.tip_by == "pointer" and start in tree.index.compactions and start in tree.parent:
        tip = start  # all that is left is a compaction with no summary
    usable = tip != NONE and tree.is_main(tip) and (tree.time(tip) or client.tolerates_no_time)
    return tip if usable else NONE, basis


def descendants(tree: ClientTree, top: int, allowed: Callable[[int], bool] = lambda _: True) -> list[int]:
    """The entries below `top` that can be reached through allowed ones, in file order."""
    if top not in tree.parent.values():
        return []
    children = defaultdict(list)
    for entry, parent in tree.parent.items():
        children[parent].append(entry)
    found: set[int] = set()
    frontier = [top]
    while frontier:
        frontier = [child for entry in frontier for child in children[entry] if child not in found and allowed(child)]
        found.update(frontier)
    return sorted(found)


def _newest_leaf(tree: ClientTree) -> int:
    """The newest message that has no message below it on some path."""
    reached: set[int] = set()
    for entry in tree.parent.keys() - tree.parent.values():
        while entry in tree.parent and entry not in reached:
            reached.add(entry)
            if tree.is_message(entry):
                break
            entry = tree.parent[entry]
    return tree.newest(e for e in tree.parent if e in reached and tree.is_message(e) and tree.is_main(e))
