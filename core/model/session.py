"""One transcript's index and tree, with the way back to its text."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, TypeVar, cast

from .. import words
from ..reader.batch import Batch
from ..reader.columns import NONE
from ..reader.source import UnreadableError, open_transcript
from ..shell.effects import ShellEffect
from ..transcript.content import Content, ToolUse
from ..transcript.effect import Effect
from ..transcript.entry import Call, Flag, Kind, Request, key_of
from .index import Index
from .label import SessionLabel, branch_from, label_for, title_from
from .requests import Requests
from .tree import Tree

IndexFingerprint = tuple[int, int, int]
Answer = TypeVar("Answer")

_SMALL_RECORD = 16 << 10  # bytes; larger ones are not kept in memory
_MOST_CONTENTS = 256
_MOST_PREVIEWS = 2000
_MOST_REMEMBERED = 50_000
_REPLIES_SEARCHED_FOR_USAGE = 20  # a file may have no usage at all
_ROWS_SEARCHED_FOR_A_TIME = 20


class SessionIdentity(NamedTuple):
    """All that the things around a transcript go by."""

    path: Path
    id: str
    version: str


class Session:
    """A rewritten file gets a new Session, so the text that one remembers is never out of date."""

    def __init__(self, path: Path, index: Index | None = None, tree: Tree | None = None) -> None:
        self.path = path
        self.index = Index() if index is None else index
        self._tree = Tree() if tree is None else tree
        self._contents: dict[int, Content] = {}
        self._previews: dict[int, str] = {}
        self._remembered: dict[Hashable, Any] = {}
        self._file: BinaryIO | None = None
        self._readers = 0

    def add(self, batch: Batch) -> None:
        self.index.extend(batch)
        if self._tree.fits(self.index):
            self._tree.grow(self.index)

    @property
    def tree(self) -> Tree:
        if not self._tree.fits(self.index):  # grown again only when asked for, so a long load does it once
            self._remembered.clear()
            self._tree = Tree()
            self._tree.grow(self.index)
        return self._tree

    @property
    def id(self) -> str:
        return self.index.session_id or words.sanitize(self.path.stem)

    @property
    def identity(self) -> SessionIdentity:
        return SessionIdentity(self.path, self.id, self.index.version)

    @property
    def is_subagent(self) -> bool:
        return self.tree.tip != NONE and not self.index.has_main_thread

    @property
    def label(self) -> SessionLabel:
        index = self.index
        title = self.content(index.title_row).title
        title = title or title_from(self.content(row) for row, kind in enumerate(index.kind) if kind in Kind.TYPED)
        label = label_for(self.path, self.folder, title)
        return label._replace(
            version=index.version, session_id=self.id, branch=branch_from(self.content(self.tree.tip))
        )

    @property
    def folder(self) -> str:
        """Where the client was started."""
        return self.content(next(iter(self.index.versions), self.tree.tip)).folder

    def requests(self) -> Requests:
        """The main thread's requests that report their usage, in file order."""
        every = self.index.requests
        depth = self.tree.depth
        if all(every.tokens) and all(map(depth.__getitem__, every.row)):
            return every
        return every.only([tokens > 0 and depth[row] > 0 for tokens, row in zip(every.tokens, every.row, strict=True)])

    def fingerprint(self, rows: int | None = None) -> IndexFingerprint:
        """Stands for the first rows. It stays equal for as long as the file is only appended to."""
        rows = len(self.index) if rows is None else min(rows, len(self.index))
        return (rows, self.index.offset[rows - 1], self.index.uuids.keys[rows - 1]) if rows else (0, 0, 0)

    def request_at(self, row: int) -> Request | None:
        """The last request with usage on the path to `row`."""
        tree = self.tree
        for _ in range(_REPLIES_SEARCHED_FOR_USAGE):
            reply = tree.reply[row] if row != NONE else NONE
            if reply == NONE:
                break
            position = self.index.request[reply]
            if self.index.requests.tokens[position]:
                return self.index.requests[position]
            row = tree.up[reply]
        return None

    def restarts(self) -> list[int]:
        """Rows that show one process ending or another beginning. Many restarts leave no such sign."""
        version_changes = list(self.index.versions)[1:]
        return sorted({*self.index.rows_flagged(Flag.RESUMED | Flag.EXITED), *version_changes})

    def time_near(self, row: int) -> float:
        """A row's time or, as snapshots and damaged lines have none, that of the closest row that has one."""
        times = self.index.time
        if times[row]:
            return times[row]
        before = range(row, max(row - _ROWS_SEARCHED_FOR_A_TIME, -1), -1)
        after = range(row + 1, min(row + _ROWS_SEARCHED_FOR_A_TIME, len(times)))
        return next((times[near] for near in (*before, *after) if times[near]), 0.0)

    def raw(self, row: int) -> bytes:
        """A record's bytes, or none if the file has gone. The next check reports that."""
        try:
            with self.kept_open():
                self._file = self._file or open_transcript(self.path)
                self._file.seek(self.index.offset[row])
                return self._file.read(self.index.size[row])
        except (UnreadableError, OSError):
            return b""

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """For work that reads many records. Opening the file costs more than reading one."""
        self._readers += 1
        try:
            yield
        finally:
            self._readers -= 1
            if self._file and not self._readers:
                self._file.close()
                self._file = None

    def read(self, rows: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        """The bytes of many rows, one at a time."""
        with open_transcript(self.path) as file:
            for row in rows:
                file.seek(self.index.offset[row])
                yield row, file.read(self.index.size[row])

    def content(self, row: int) -> Content:
        if row == NONE:
            return Content(b"")
        if row in self._contents:
            return self._contents[row]
        content = Content(self.raw(row))
        if content.record and self.index.size[row] < _SMALL_RECORD:
            if len(self._contents) >= _MOST_CONTENTS:
                self._contents.clear()
            self._contents[row] = content
        return content

    def preview(self, row: int) -> str:
        """What a row says, on one line. It is remembered, as a prompt may hold megabytes of images."""
        if row not in self._previews:
            if len(self._previews) >= _MOST_PREVIEWS:
                self._previews.clear()
            self._previews[row] = words.one_line(self.content(row).text)
        return self._previews[row]

    def remember(self, key: Hashable, work: Callable[[], Answer]) -> Answer:
        """For an answer that needs text to be read, and that later rows cannot change; or for work in progress."""
        if key not in self._remembered:
            if len(self._remembered) >= _MOST_REMEMBERED:
                self._remembered.clear()
            self._remembered[key] = work()
        return cast(Answer, self._remembered[key])

    def has_shell_effect(self, call: Call, effects: int) -> bool:
        """Return whether a call ran a shell command with any of these effects. It is parsed only if it might have."""
        might_have = call.possible_effects | ShellEffect.UNKNOWN | ShellEffect.UNLISTED
        if call.effect != Effect.SHELL or not might_have & effects:
            return False
        return bool(self.tool_use(call).command_line.effects & effects)

    def tool_use(self, call: Call) -> ToolUse:
        return next((use for use in self.content(call.row).calls if key_of(use.id) == call.id), ToolUse("", "", {}))
