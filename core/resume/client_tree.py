"""The first stage of a resume: which entries a client takes from the file, and how it links them."""

from collections.abc import Iterable, Iterator

from ..model.index import MISSING, Index
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind
from .clients import LARGE_FILE, Client

_SALVAGED = Flag.AFTER_NULS | Flag.AFTER_JUNK | Flag.BEFORE_JUNK


class ClientTree:
    """The tree as one client sees it. An entry is known by the row that first had its uuid."""

    def __init__(self, index: Index, client: Client, file_size: int) -> None:
        self.index, self.client = index, client
        self.large = file_size > LARGE_FILE
        self.parent: dict[int, int] = {}  # in the order in which entries were first read
        self.copy: dict[int, int] = {}  # the later row whose content stands for an entry
        self.last = self.bookmark = NONE
        self.explicit = self.has_bookmark = self.reparented = self.spliced = self.lacks_summary = False
        self.start = self._unread_before() if self.large else 0
        self._read(self._rows())
        if client.splices_kept:
            self._splice()

    def kind(self, entry: int) -> int:
        return self.index.kind[entry]

    def time(self, entry: int) -> float:
        return self.index.time[self.copy.get(entry, entry)]

    def is_main(self, entry: int) -> bool:
        return not self.index.flags[entry] & Flag.SIDECHAIN

    def is_message(self, entry: int) -> bool:
        return self.index.kind[entry] <= Kind.LAST_MESSAGE

    def newest(self, entries: Iterable[int]) -> int:
        return max(entries, key=self.time, default=NONE)  # the first wins a tie

    def ancestry(self, entry: int) -> Iterator[int]:
        seen = set()
        while entry in self.parent and entry not in seen:
            seen.add(entry)
            yield entry
            entry = self.parent[entry]

    def _unread_before(self) -> int:
        """A large file is read from its last compaction that kept no messages."""
        return next((row for row, made in reversed(self.index.compactions.items()) if not made.kept), 0)

    def _rows(self) -> list[int]:
        index, client = self.index, self.client
        unreadable = _SALVAGED & ~Flag.BEFORE_JUNK if client.reads_glued else _SALVAGED
        if self.large and client.tip_by != "clock":
            unreadable &= ~Flag.AFTER_NULS
        flags = index.flags
        rows = [row for row in range(self.start, len(index)) if not flags[row] & unreadable]
        keeps = any(made.kept for row, made in index.compactions.items() if row >= self.start)
        return self._prefilter(rows) if self.large and client.tip_by == "clock" and not keeps else rows

    def _prefilter(self, rows: list[int]) -> list[int]:
        """Older clients keep only the last compact line's ancestors, if that halves the bytes."""
        index = self.index
        compact = [row for row in rows if index.kind[row] <= Kind.LAST_LINKED and not index.flags[row] & Flag.LOOSE]
        latest = {index.repeats.get(row, row): row for row in compact}
        row: int | None = next((row for row in reversed(compact) if self.is_main(row)), None)
        chain = set()
        while row is not None and row not in chain:
            chain.add(row)
            row = latest.get(index.parent[row])
        if 2 * sum(index.size[row] for row in chain) > sum(index.size[self.start :]):
            return rows
        dropped = set(compact) - chain
        return [row for row in rows if row not in dropped]

    def _read(self, rows: list[int]) -> None:
        index, parents = self.index, self.parent
        progress: dict[int, int] = {}  # what each progress entry stands in for
        last_line = NONE
        for row in rows:
            kind = index.kind[row]
            if kind > Kind.LAST_LINKED:
                if row in index.bookmarks and self.client.tip_by == "pointer" and (mark := index.bookmarks[row]).leaf:
                    self.bookmark, self.explicit, self.has_bookmark = index.row_of(mark.leaf), mark.explicit, True
                continue
            entry = index.repeats.get(row, row)
            parent = progress.get(index.parent[row], index.parent[row])
            main = not index.flags[row] & Flag.SIDECHAIN
            if kind == Kind.PROGRESS and self.client.steps_over_progress:
                progress[entry] = parent
                last_line = parent if main else last_line
                continue
            if entry != row:
                self.copy[entry] = row
                self.reparented |= parents.get(entry, parent) != parent
            parents[entry] = parent
            if main:
                self.last, last_line, self.explicit = entry, entry, False
            if kind == Kind.BOUNDARY:
                self.bookmark = NONE
        if self.chooses_as_large:
            self.last = last_line

    @property
    def chooses_as_large(self) -> bool:
        """A uuid repeated under another parent seems to bring back the choice made for small files."""
        return self.large and not self.reparented

    def _splice(self) -> None:
        """Put the messages that the last compaction kept after its summary, and forget what came before."""
        compactions, parents = self.index.compactions, self.parent
        boundaries = [entry for entry in parents if entry in compactions] if compactions else []
        if not any(compactions[entry].kept for entry in boundaries):
            return
        kept: set[int] = set()
        tail = NONE
        if segment := compactions[boundaries[-1]].kept:
            head, anchor, tail = map(self.index.row_of, segment)
            path = list(self.ancestry(tail))
            if head not in path:
                return
            kept = set(path[: path.index(head) + 1])
            self.spliced, self.lacks_summary = True, anchor not in parents
            anchor = MISSING if anchor == NONE else anchor
            parents.update({entry: tail for entry, parent in parents.items() if parent == anchor and entry != head})
            parents[head] = anchor
            if self.last == anchor and self.client.tip_by != "clock":
                self.last = tail
            if self.bookmark == anchor:
                self.bookmark = tail
        order = list(parents)
        forgotten = set(order[: order.index(boundaries[-1])]) - kept
        for entry in forgotten:
            del parents[entry]
        if kept and self.client.tip_by != "clock":
            parents.update({e: tail for e, parent in parents.items() if parent in forgotten and self.is_message(e)})
