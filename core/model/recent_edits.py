"""Follows the end of a transcript for its latest file edits, without indexing the whole file."""

from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..reader.checkpoint import FileStamp
from ..reader.scan import read_entries
from ..reader.source import UnreadableError, open_transcript
from ..transcript.content import Content
from ..transcript.effect import Effect
from ..transcript.entry import Entry, Outcome, key_of

RECENT_SECONDS = 1800
_MAX_TAIL_BYTES = 4 << 20


class RecentEdit(NamedTuple):
    file: int  # The key of its path.
    path: str
    time: float


class SharedFile(NamedTuple):
    """A file that two open sessions have both edited."""

    other_session: str
    path: str
    own_edit: float  # The time of this session's first recent edit.
    earlier_edit: float  # The earlier of the two sessions' latest edits.


class EditTail(NamedTuple):
    """The edits at the end of one transcript, by call id. It is immutable, because threads share it."""

    stamp: FileStamp = FileStamp()
    offset: int = 0
    pending: dict[int, RecentEdit] = {}  # noqa: RUF012 (never modified)
    edits: dict[int, RecentEdit] = {}  # noqa: RUF012

    def updated(self, path: Path, stamp: FileStamp, since: float) -> "EditTail":
        """Return the tail with the file's new lines read, and without the edits that were made before `since`."""
        tail = EditTail(
            stamp, self.offset, dict(self.pending), {id: e for id, e in self.edits.items() if e.time >= since}
        )
        if stamp == self.stamp:
            return tail
        start = max(self.offset if self.offset <= stamp.size else 0, stamp.size - _MAX_TAIL_BYTES)
        try:
            with open_transcript(path) as file:
                entries, _, end = read_entries(file, start, stamp.size)
                for entry in entries:
                    if entry.time >= since:
                        tail._note(entry, file)
        except (UnreadableError, OSError):  # That session's own check reports the error.
            return EditTail()
        return tail._replace(offset=end or start)

    def _note(self, entry: Entry, file: BinaryIO) -> None:
        for call in entry.calls:
            if call.effect in Effect.FILE_CHANGES and call.target:
                file.seek(entry.offset)
                uses = (use for use in Content(file.read(entry.size)).calls if key_of(use.id) == call.id)
                self.pending[call.id] = RecentEdit(call.target, next((use.target for use in uses), ""), entry.time)
        for result in entry.results:
            if (edit := self.pending.pop(result.call, None)) and not result.outcome & Outcome.FAILED:
                self.edits[result.call] = edit
