"""Copies a branch into a new session that every Claude Code version loads in full. The original is only read."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

from ..analysis.repair_plan import RepairPlan
from ..check.follower import read_session
from ..client import folders
from ..errors import TipwatchError, describe_error
from ..model.model_names import binds_thinking
from ..model.session import Session
from ..resume.clients import CHANGES, OLDEST_MEASURED, client_for
from ..resume.predict import Prediction
from ..store.writing import atomic_write, delete_drafts
from ..transcript.entry import Flag, Kind
from ..transcript.rewrite import Rewriter, backup_owner, is_exit, note_lines, session_state_type

_BACKUP_LOOKBACK_ROWS = 20  # A file backup record may precede its prompt by this many rows.
_STATE_RECORD_SIZE_LIMIT = 4096  # bytes
_STALE_DRAFT_SECONDS = 3600  # An older temporary file cannot belong to a running repair.


class SessionCopy:
    def __init__(self, session: Session, plan: RepairPlan, session_id: str, pins: list[int]) -> None:
        self._session = session
        self._plan = plan
        self._id = session_id
        self._detached_pins = [row for row in pins if row not in plan.rows]
        last = session.request_at(plan.tip)
        self.rewriter = Rewriter(session.id, session_id, binds_thinking=binds_thinking(last.model if last else ""))
        self.rewriter.has_changed = plan.is_cut

    def lines(self, note: str, title: str) -> Iterator[bytes]:
        session = self._session
        rewriter = self.rewriter
        times = list(_increasing_timestamps(session, self._plan.rows))
        yield from (rewriter.detached(session.raw(row)) for row in self._detached_pins)
        yield from self._branch_lines(times)
        if note:
            yield note_lines(session.content(self._plan.tip), rewriter.tip, note, self._id, times[-1] + 1)[1]
        yield from map(rewriter.adopt, self._state_records())
        yield rewriter.title(title)

    def write(self, path: Path, lines: Iterator[bytes]) -> None:
        session = self._session
        delete_drafts(path.parent, _STALE_DRAFT_SECONDS)
        with ExitStack() as undo:
            with atomic_write(path) as draft:
                draft.writelines(lines)
                draft.flush()
                self._verify(read_session(Path(draft.name), saving=False))
                old_folders = folders.related_folders(session.path, session.id)
                new_folders = folders.related_folders(path, self._id)
                for old, new in zip(old_folders, new_folders, strict=False):
                    if old.is_dir() and not new.exists():
                        undo.callback(shutil.rmtree, new, ignore_errors=True)
                        _copy_folder(old, new)
            undo.pop_all()

    def _branch_lines(self, times: list[int]) -> Iterator[bytes]:
        """Yield the branch's entries, interleaved with file backups for /rewind and exit records that mark restarts."""
        session = self._session
        plan = self._plan
        rewriter = self.rewriter
        index = session.index
        backups = defaultdict(list)  # Keyed by the uuid of the prompt that they belong to.
        nearby = range(max(min(plan.rows) - _BACKUP_LOOKBACK_ROWS, 0), len(index))
        for row, data in session.read(row for row in nearby if index.kind[row] in (Kind.SNAPSHOT, Kind.BOOKKEEPING)):
            backups[backup_owner(data)].append(row)
        exits = [
            row for row in reversed(index.rows_flagged(Flag.EXITED)) if row > plan.rows[0] and is_exit(session.raw(row))
        ]
        for (row, data), when in zip(session.read(plan.rows), times, strict=True):
            while exits and exits[-1] < row:
                yield rewriter.adopt(session.raw(exits.pop()))
            yield rewriter.link(data, when, plan.edits_for(row))
            yield from (rewriter.adopt(session.raw(backup)) for backup in backups.get(index.uuid(row), ()))

    def _state_records(self) -> list[bytes]:
        """Return the latest session state record of each type."""
        index = self._session.index
        rows = (
            row
            for row, kind in enumerate(index.kind)
            if kind == Kind.BOOKKEEPING and index.size[row] < _STATE_RECORD_SIZE_LIMIT
        )
        latest = {session_state_type(data): data for _, data in self._session.read(rows)}
        return [data for kind, data in latest.items() if kind]

    def _verify(self, copy: Session) -> None:
        original = self._session.path
        rows = range(len(self._detached_pins), len(copy.index))
        messages = {row for row in rows if copy.index.kind[row] <= Kind.LAST_MESSAGE}
        if not messages:
            raise TipwatchError(f"{original}: that branch has no messages to resume; nothing was written")
        for version in (version for version in CHANGES if version >= OLDEST_MEASURED):
            client = client_for(".".join(map(str, version)))
            if set(Prediction(copy, client).sent) != messages:
                raise TipwatchError(
                    f"{original}: the copy would not load in full on {client.name}; nothing was written"
                )


def _increasing_timestamps(session: Session, rows: list[int]) -> Iterator[int]:
    """Yield a timestamp in milliseconds for each index row.

    The timestamps must increase and stay in the past, because some Claude Code versions resume from the newest entry.
    """
    now = round(time.time() * 1000)
    previous = 0
    for row in rows:
        timestamp = round(session.time_near(row) * 1000)
        if timestamp > now:
            timestamp = previous or now - len(rows) - 1
        previous = max(previous + 1, timestamp)
        yield previous


def _copy_folder(old: Path, new: Path) -> None:
    """Copy a folder with fresh modification times, because Claude Code's cleanup deletes files by age."""
    try:
        shutil.copytree(old, new, symlinks=True, copy_function=shutil.copy)
        for folder, _, _ in os.walk(new):
            os.utime(folder)
    except OSError as error:
        raise TipwatchError(f"{new}: could not be copied: {describe_error(error)}") from None
