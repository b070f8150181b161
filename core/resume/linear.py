"""Provides a fast check that a resume by any Claude Code release loads every turn, which is true of most sessions.

The check never contradicts the full prediction, which runs whenever the check is inconclusive. A property test verifies
that the two agree.
"""

from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind


def is_linear(session: Session) -> bool:
    """Return whether every entry that a client could choose as the tip descends from the last reply.

    The chain above that reply must also be unbroken.
    """
    tree = session.tree
    reply = tree.reply[tree.tip] if tree.tip != NONE else NONE
    if reply == NONE or not _is_well_formed(session) or not _is_unbroken_above(session, reply):
        return False
    index = session.index
    tail = [row for row in range(reply, len(index)) if index.kind[row] <= Kind.LAST_LINKED]
    return _is_connected(session, tail) and _is_newest(session, tail) and _bookmark_agrees(session, reply)


def _is_well_formed(session: Session) -> bool:
    index = session.index
    is_irregular = index.repeats or index.damage or index.has_unknown_links or len(index.layouts) > 1
    return index.has_main_thread and not is_irregular


def _is_unbroken_above(session: Session, reply: int) -> bool:
    """Return whether a reply's chain reaches the first entry, or the last compaction if that kept no messages."""
    index = session.index
    root = session.tree.root[reply]
    if index.parent[root] != NONE or index.has_forward_links:
        return False
    last = next(reversed(index.compactions), NONE)
    return last == NONE or (last == root and not index.compactions[last].kept)


def _is_connected(session: Session, tail: list[int]) -> bool:
    index = session.index
    members = set(tail)
    is_linked = all(index.parent[row] in members for row in tail[1:])
    return is_linked and not any(index.flags[row] & Flag.SIDECHAIN for row in tail)


def _is_newest(session: Session, tail: list[int]) -> bool:
    index = session.index
    times = [index.time[row] for row in tail if index.kind[row] <= Kind.LAST_MESSAGE]
    return min(times) > 0 and max(times) > max(index.time[: tail[0]], default=0.0)


def _bookmark_agrees(session: Session, reply: int) -> bool:
    index = session.index
    bookmark_row = next((row for row in reversed(index.bookmarks) if index.bookmarks[row].leaf), NONE)
    if bookmark_row == NONE:
        return True
    bookmark = index.bookmarks[bookmark_row]
    leaf = index.row_of(bookmark.leaf)
    if leaf >= reply:
        return True
    client_descends = not bookmark.explicit or bookmark_row < reply
    return client_descends and session.tree.leads_to(leaf, reply) and leaf >= session.tree.root[reply]
