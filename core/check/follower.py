"""Keeps one model level with one file."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ..errors import cause_of
from ..model.session import Session
from ..reader.batch import Batch
from ..reader.checkpoint import Checkpoint, FileState, Stamp
from ..reader.scan import scan
from ..reader.source import Unreadable, open_transcript
from ..reader.workers import batches
from ..store import saved_index

WORTH_SAVING = 2 << 20  # bytes read since the index was last saved


class Follower:
    def __init__(self, path: Path, *, saving: bool = True) -> None:
        self.path, self.saving = path, saving
        self._start_over()

    def _start_over(self) -> None:
        self.session, self.checkpoint = Session(self.path), Checkpoint()
        self._saved_to = self._size = 0
        self._tainted = False  # the model holds something that the bookmark does not cover

    @property
    def is_behind(self) -> bool:
        try:
            return Stamp.of(self.path.stat()) != self.checkpoint.stamp
        except OSError:
            return True

    @property
    def unread(self) -> int:
        """The bytes that the reading in progress set out to read."""
        return self._size - self.checkpoint.offset

    def catch_up(self) -> Generator[float]:
        """Read what is new, pausing after each batch with the share that is done."""
        try:
            while True:
                with open_transcript(self.path) as file:
                    if (yield from self._read(file)):
                        return
        except OSError as error:
            raise Unreadable(self.path, cause_of(error)) from None

    def settle(self) -> None:
        """Take a last line that has no newline as it stands. If more comes, the file is read again."""
        if self.checkpoint.offset < self._size and not self._tainted:
            self._tainted = True
            with open_transcript(self.path) as file:
                self._add(scan(file, self.checkpoint.offset, self.checkpoint.offset + 1, unfinished=True))

    def save(self) -> None:
        if self.saving and not self._tainted and self.checkpoint.offset - self._saved_to >= WORTH_SAVING:
            saved_index.save(self.session, self.checkpoint)
            self._saved_to = self.checkpoint.offset

    def _read(self, file: BinaryIO) -> Generator[float, None, bool]:
        """False if the file was rewritten while it was being read."""
        stamp = Stamp.of(self.path.stat())
        change = self.checkpoint.change(file, stamp)
        if change is FileState.UNCHANGED:
            return True
        if change is FileState.REWRITTEN or self._tainted:
            self._start_over()
        if not self.checkpoint.offset and stamp.size >= WORTH_SAVING:
            self._restore(file, stamp)
        self._size = size = file.seek(0, 2)
        start = offset = self.checkpoint.offset
        if start == size and stamp == self.checkpoint.stamp:
            return True  # the saved index has it all
        whole = Checkpoint.at(file, stamp, size)
        self._tainted = True  # until the loop is through, as the caller may abandon it
        for batch in batches(file, start, size):
            self._add(batch)
            offset = batch.end or offset
            yield (offset - start) / (size - start)
        if whole.change(file, Stamp.of(self.path.stat())) is FileState.REWRITTEN:
            self._start_over()
            return False
        self.checkpoint, self._tainted = whole if offset == size else Checkpoint.at(file, stamp, offset), False
        return True

    def _restore(self, file: BinaryIO, stamp: Stamp) -> None:
        saved = saved_index.load(self.path) if self.saving else None
        if saved and saved[1].change(file, stamp) is not FileState.REWRITTEN:
            self.session, self.checkpoint = saved
            self._saved_to = self.checkpoint.offset

    def _add(self, batch: Batch) -> None:
        self.session.add(batch)
        if len(self.session.index) and not self.session.index.familiar:
            self._start_over()
            raise Unreadable(self.path, "not a Claude Code transcript")


def read_whole(path: Path, *, saving: bool = True) -> Session:
    """The model of a file as it stands, its last line included."""
    follower = Follower(path, saving=saving)
    for _ in follower.catch_up():
        pass
    follower.save()
    follower.settle()
    return follower.session


def read_each(paths: Iterable[Path], *, saving: bool = True) -> Iterator[Session]:
    """The models of those files that can be read, one at a time."""
    for path in paths:
        with suppress(Unreadable):
            yield read_whole(path, saving=saving)
