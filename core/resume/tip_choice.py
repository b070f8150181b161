"""Simulates the second stage of a resume: choosing the entry that Claude Code treats as the tip."""

from collections import defaultdict
from collections.abc import Callable

from ..reader.columns import NONE
from ..transcript.entry import Kind
from .client_tree import ClientTree
from .clients import TipBy


def choose_tip(tree: ClientTree) -> tuple[int, TipBy]:
    """Return the tip that a client chooses and the method it uses. The tip is NONE if it finds no conversation."""
    if tree.client.tip_by == "clock":
        return tree.newest(filter(tree.is_main, tree.parent)), "clock"
    start, chosen_by = _starting_point(tree)
    tip = _message_at_or_above(tree, start)
    if tip == NONE:
        tip = _newest_leaf(tree)
        chosen_by = "clock"
    if tip == NONE and _is_bare_compaction(tree, start):
        tip = start
    if not _is_usable(tree, tip):
        return NONE, chosen_by
    return tip, chosen_by


def descendants(tree: ClientTree, top: int, allowed: Callable[[int], bool] = lambda _: True) -> list[int]:
    """Return the entries below `top` that are reachable through allowed entries only, in file order."""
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


def _starting_point(tree: ClientTree) -> tuple[int, TipBy]:
    """Return the entry at which the search for the tip starts, and how it was chosen.

    This is the entry written last, unless a bookmark is explicit or names an entry that is not its ancestor.
    """
    start = tree.last_written
    if _descends_from_last_entry(tree):
        start = tree.newest([start, *filter(tree.is_main, descendants(tree, start))])
    if tree.bookmark not in tree.parent:
        return start, "file order"
    if tree.bookmark_is_explicit or not _bookmark_leads_to(tree, start):
        return tree.bookmark, "bookmark"
    return start, "file order"


def _bookmark_leads_to(tree: ClientTree, start: int) -> bool:
    """Return whether the bookmark is on the path to `start` or, for newer clients, on a parallel result off it."""
    if tree.bookmark in tree.ancestry(start):
        return True
    index = tree.index
    message = next(filter(tree.is_message, tree.ancestry(tree.bookmark)), NONE)
    if not tree.client.passes_parallel_bookmarks or message == NONE or index.kind[message] != Kind.RESULT:
        return False
    call = tree.parent[message]
    return call in tree.parent and any(index.same_reply(call, entry) for entry in tree.ancestry(start))


def _descends_from_last_entry(tree: ClientTree) -> bool:
    is_plain_file = not (tree.saw_a_bookmark or tree.chooses_as_large or tree.spliced)
    return tree.client.descends and is_plain_file and tree.last_written in tree.parent


def _message_at_or_above(tree: ClientTree, start: int) -> int:
    """Return the nearest message at or above `start`, or NONE.

    Clients that choose by file order accept the last entry only if it is a leaf.
    """
    if tree.client.tip_by == "file order":
        has_children = any(parent == start and tree.is_main(entry) for entry, parent in tree.parent.items())
        if has_children:
            return NONE
    return next(filter(tree.is_message, tree.ancestry(start)), NONE)


def _newest_leaf(tree: ClientTree) -> int:
    """Return the newest message that is the last message on some path from the root to a leaf."""
    reached: set[int] = set()
    for entry in tree.parent.keys() - tree.parent.values():
        while entry in tree.parent and entry not in reached:
            reached.add(entry)
            if tree.is_message(entry):
                break
            entry = tree.parent[entry]
    in_file_order = (entry for entry in tree.parent if entry in reached)
    return tree.newest(entry for entry in in_file_order if tree.is_message(entry) and tree.is_main(entry))


def _is_bare_compaction(tree: ClientTree, entry: int) -> bool:
    """Return whether an entry is a compaction with no summary, which the newest clients use as a last resort."""
    return tree.client.tip_by == "bookmark" and entry in tree.index.compactions and entry in tree.parent


def _is_usable(tree: ClientTree, tip: int) -> bool:
    if tip == NONE or not tree.is_main(tip):
        return False
    return tree.time(tip) > 0 or tree.client.tolerates_no_time
