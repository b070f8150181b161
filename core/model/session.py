"""One transcript's model, with the way back to its text."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..reader.batch import Batch
from ..reader.columns import NONE
from ..reader.source import Unreadable, open_transcript
from ..transcript.content import Content, ToolUse
from ..transcript.entry import Call, Flag, Kind, Request, key_of
from .index import Index
from .label import Label, label_for
from .tree import Tree

Landmark = tuple[int, int, int]


class Span(NamedTuple):
    """Where a record lies. It can be handed to another thread, and read there."""

    path: Path
    offset: int
    size: int
    key: int  # of its uuid, so that a cached reading is not taken for another record's

    def read(self) -> bytes:
        try:
            with open_transcript(self.path) as file:
                file.seek(self.offset)
                return file.read(self.size)
        except (Unreadable, OSError):
            return b""

    def content(self) -> Content:
        return _small_content(self) if self.key and self.size < 16_384 else Content(self.read())


@lru_cache(maxsize=256)
def _small_content(span: Span) -> Content:
    return Content(span.read())


class Session:
    def __init__(self, path: Path, index: Index | None = None, tree: Tree | None = None) -> None:
        self.path = path
        self.index = Index() if index is None else index
        self._tree = Tree() if tree is None else tree

    def add(self, batch: Batch) -> None:
        self.index.extend(batch)
        if self._tree.fits(self.index):
            self._tree.grow(self.index)

    @property
    def tree(self) -> Tree:
        if not self._tree.fits(self.index):  # grown again only when asked for, so a long load does it once
            self._tree = Tree()
            self._tree.grow(self.index)
        return self._tree

    @property
    def id(self) -> str:
        return self.index.session_id or self.path.stem

    @property
    def is_subagent(self) -> bool:
        return self.tree.tip != NONE and not self.index.has_main_thread

    @property
    def label(self) -> Label:
        index = self.index
        title = self.content(index.title_row).title
        if not title and Kind.PROMPT in index.kind:
            title = self.content(index.kind.index(Kind.PROMPT)).text
        return label_for(self.path, self.folder, title)._replace(version=index.version, session_id=self.id)

    @property
    def folder(self) -> str:
        """Where the client was started."""
        return self.content(next(iter(self.index.versions), self.tree.tip)).folder

    def requests(self) -> list[Request]:
        """The main thread's requests that report their usage, in file order."""
        depth = self.tree.depth
        return [request for request in self.index.requests if request.tokens and depth[request.row]]

    def irregular(self, requests: list[Request]) -> list[int]:
        """The places of the few requests that do not simply carry on from the one before."""
        return [
            place
            for place, (before, after) in enumerate(pairwise(requests), 1)
            if after.cache_read * 2 < before.tokens
            or after.tokens < before.tokens
            or after.model != before.model
            or after.effort != before.effort
        ]

    def landmark(self, rows: int | None = None) -> Landmark:
        """Stands for the first rows. It stays equal for as long as the file is only appended to."""
        rows = len(self.index) if rows is None else min(rows, len(self.index))
        return (rows, self.index.offset[rows - 1], self.index.key[rows - 1]) if rows else (0, 0, 0)

    def request_at(self, row: int) -> Request | None:
        """The last request with usage on the path to `row`."""
        tree = self.tree
        for _ in range(20):  # a file may have no usage at all
            if row == NONE or (row := tree.reply[row]) == NONE:
                break
            if (request := self.index.requests[self.index.request[row]]).tokens:
                return request
            row = tree.up[row]
        return None

    def tokens_at(self, row: int) -> int:
        request = self.request_at(row)
        return request.tokens if request else 0

    def compaction_over(self, tip: int) -> int:
        """The last compaction whose summary is part of the context at `tip`."""
        tree = self.tree
        for row, made in reversed(self.index.compactions.items()):
            # After a rewind, the chain can go on from a message that the compaction kept.
            if tree.leads_to(row, tip) or (
                made.kept and row < tip and tree.leads_to(self.index.row_of(made.kept[0]), tip)
            ):
                return row
        return NONE

    def kept_by(self, compaction: int) -> list[int]:
        """The rows that stay in context after a compaction's summary, in order."""
        segment = self.index.compactions[compaction].kept if compaction != NONE else None
        head, _, tail = map(self.index.row_of, segment or (0, 0, 0))
        return list(self.tree.path(tail, self.tree.up[head]))[::-1] if self.tree.leads_to(head, tail) else []

    def rows_flagged(self, flag: int) -> list[int]:
        flags = self.index.flags
        return [row for row in self.index.notable if flags[row] & flag]

    def restarts(self) -> list[int]:
        """Rows that show one process ending or another beginning. Many restarts leave no such sign."""
        return sorted({*self.rows_flagged(Flag.RESUMED | Flag.EXITED), *list(self.index.versions)[1:]})

    def span(self, row: int) -> Span:
        index = self.index
        return Span(self.path, index.offset[row], index.size[row], index.key[row])

    def content(self, row: int) -> Content:
        return Content(b"") if row == NONE else self.span(row).content()

    def tool_use(self, call: Call) -> ToolUse:
        return next((use for use in self.content(call.row).calls if key_of(use.id) == call.id), ToolUse("", "", {}))

    def read(self, rows: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        """The bytes of many rows, one at a time."""
        with open_transcript(self.path) as file:
            for row in rows:
                file.seek(self.index.offset[row])
                yield row, file.read(self.index.size[row])

    def time_near(self, row: int) -> float:
        """A row's time or, as snapshots and damaged lines have none, that of the closest row before it."""
        times = self.index.time
        nearby = (*range(row, max(row - 20, -1), -1), *range(row + 1, min(row + 20, len(times))))
        return times[row] or next((times[at] for at in nearby if times[at]), 0.0)
