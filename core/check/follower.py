"""Keeps one session's index up to date with its file."""

import time
from collections.abc import Generator, Iterable, Iterator
from math import inf
from pathlib import Path
from typing import BinaryIO

from ..client.folders import OnError
from ..errors import describe_error
from ..model.session import Session
from ..reader.batch import Batch
from ..reader.checkpoint import Checkpoint, FileStamp, FileState
from ..reader.scan import scan
from ..reader.source import UnreadableError, open_transcript
from ..reader.workers import batches
from ..store.saved_index import SAVED_INDEXES, SavedIndex

MIN_BYTES_TO_CACHE = 2 << 20  # bytes read since the index was last saved
SETTLE_SECONDS = 2.0  # seconds without a write, after which later lines are no longer waited for


class TranscriptFollower:
    def __init__(self, path: Path, *, saving: bool = True, one_off: bool = False) -> None:
        self.path = path
        self._is_one_off = one_off
        self.saving = saving
        self._quiet_at: float | None = None  # by the monotonic clock, as the file's may be another machine's
        self._is_settled = True
        self._start_over()

    def _start_over(self) -> None:
        self.session = Session(self.path)
        self.checkpoint = Checkpoint()
        self._saved_to = 0
        self._size = 0
        self._past_checkpoint = False  # the index holds something that the checkpoint does not cover

    @property
    def is_behind(self) -> bool:
        try:
            return FileStamp.of(self.path.stat()) != self.checkpoint.stamp
        except OSError:
            return True

    @property
    def modified(self) -> float:
        return self.checkpoint.stamp.modified

    @property
    def unread(self) -> int:
        """The bytes that the reading in progress set out to read."""
        return self._size - self.checkpoint.offset

    @property
    def settles_at(self) -> float:
        """When the file will have been quiet for long enough, if that is still waited for."""
        return inf if self._is_settled or self._quiet_at is None else self._quiet_at

    def catch_up(self) -> Generator[float]:
        """Read what is new, pausing after each batch with the share that is done."""
        self._is_settled = True  # so that a file that fails is not waited for
        before = self.checkpoint.stamp
        try:
            finished = False
            while not finished:
                with open_transcript(self.path) as file:
                    finished = yield from self._read(file)
        except OSError as error:
            raise UnreadableError(self.path, describe_error(error)) from None
        if self._quiet_at is None:
            self._quiet_at = time.monotonic() + SETTLE_SECONDS - max(0.0, time.time() - self.modified)
            self.save()
        elif self.checkpoint.stamp != before:
            self._quiet_at = time.monotonic() + SETTLE_SECONDS

    def read_to_the_end(self) -> None:
        """With no pauses, and the last line included."""
        for _ in self.catch_up():
            pass
        self.settle()

    def settle_if(self, settled: bool | None) -> bool:
        """Settle the file if told to or, with None, if it has been quiet. Gives whether it was."""
        if settled is None:
            settled = self._quiet_at is not None and time.monotonic() >= self._quiet_at
        self._is_settled = settled
        if settled:
            self.settle()
        return settled

    def settle(self) -> None:
        """Take a last line that has no newline as it stands. If more comes, the file is read again."""
        self.save()
        offset = self.checkpoint.offset
        if offset < self._size and not self._past_checkpoint:
            self._past_checkpoint = True
            with open_transcript(self.path) as file:
                self._add(scan(file, offset, offset + 1, unfinished=True))

    def save(self) -> None:
        if self.saving and not self._past_checkpoint and self.checkpoint.offset - self._saved_to >= MIN_BYTES_TO_CACHE:
            SAVED_INDEXES.save(self.path, SavedIndex(self.checkpoint, self.session.index, self.session.tree))
            self._saved_to = self.checkpoint.offset

    def _read(self, file: BinaryIO) -> Generator[float, None, bool]:
        """False if the file was rewritten while it was being read."""
        stamp = FileStamp.of(self.path.stat())
        state = self.checkpoint.change(file, stamp)
        if state is FileState.UNCHANGED:
            return True
        if state is FileState.REWRITTEN or self._past_checkpoint:
            self._start_over()
        if not self.checkpoint.offset and stamp.size >= MIN_BYTES_TO_CACHE:
            self._restore(file, stamp)
        self._size = size = file.seek(0, 2)
        start = offset = self.checkpoint.offset
        if start == size and stamp == self.checkpoint.stamp:
            return True  # the saved index has it all
        at_the_end = Checkpoint.at(file, stamp, size) if self._needs_fingerprints(size) else Checkpoint(stamp, size)
        self._past_checkpoint = True  # until the loop is through, as the caller may abandon it
        for batch in batches(file, start, size):
            self._add(batch)
            offset = batch.end or offset
            yield (offset - start) / (size - start)
        if at_the_end.change(file, FileStamp.of(self.path.stat())) is FileState.REWRITTEN:
            self._start_over()
            self._is_one_off = False
            return False
        self.checkpoint = at_the_end if offset == size else Checkpoint.at(file, stamp, offset)
        self._past_checkpoint = False
        return True

    def _needs_fingerprints(self, size: int) -> bool:
        """Without one, any later change to the file counts as a rewrite."""
        return not self._is_one_off or size >= MIN_BYTES_TO_CACHE

    def _restore(self, file: BinaryIO, stamp: FileStamp) -> None:
        saved = SAVED_INDEXES.load(self.path) if self.saving else None
        if saved and saved.checkpoint.change(file, stamp) is not FileState.REWRITTEN:
            self.session = Session(self.path, saved.index, saved.tree)
            self.checkpoint = saved.checkpoint
            self._saved_to = saved.checkpoint.offset

    def _add(self, batch: Batch) -> None:
        self.session.add(batch)
        if len(self.session.index) and not self.session.index.familiar:
            self._start_over()
            raise UnreadableError(self.path, "not a Claude Code transcript")


def read_session(path: Path, *, saving: bool = True) -> Session:
    """A file as it stands, its last line included."""
    follower = TranscriptFollower(path, saving=saving, one_off=True)
    follower.read_to_the_end()
    return follower.session


def read_sessions(paths: Iterable[Path], failed: OnError, *, saving: bool = True) -> Iterator[Session]:
    """Those files that can be read, one at a time."""
    for path in paths:
        try:
            yield read_session(path, saving=saving)
        except UnreadableError as error:
            failed(error)
