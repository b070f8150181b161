"""Combines a transcript's index and tree, and reads the text of its entries on demand."""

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

_MAX_CACHED_RECORD_BYTES = 16 << 10  # Larger records are not cached.
_MAX_CACHED_CONTENTS = 256
_MAX_CACHED_PREVIEWS = 2000
_MAX_CACHED_RESULTS = 50_000
_MAX_REPLIES_SEARCHED = 20  # A file may contain no usage at all.
_TIMESTAMP_SEARCH_ROWS = 20


class SessionIdentity(NamedTuple):
    """Identifies a session, and holds the facts from its transcript that select its other inputs."""

    path: Path
    id: str
    version: str  # The client version that wrote it.
    continued_in: tuple[str, ...] = ()  # The ids under which it was moved to the background, in order.
    is_background: bool = False
    forked_from: str = ""


class Session:
    """Gives access to a transcript's index, tree and text.

    A rewritten file gets a new Session, so cached text is never stale.
    """

    def __init__(self, path: Path, index: Index | None = None, tree: Tree | None = None) -> None:
        self.path = path
        self.index = Index() if index is None else index
        self._tree = Tree() if tree is None else tree
        self._contents: dict[int, Content] = {}
        self._previews: dict[int, str] = {}
        self._results: dict[Hashable, Any] = {}
        self._file: BinaryIO | None = None
        self._readers = 0

    def add(self, batch: Batch) -> None:
        self.index.extend(batch)
        if self._tree.fits(self.index):
            self._tree.grow(self.index)

    @property
    def tree(self) -> Tree:
        if not self._tree.fits(self.index):  # Rebuilt lazily, so that a long load rebuilds it only once.
            self._results.clear()
            self._tree = Tree()
            self._tree.grow(self.index)
        return self._tree

    @property
    def id(self) -> str:
        return self.index.session_id or words.sanitize(self.path.stem)

    @property
    def identity(self) -> SessionIdentity:
        first = self.content(next(iter(self.index.versions), NONE))
        continued_in = tuple(self.index.continuations.values())
        return SessionIdentity(
            self.path, self.id, self.index.version, continued_in, first.is_background, first.forked_from
        )

    @property
    def is_subagent(self) -> bool:
        return self.tree.tip != NONE and not self.index.has_main_thread

    @property
    def label(self) -> SessionLabel:
        index = self.index
        title = self.content(index.title_row).title
        title = title or title_from(self.content(row) for row, kind in enumerate(index.kind) if kind in Kind.TYPED)
        label = label_for(self.path, self.folder, title)._replace(started=next(filter(None, index.time), 0.0))
        return label._replace(
            version=index.version, session_id=self.id, branch=branch_from(self.content(self.tree.tip))
        )

    @property
    def folder(self) -> str:
        """The directory in which Claude Code was started."""
        return self.content(next(iter(self.index.versions), self.tree.tip)).folder

    def requests(self) -> Requests:
        """Return the main thread's requests that report token usage, in file order."""
        all_requests = self.index.requests
        depth = self.tree.depth
        if all(all_requests.tokens) and all(map(depth.__getitem__, all_requests.row)):
            return all_requests
        mask = [
            tokens > 0 and depth[row] > 0 for tokens, row in zip(all_requests.tokens, all_requests.row, strict=True)
        ]
        return all_requests.only(mask)

    def fingerprint(self, rows: int | None = None) -> IndexFingerprint:
        """Return a fingerprint of the first `rows` index rows. It does not change when the file is appended to."""
        rows = len(self.index) if rows is None else min(rows, len(self.index))
        if not rows:
            return (0, 0, 0)
        return (rows, self.index.offset[rows - 1], self.index.uuids.keys[rows - 1])

    def request_at(self, row: int) -> Request | None:
        """Return the last request with token usage on the path to `row`, or None."""
        tree = self.tree
        for _ in range(_MAX_REPLIES_SEARCHED):
            reply = tree.reply[row] if row != NONE else NONE
            if reply == NONE:
                break
            position = self.index.request[reply]
            if self.index.requests.tokens[position]:
                return self.index.requests[position]
            row = tree.up[reply]
        return None

    def restarts(self) -> list[int]:
        """Return the rows that show a Claude Code process exiting or starting. Many restarts leave no such trace."""
        version_changes = list(self.index.versions)[1:]
        return sorted({*self.index.rows_flagged(Flag.RESUMED | Flag.EXITED), *version_changes})

    def time_near(self, row: int) -> float:
        """Return a row's timestamp, or that of a nearby row, because snapshots and damaged lines have none."""
        times = self.index.time
        if times[row]:
            return times[row]
        before = range(row, max(row - _TIMESTAMP_SEARCH_ROWS, -1), -1)
        after = range(row + 1, min(row + _TIMESTAMP_SEARCH_ROWS, len(times)))
        return next((times[near] for near in (*before, *after) if times[near]), 0.0)

    def raw(self, row: int) -> bytes:
        """Return a record's bytes, or empty bytes if the file is gone or unreadable. The next check reports that."""
        try:
            with self.kept_open():
                self._file = self._file or open_transcript(self.path)
                self._file.seek(self.index.offset[row])
                return self._file.read(self.index.size[row])
        except (UnreadableError, OSError):
            return b""

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Keep the transcript open while many records are read, because opening it costs more than reading one."""
        self._readers += 1
        try:
            yield
        finally:
            self._readers -= 1
            if self._file and not self._readers:
                self._file.close()
                self._file = None

    def read(self, rows: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        """Yield each of the given rows with the bytes of its record."""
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
        if content.record and self.index.size[row] < _MAX_CACHED_RECORD_BYTES:
            if len(self._contents) >= _MAX_CACHED_CONTENTS:
                self._contents.clear()
            self._contents[row] = content
        return content

    def preview(self, row: int) -> str:
        """Return an entry's text on one line. It is cached, because a prompt may contain megabytes of images."""
        if row not in self._previews:
            if len(self._previews) >= _MAX_CACHED_PREVIEWS:
                self._previews.clear()
            self._previews[row] = words.one_line(self.content(row).text)
        return self._previews[row]

    def cached(self, key: Hashable, compute: Callable[[], Answer]) -> Answer:
        """Return the value cached under `key`, computing it on first use.

        Use this for a result that requires reading text and that later rows cannot change, or for the state of an
        incremental computation.
        """
        if key not in self._results:
            if len(self._results) >= _MAX_CACHED_RESULTS:
                self._results.clear()
            self._results[key] = compute()
        return cast(Answer, self._results[key])

    def has_shell_effect(self, call: Call, effects: int) -> bool:
        """Return whether a call ran a shell command with any of these effects. It is parsed only if it might have."""
        might_have = call.possible_effects | ShellEffect.UNKNOWN | ShellEffect.UNLISTED
        if call.effect != Effect.SHELL or not might_have & effects:
            return False
        return bool(self.tool_use(call).command_line.effects & effects)

    def tool_use(self, call: Call) -> ToolUse:
        return next((use for use in self.content(call.row).calls if key_of(use.id) == call.id), ToolUse("", "", {}))
