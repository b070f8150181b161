"""Finds the branches of a session that are worth returning to, and resolves line numbers and uuids to rows."""

from bisect import bisect_right
from typing import NamedTuple

from ..errors import TipwatchError
from ..reader.columns import NONE
from .session import Session

_MAX_BRANCHES = 20


class Branch(NamedTuple):
    tip: int
    fork: int  # The last row shared with the branch that it is compared to.
    turns: int  # The number of finished turns that are only on this branch.


def other_branches(session: Session, tip: int) -> list[Branch]:
    """Return the branches that have turns missing from the branch ending at `tip`, largest first."""
    tree = session.tree
    ends = {tree.tip, *(step.previous for step in tree.steps)}
    found = []
    for end in ends:
        fork = tree.fork(tip, end)
        found.append(Branch(end, fork, tree.turns_after(fork, end)))
    if tree.tip != NONE and tree.reply[tree.tip] != NONE and not tree.leads_to(tree.reply[tree.tip], tip):
        # The current branch counts even if it only continues a turn.
        found = [branch._replace(turns=max(branch.turns, 1)) if branch.tip == tree.tip else branch for branch in found]
    largest = sorted((branch for branch in found if branch.turns), key=lambda b: (-b.turns, -b.tip))[:_MAX_BRANCHES]
    return [b for b in largest if not any(b is not other and tree.leads_to(b.tip, other.tip) for other in largest)]


def find_row(session: Session, reference: str) -> int:
    """Return the index row for a line number, a uuid or a uuid prefix. Raise TipwatchError if none matches."""
    index = session.index
    reference = reference.strip()
    digits = reference.replace(",", "")
    if digits.isdecimal() and len(digits) < 20 and 0 < int(digits) <= index.lines:
        return max(index.row_at(int(digits)), 0)
    if len(reference) >= 6:
        prefix = reference.encode(errors="replace")
        offset = -1
        uuids = index.uuid_text.tobytes()
        while (offset := uuids.find(prefix, offset + 1)) >= 0:
            row = bisect_right(index.uuid_end, offset)
            if index.uuid(row).startswith(reference):
                return row
    raise TipwatchError(f"{reference}: not a line from 1 to {index.lines:,}, nor the uuid of an entry")


def linked_row_near(session: Session, row: int) -> int:
    """Return the given row if it is part of the conversation tree, or else the closest earlier row that is."""
    row = session.index.repeats.get(row, row)
    return next((at for at in range(row, -1, -1) if session.tree.depth[at]), NONE)
