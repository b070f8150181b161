"""Finds the files that several open sessions are editing."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..client import folders
from ..client.processes import Process
from ..model.recent_edits import RECENT_SECONDS, EditTail, RecentEdit, SharedFile
from ..model.session import SessionIdentity

_REFRESH_SECONDS = 3.0
_MTIME_LAG_SECONDS = 0.1  # The clock that dates files is coarser than time.time().


class SharedFiles:
    def __init__(self) -> None:
        self._paths: dict[str, Path] = {}
        self._tails: dict[str, EditTail] = {}
        self._edits: dict[str, dict[int, RecentEdit]] = {}  # By session id, and then by call id.
        self._refreshed_at = 0.0

    def of(self, session: SessionIdentity, processes: Sequence[Process], modified: float) -> list[SharedFile]:
        """Return the files that an open session and another open one have both edited recently."""
        running = {process.session_id: process for process in processes if process.liveness == "running"}
        if len(running) < 2:
            return []
        has_changed = modified > self._refreshed_at - _MTIME_LAG_SECONDS or running.keys() != self._edits.keys()
        if has_changed or abs(time.time() - self._refreshed_at) >= _REFRESH_SECONDS:
            self._refresh(session.path, running)
        edits = self._edits
        own = edits.get(session.id, {})
        others = sorted(edits.keys() - {session.id}) if own else []
        return [shared for other in others for shared in _in_both(own, edits[other], other)]

    def _refresh(self, beside: Path, running: dict[str, Process]) -> None:
        self._refreshed_at = time.time()
        since = self._refreshed_at - RECENT_SECONDS
        tails: dict[str, EditTail] = {}
        edits: dict[str, dict[int, RecentEdit]] = {session_id: {} for session_id in running}
        for session_id, process in running.items():
            # A session that has been idle for the whole period has no recent edit, and costs no file access.
            if process.status == "idle" and 0 < process.status_since < since:
                continue
            if not (path := self._paths.get(session_id) or folders.find_beside(beside, session_id)):
                continue
            self._paths[session_id] = path
            stamps = folders.sessions_under([path], folders.ignore) | folders.subagents_of(path, folders.ignore)
            for name, stamp in stamps.items():
                if stamp.modified >= since:
                    tails[name] = self._tails.get(name, EditTail()).updated(Path(name), stamp, since)
                    edits[session_id] |= tails[name].edits
        self._tails, self._edits = tails, edits


def _in_both(own: dict[int, RecentEdit], theirs: dict[int, RecentEdit], other: str) -> Iterator[SharedFile]:
    """Yield the files that both have edited. A call that both transcripts hold was copied by a fork, and is skipped."""
    by_file: dict[int, list[RecentEdit]] = defaultdict(list)
    for call, edit in sorted(own.items(), key=lambda item: item[1].time):
        if call not in theirs:
            by_file[edit.file].append(edit)
    for file, edits in by_file.items():
        if times := [edit.time for call, edit in theirs.items() if edit.file == file and call not in own]:
            yield SharedFile(other, edits[0].path, edits[0].time, min(edits[-1].time, max(times)))
