"""Determines which transcript entries are in the model's context. All rules, views and repairs rely on this."""

from collections.abc import Mapping
from typing import Literal

from ..reader.columns import NONE
from ..transcript.entry import Kind
from .session import Session

Visibility = Literal["in context", "compacted", "lost branch", "subagent"]


class InContext:
    """Describes the context of a Claude Code process whose conversation ends at `tip`."""

    def __init__(self, session: Session, tip: int) -> None:
        self._session = session
        self._index = session.index
        self._tree = session.tree
        self.tip = tip
        self.compaction = self._last_compaction()  # The compaction whose summary is in the context, or NONE.
        self.kept = kept_by(session, self.compaction)  # The rows that the compaction kept verbatim, in order.
        self._kept = set(self.kept)
        # The tip's ancestors up to this depth are in the context only as a summary.
        self.start_depth = self._start_depth()

    def where(self, row: int) -> Visibility:
        tree = self._tree
        if self._session.is_subagent or not tree.depth[row]:
            return "subagent"
        # Parallel calls and their results branch off the chain, so they share the visibility of their reply's first
        # block.
        rows = {row, self._start_of_reply(row)}
        if not any(tree.leads_to(each, self.tip) for each in rows) and not tree.leads_to(self.tip, row):
            return "lost branch"
        if row < self.compaction and self._kept.isdisjoint(rows):
            return "compacted"
        return "in context"

    def depends_on_link(self, row: int) -> bool:
        """Return whether a resume must follow a row's parent link in order to load this context."""
        return self._tree.leads_to(row, self.tip) and row > min([self.compaction, *self.kept])

    def chain(self, detours: Mapping[int, int] | None = None) -> list[int]:
        """Return the rows from the last compaction to the tip, crossing any gaps.

        Messages that the compaction kept come after its summary. `detours` maps rows to replacement parents.
        """
        index = self._index
        detours = detours or {}
        summary = self.summary
        kept = self.kept if summary != NONE else []
        rows: dict[int, None] = {}  # Used as an ordered set.
        row = kept[-1] if kept and self.tip == summary else self.tip
        passed_a_summary = False
        while row != NONE and row not in rows:
            rows[row] = None
            if passed_a_summary and index.kind[row] == Kind.BOUNDARY:
                break
            passed_a_summary |= index.kind[row] == Kind.SUMMARY
            parent = detours.get(row, self._tree.up[row])
            if kept and row == kept[0]:
                parent = summary
            elif kept and parent == summary:
                parent = kept[-1]
            row = parent
        return list(reversed(rows))

    @property
    def summary(self) -> int:
        """The row of the compaction's summary, or NONE if no messages were kept or the summary is missing."""
        segment = self._index.compactions[self.compaction].kept if self.kept else None
        if segment is None:
            return NONE
        row = self._index.row_of(segment.summary)
        return row if self._tree.leads_to(self.compaction, row) else NONE

    def _last_compaction(self) -> int:
        leads_to = self._tree.leads_to
        for row, compaction in reversed(self._index.compactions.items()):
            if leads_to(row, self.tip):
                return row
            # After a rewind, the chain can continue from a message that the compaction kept.
            if compaction.kept and row < self.tip and leads_to(self._index.row_of(compaction.kept.head), self.tip):
                return row
        return NONE

    def _start_depth(self) -> int:
        if self.compaction == NONE:
            return 0
        if self.kept and not self._tree.leads_to(self.compaction, self.tip):
            return self._tree.depth[self.kept[0]]
        return self._tree.depth[self.compaction]

    def _start_of_reply(self, row: int) -> int:
        index = self._index
        reply = self._tree.reply[row]
        if index.kind[row] not in (Kind.RESULT, Kind.REPLY) or reply == NONE:
            return row
        return index.requests.row[index.request[reply]]


def kept_by(session: Session, compaction: int) -> list[int]:
    """Return the rows that a compaction kept verbatim after its summary, in order."""
    segment = session.index.compactions[compaction].kept if compaction != NONE else None
    if segment is None:
        return []
    tree = session.tree
    head = session.index.row_of(segment.head)
    tail = session.index.row_of(segment.tail)
    if not tree.leads_to(head, tail):
        return []
    return list(tree.path(tail, tree.up[head]))[::-1]
