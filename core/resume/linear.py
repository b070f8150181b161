"""Tells at little cost, of most sessions, that every client's resume loads every turn.

This decides nothing by itself that the full prediction would not: where it is not sure, that is made. A property
test holds the two together.
"""

from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind


def is_linear(session: Session) -> bool:
    """Whether every entry that a client could take for the tip hangs below the last reply, on an unbroken chain."""
    tree = session.tree
    reply = tree.reply[tree.tip] if tree.tip != NONE else NONE
    if reply == NONE or not _is_plainly_written(session) or not _is_unbroken_above(session, reply):
        return False
    index = session.index
    tail = [row for row in range(reply, len(index)) if index.kind[row] <= Kind.LAST_LINKED]
    return _hangs_together(session, tail) and _is_newest(session, tail) and _bookmark_agrees(session, reply)


def _is_plainly_written(session: Session) -> bool:
    index = session.index
    is_odd = index.repeats or index.damage or index.has_unknown_links or len(index.layouts) > 1
    return index.has_main_thread and not is_odd


def _is_unbroken_above(session: Session, reply: int) -> bool:
    """Up to the first entry, or to the file's last compaction if that kept no messages."""
    index = session.index
    root = session.tree.root[reply]
    if index.parent[root] != NONE or index.has_forward_links:
        return False
    last = next(reversed(index.compactions), NONE)
    return last == NONE or (last == root and not index.compactions[last].kept)


def _hangs_together(session: Session, tail: list[int]) -> bool:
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
    written = next((row for row in reversed(index.bookmarks) if index.bookmarks[row].leaf), NONE)
    if written == NONE:
        return True
    bookmark = index.bookmarks[written]
    leaf = index.row_of(bookmark.leaf)
    if leaf >= reply:
        return True
    is_followed_down = not bookmark.explicit or written < reply
    return is_followed_down and session.tree.leads_to(leaf, reply) and leaf >= session.tree.root[reply]
