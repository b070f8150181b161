"""The branches of a session that are worth going back to."""

from bisect import bisect_right
from typing import NamedTuple

from ..errors import TipwatchError
from ..reader.columns import NONE
from .session import Session

_MOST = 20


class Branch(NamedTuple):
    tip: int
    fork: int  # where it leaves the branch that it is set against
    turns: int  # finished turns that only it has


def other_branches(session: Session, tip: int) -> list[Branch]:
    """The branches with turns that the one ending at `tip` lacks, the largest first."""
    tree = session.tree
    ends = {tree.tip, *(step.previous for step in tree.steps)}
    found = [Branch(end, fork := tree.fork(tip, end), tree.turns_after(fork, end)) for end in ends]
    if tree.tip != NONE and tree.reply[tree.tip] != NONE and not tree.leads_to(tree.reply[tree.tip], tip):
        # The current branch counts even if it only carries on a turn.
        found = [branch._replace(turns=max(branch.turns, 1)) if branch.tip == tree.tip else branch for branch in found]
    largest = sorted((branch for branch in found if branch.turns), key=lambda b: (-b.turns, -b.tip))[:_MOST]
    return [b for b in largest if not any(b is not other and tree.leads_to(b.tip, other.tip) for other in largest)]


def find_row(session: Session, reference: str) -> int:
    """The row of a line number, a uuid or the start of one."""
    index, reference = session.index, reference.strip()
    if (digits := reference.replace(",", "")).isdecimal() and len(digits) < 20 and 0 < int(digits) <= index.lines:
        return max(index.row_at(int(digits)), 0)
    if len(reference) >= 6:
        wanted, at = reference.encode(errors="replace"), -1
        uuids = index.uuid_text.tobytes()
        while (at := uuids.find(wanted, at + 1)) >= 0:
            if index.uuid(row := bisect_right(index.uuid_end, at)).startswith(reference):
                return row
    raise TipwatchError(f"{reference}: not a line from 1 to {index.lines:,}, nor the uuid of an entry")


def linked_row_near(session: Session, row: int) -> int:
    """The row itself if it is in the conversation, else the closest before it that is."""
    row = session.index.repeats.get(row, row)
    return next((at for at in range(row, -1, -1) if session.tree.depth[at]), NONE)
