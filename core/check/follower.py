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

MIN_BYTES_TO_CACHE = 4 << 20  # The index is saved once this many bytes have been read since the last save.
SETTLE_SECONDS = 2.0  # After this long without a write, a file is settled: no more lines are expected.


class TranscriptFollower:
    def __init__(self, path: Path, *, saving: bool = True, one_off: bool = False) -> None:
        self.path = path
        self._is_one_off = one_off
        self.saving = saving
        self._quiet_at: float | None = None  # Monotonic, because the file's time may come from another machine.
        self._is_settled = True
        self._reset()

    def _reset(self) -> None:
        self.session = Session(self.path)
        self.checkpoint = Checkpoint()
        self._saved_to = 0
        self._size = 0
        self._past_checkpoint = False  # Whether the index contains data that the checkpoint does not cover.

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
        """Return the total number of bytes that the read in progress has to process."""
        return self._size - self.checkpoint.offset

    @property
    def settles_at(self) -> float:
        """Return the monotonic time at which the file will count as settled, or infinity if that is not pending."""
        return inf if self._is_settled or self._quiet_at is None else self._quiet_at

    def catch_up(self) -> Generator[float]:
        """Read new lines into the index, yielding the fraction done after each batch."""
        self._is_settled = True  # If the read fails, do not wait for the file to settle.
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
        """Read the rest of the file in one call, including a last line that has no newline."""
        for _ in self.catch_up():
            pass
        self.settle()

    def settle_if(self, settled: bool | None) -> bool:
        """Settle the file if `settled` is true, or is None and writes have stopped. Return whether it is settled."""
        if settled is None:
            settled = self._quiet_at is not None and time.monotonic() >= self._quiet_at
        self._is_settled = settled
        if settled:
            self.settle()
        return settled

    def settle(self) -> None:
        """Index a last line that has no newline. If the file grows after that, it is read again from the start."""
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
        """Read new lines, yielding progress. Return False if the file was rewritten during the read."""
        stamp = FileStamp.of(self.path.stat())
        state = self.checkpoint.change(file, stamp)
        if state is FileState.UNCHANGED:
            return True
        if state is FileState.REWRITTEN or self._past_checkpoint:
            self._reset()
        if not self.checkpoint.offset and stamp.size >= MIN_BYTES_TO_CACHE:
            self._restore(file, stamp)
        self._size = size = file.seek(0, 2)
        start = offset = self.checkpoint.offset
        if start == size and stamp == self.checkpoint.stamp:
            return True  # The saved index is up to date.
        end_checkpoint = Checkpoint.at(file, stamp, size) if self._needs_fingerprints(size) else Checkpoint(stamp, size)
        self._past_checkpoint = True  # Set until the loop finishes, because the caller may abandon the generator.
        for batch in batches(file, start, size):
            self._add(batch)
            offset = batch.end or offset
            yield (offset - start) / (size - start)
        if end_checkpoint.change(file, FileStamp.of(self.path.stat())) is FileState.REWRITTEN:
            self._reset()
            self._is_one_off = False
            return False
        self.checkpoint = end_checkpoint if offset == size else Checkpoint.at(file, stamp, offset)
        self._past_checkpoint = False
        return True

    def _needs_fingerprints(self, size: int) -> bool:
        """Return whether the checkpoint needs fingerprints. Without them, any later change counts as a rewrite."""
        return not self._is_one_off or size >= MIN_BYTES_TO_CACHE

    def _restore(self, file: BinaryIO, stamp: FileStamp) -> None:
        saved = SAVED_INDEXES.load(self.path) if self.saving else None
        if saved and saved.checkpoint.change(file, stamp) is not FileState.REWRITTEN:
            self.session = Session(self.path, saved.index, saved.tree)
            self.checkpoint = saved.checkpoint
            self._saved_to = saved.checkpoint.offset

    def _add(self, batch: Batch) -> None:
        self.session.add(batch)
        if len(self.session.index) and not self.session.index.is_recognized:
            self._reset()
            raise UnreadableError(self.path, "not a Claude Code transcript")


def read_session(path: Path, *, saving: bool = True) -> Session:
    """Read a whole transcript, including a last line that has no newline."""
    follower = TranscriptFollower(path, saving=saving, one_off=True)
    follower.read_to_the_end()
    return follower.session


def read_sessions(paths: Iterable[Path], failed: OnError, *, saving: bool = True) -> Iterator[Session]:
    """Yield the session of each readable transcript, and pass the error for any other to `failed`."""
    for path in paths:
        try:
            yield read_session(path, saving=saving)
        except UnreadableError as error:
            failed(error)
