"""Writes a new session that every client loads in full. The original is only read."""

import os
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from ..analysis.repair_plan import RepairPlan
from ..check.follower import read_session
from ..client import folders
from ..errors import TipwatchError, describe_error
from ..model.model_names import binds_thinking
from ..model.session import Session
from ..resume.clients import CHANGES, OLDEST_MEASURED, client_for
from ..resume.predict import Prediction
from ..store.writing import TEMP_SUFFIX, atomic_write
from ..transcript.entry import Flag, Kind
from ..transcript.rewrite import Rewriter, backup_owner, is_exit, note_lines, session_state_type

_BACKUP_LEAD = 20  # rows by which a record of file backups may come before its prompt
_SMALL_RECORD = 4096  # bytes
_DRAFT_LIFETIME = 3600  # seconds, after which a draft cannot be of a repair in progress


class SessionCopy:
    def __init__(self, session: Session, plan: RepairPlan, session_id: str, pins: list[int]) -> None:
        self._session = session
        self._plan = plan
        self._id = session_id
        self._pins_apart = [row for row in pins if row not in plan.rows]
        last = session.request_at(plan.tip)
        self.rewriter = Rewriter(session.id, session_id, binds_thinking=binds_thinking(last.model if last else ""))
        self.rewriter.has_changed = plan.is_cut

    def lines(self, note: str, title: str) -> Iterator[bytes]:
        session, rewriter = self._session, self.rewriter
        times = list(_rising_times(session, self._plan.rows))
        yield from (rewriter.detached(session.raw(row)) for row in self._pins_apart)
        yield from self._chain(times)
        if note:
            yield note_lines(session.content(self._plan.tip), rewriter.tip, note, self._id, times[-1] + 1)[1]
        yield from map(rewriter.adopt, self._state_records())
        yield rewriter.title(title)

    def write(self, path: Path, lines: Iterator[bytes]) -> None:
        session = self._session
        _sweep_drafts(path.parent)
        with ExitStack() as undo:
            with atomic_write(path) as draft:
                draft.writelines(lines)
                draft.flush()
                self._verify(read_session(Path(draft.name), saving=False))
                companions = folders.related_folders(session.path, session.id), folders.related_folders(path, self._id)
                for old, new in zip(*companions, strict=False):
                    if old.is_dir() and not new.exists():
                        undo.callback(shutil.rmtree, new, ignore_errors=True)
                        _copy_folder(old, new)
            undo.pop_all()

    def _chain(self, times: list[int]) -> Iterator[bytes]:
        """With the records that belong between its entries: backups for /rewind, and the exits that mark restarts."""
        session, plan, rewriter = self._session, self._plan, self.rewriter
        index = session.index
        backups = defaultdict(list)  # by the uuid of their prompt
        nearby = range(max(min(plan.rows) - _BACKUP_LEAD, 0), len(index))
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
        """The latest of each type."""
        index = self._session.index
        rows = (
            row for row, kind in enumerate(index.kind) if kind == Kind.BOOKKEEPING and index.size[row] < _SMALL_RECORD
        )
        latest = {session_state_type(data): data for _, data in self._session.read(rows)}
        return [data for kind, data in latest.items() if kind]

    def _verify(self, copy: Session) -> None:
        original = self._session.path
        rows = range(len(self._pins_apart), len(copy.index))
        messages = {row for row in rows if copy.index.kind[row] <= Kind.LAST_MESSAGE}
        if not messages:
            raise TipwatchError(f"{original}: that branch holds nothing that could be resumed; nothing was written")
        for version in (version for version in CHANGES if version >= OLDEST_MEASURED):
            client = client_for(".".join(map(str, version)))
            if set(Prediction(copy, client).sent) != messages:
                raise TipwatchError(
                    f"{original}: the copy would not load in full on {client.name}; nothing was written"
                )


def _rising_times(session: Session, rows: list[int]) -> Iterator[int]:
    """In milliseconds. They must rise, and stay in the past: some clients resume from the newest."""
    now = round(time.time() * 1000)
    last = 0
    for row in rows:
        own = round(session.time_near(row) * 1000)
        if own > now:
            own = last or now - len(rows) - 1
        last = max(last + 1, own)
        yield last


def _copy_folder(old: Path, new: Path) -> None:
    """With today's date on everything, as the client's clean-up goes by that."""
    try:
        shutil.copytree(old, new, symlinks=True, copy_function=shutil.copy)
        for folder, _, _ in os.walk(new):
            os.utime(folder)
    except OSError as error:
        raise TipwatchError(f"{new}: could not be copied: {describe_error(error)}") from None


def _sweep_drafts(folder: Path) -> None:
    """Remove what a killed repair left, once it is too old to be one in progress."""
    for draft in folder.glob(f".*{TEMP_SUFFIX}"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _DRAFT_LIFETIME:
                draft.unlink()
