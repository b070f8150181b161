"""Simulates the first stage of a resume: which entries Claude Code reads from the file, and how it links them."""

from collections.abc import Iterable, Iterator

from ..model.index import MISSING, Index
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind
from .clients import LARGE_FILE, Client


class ClientTree:
    """Models the conversation tree as one client release reads it.

    An entry is identified by the first row that has its uuid.
    """

    def __init__(self, index: Index, client: Client) -> None:
        self.index = index
        self.client = client
        self.is_large = index.end > LARGE_FILE
        self.first_row = self._last_plain_compaction() if self.is_large else 0
        self.parent: dict[int, int] = {}  # Ordered by when each entry was first read.
        self.later_copy: dict[int, int] = {}  # Maps a duplicated entry to its latest copy, whose content is used.
        self.last_written = NONE
        self.bookmark = NONE
        self.bookmark_is_explicit = False
        self.saw_a_bookmark = False
        self.reparented = False  # Whether an entry was duplicated with a different parent.
        self.spliced = False  # Whether the messages that a compaction kept were moved after its summary.
        self.lacks_summary = False
        self._read(self._readable_rows())
        if client.splices_kept:
            self._splice_last_compaction()

    @property
    def chooses_as_large(self) -> bool:
        """Whether the client chooses the tip by its rules for large files.

        A uuid that is duplicated with a different parent appears to make it fall back to the rules for small files.
        """
        return self.is_large and not self.reparented

    def time(self, entry: int) -> float:
        return self.index.time[self.later_copy.get(entry, entry)]

    def is_main(self, entry: int) -> bool:
        return not self.index.flags[entry] & Flag.SIDECHAIN

    def is_message(self, entry: int) -> bool:
        return self.index.kind[entry] <= Kind.LAST_MESSAGE

    def newest(self, entries: Iterable[int]) -> int:
        return max(entries, key=self.time, default=NONE)  # The first entry wins a tie.

    def ancestry(self, entry: int) -> Iterator[int]:
        seen = set()
        while entry in self.parent and entry not in seen:
            seen.add(entry)
            yield entry
            entry = self.parent[entry]

    def _last_plain_compaction(self) -> int:
        """Return the row from which a large file is read: the last compaction that kept no messages, or 0."""
        for row, compaction in reversed(self.index.compactions.items()):
            if not compaction.kept:
                return row
        return 0

    def _readable_rows(self) -> list[int]:
        index = self.index
        uses_timestamps = self.client.tip_by == "clock"
        unreadable = Flag.AFTER_JUNK
        if not self.client.reads_glued:
            unreadable |= Flag.BEFORE_JUNK
        if uses_timestamps or not self.is_large:
            unreadable |= Flag.AFTER_NULS
        flags = index.flags
        rows = [row for row in range(self.first_row, len(index)) if not flags[row] & unreadable]
        keeps_messages = any(compaction.kept for row, compaction in index.compactions.items() if row >= self.first_row)
        if self.is_large and uses_timestamps and not keeps_messages:
            return self._without_dead_branches(rows)
        return rows

    def _without_dead_branches(self, rows: list[int]) -> list[int]:
        """Return the rows without abandoned branches, as older clients prune them in a large file.

        They keep only the ancestors of the last line of compact JSON, and only if that at least halves the bytes.
        """
        index = self.index
        compact = [
            row for row in rows if index.kind[row] <= Kind.LAST_LINKED and not index.flags[row] & Flag.NON_COMPACT_JSON
        ]
        latest_copy = {index.repeats.get(row, row): row for row in compact}
        ancestors = set()
        row = next(filter(self.is_main, reversed(compact)), NONE)
        while row != NONE and row not in ancestors:
            ancestors.add(row)
            row = latest_copy.get(index.parent[row], NONE)
        bytes_kept = sum(index.size[row] for row in ancestors)
        if 2 * bytes_kept > sum(index.size[self.first_row :]):
            return rows
        dropped = set(compact) - ancestors
        return [row for row in rows if row not in dropped]

    def _read(self, rows: list[int]) -> None:
        index = self.index
        replacements: dict[int, int] = {}  # Maps each progress entry to the ancestor that replaces it as a parent.
        last_line = NONE  # Like `last_written`, but progress entries count too.
        for row in rows:
            kind = index.kind[row]
            if kind > Kind.LAST_LINKED:
                self._read_bookmark(row)
                continue
            entry = index.repeats.get(row, row)
            parent = replacements.get(index.parent[row], index.parent[row])
            is_main = not index.flags[row] & Flag.SIDECHAIN
            if kind == Kind.PROGRESS and self.client.skips_progress:
                replacements[entry] = parent if self.client.steps_over_progress else entry
                if is_main:
                    last_line = parent
                continue
            if entry != row:
                self.later_copy[entry] = row
                self.reparented |= self.parent.get(entry, parent) != parent
            self.parent[entry] = parent
            if is_main:
                self.last_written = last_line = entry
                self.bookmark_is_explicit = False
            if kind == Kind.BOUNDARY:
                self.bookmark = NONE
        if self.chooses_as_large:
            self.last_written = last_line

    def _read_bookmark(self, row: int) -> None:
        bookmark = self.index.bookmarks.get(row)
        if bookmark and bookmark.leaf and self.client.tip_by == "bookmark":
            self.bookmark = self.index.row_of(bookmark.leaf)
            self.bookmark_is_explicit = bookmark.explicit
            self.saw_a_bookmark = True

    def _splice_last_compaction(self) -> None:
        """Move the messages that the last compaction kept after its summary, and drop all other earlier entries."""
        compactions = self.index.compactions
        boundaries = [entry for entry in self.parent if entry in compactions] if compactions else []
        if not any(compactions[entry].kept for entry in boundaries):
            return
        segment = compactions[boundaries[-1]].kept
        if segment is None:
            self._drop_before(boundaries[-1], kept=[])
            return
        head, summary, tail = map(self.index.row_of, segment)
        path = list(self.ancestry(tail))
        if head not in path:
            return
        self._splice(head, summary, tail)
        dropped = self._drop_before(boundaries[-1], kept=path[: path.index(head) + 1])
        if self.client.tip_by != "clock":
            orphans = [entry for entry, parent in self.parent.items() if parent in dropped and self.is_message(entry)]
            self.parent.update(dict.fromkeys(orphans, tail))

    def _splice(self, head: int, summary: int, tail: int) -> None:
        """Attach the run from `head` to `tail` under the summary, and move the summary's children under `tail`."""
        self.spliced = True
        self.lacks_summary = summary not in self.parent
        if summary == NONE:
            summary = MISSING
        children = [entry for entry, parent in self.parent.items() if parent == summary]
        self.parent.update(dict.fromkeys(children, tail))
        self.parent[head] = summary
        if self.last_written == summary and self.client.tip_by != "clock":
            self.last_written = tail
        if self.bookmark == summary:
            self.bookmark = tail

    def _drop_before(self, boundary: int, kept: list[int]) -> set[int]:
        entries = list(self.parent)
        dropped = set(entries[: entries.index(boundary)]).difference(kept)
        for entry in dropped:
            del self.parent[entry]
        return dropped
