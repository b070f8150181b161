"""Lists the sessions in a set of folders, newest first, and chooses which one the dashboard follows."""

import os
import time
from collections.abc import Container, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from ..check.targets import newest_in_project
from ..client import folders
from ..reader.checkpoint import FileStamp
from ..reader.source import UnreadableError

_SCAN_CPU_FRACTION = 0.001  # The fraction of one core that scans may use.
_MIN_SCAN_INTERVAL_SECONDS = 1
_MAX_SCAN_INTERVAL_SECONDS = 30
_NEW_FILE_DELAY_SECONDS = 0.05
_IN_USE_SECONDS = 30  # A session counts as in use for this long after a write.
_OLD_SECONDS = 86_400  # An open session of any project is preferred to a closed one that is older.
_RECENT_SECONDS = 600  # A session counts as recently written for this long after a write.
_MAX_RECENT_SESSIONS = 30


class SessionList:
    """Tracks the transcripts in a set of folders. Paths are strings for speed, as there may be thousands."""

    def __init__(self, locations: list[Path]) -> None:
        self.locations = locations
        self.stamps: dict[str, FileStamp] = {}
        self.order: list[str] = []  # Paths, newest first.
        self.written: set[str] = set()  # The sessions written since the first scan.
        self.due = 0.0
        self.unreadable: list[str] = []  # The folders that could not be listed, each with the cause.
        self._project = folders.current_folder()
        self._removed_stamps: dict[str, FileStamp] = {}  # The stamps of the files that disappeared most recently.
        self._scanned = False
        self._new_paths: set[str] = set()

    def scan(self) -> set[str]:
        """Scan every folder and return the paths that changed. A slower scan delays the next one for longer."""
        began = time.thread_time()
        errors: list[UnreadableError] = []
        changed = self._update(folders.sessions_under(self.locations, errors.append))
        self.unreadable = [str(error) for error in errors]
        pause = (time.thread_time() - began) / _SCAN_CPU_FRACTION
        self.due = time.monotonic() + min(max(pause, _MIN_SCAN_INTERVAL_SECONDS), _MAX_SCAN_INTERVAL_SECONDS)
        if self._scanned:
            return changed
        self._scanned = True
        self.written = set()
        return set()

    def touch(self, paths: Iterable[str]) -> set[str]:
        """Stat the given files and return the sessions that changed. A new transcript brings the next scan forward."""
        stamps = {}
        touched = set()
        for path in paths:
            session = str(folders.session_of(Path(path))) if "subagents" in path else path
            if session not in self.stamps:
                is_new = (
                    session.endswith(folders.SUFFIX) and not folders.is_orphaned(session) and os.path.lexists(session)
                )
                if is_new and any(Path(session).is_relative_to(location) for location in self.locations):
                    self.due = min(self.due, time.monotonic() + _NEW_FILE_DELAY_SECONDS)
            elif session != path:
                touched.add(session)
            else:
                try:
                    stamps[path] = FileStamp.of(os.stat(path))  # noqa: PTH116
                except OSError:
                    self.due = 0.0
        fresh = {path: stamp for path, stamp in stamps.items() if stamp != self.stamps[path]}
        if fresh:
            touched |= self._update(self.stamps | fresh)
        return touched

    def recently_written(self) -> list[str]:
        since = time.time() - _RECENT_SECONDS
        return [
            path
            for path in self.order[:_MAX_RECENT_SESSIONS]
            if path in self.written and self.stamps[path].modified > since
        ]

    def to_follow(self, current: str | None, open_paths: Container[str]) -> str | None:
        """Return the session to follow: the current project's newest, preferring open ones.

        While the current session is in use, only a new transcript replaces it, such as the one that /clear starts.
        """
        candidates = [path for path in self.order if path in open_paths or path in self._new_paths] + self.order
        newest = folders.newest_of_project(candidates, self._project) or self._session_before_a_move
        newest = newest or next((path for path in candidates if not folders.is_subagent(Path(path))), None)
        if newest and newest not in open_paths and time.time() - self._modified(newest) > _OLD_SECONDS:
            newest = next((path for path in self.order if path in open_paths), newest)
        is_new = newest in self._new_paths
        self._new_paths = set()
        if current in self.stamps and not is_new:
            was_just_written = time.time() - self.stamps[current].modified < _IN_USE_SECONDS
            if was_just_written or current in open_paths:
                return current
        return newest or next(iter(self.order), None)

    def _modified(self, path: str) -> float:
        return self.stamps[path].modified if path in self.stamps else 0.0

    @cached_property
    def _session_before_a_move(self) -> str | None:
        """Return the newest session that ran in the current project before its folder was moved or renamed."""
        found = newest_in_project(list(map(Path, self.order)), self._project)
        return str(found) if found else None

    def current_path(self, path: str) -> str:
        """Return a transcript's current path, following a move to another folder or a rename within its folder."""
        if path in self.stamps:
            return path
        stamp = self._removed_stamps.get(path, FileStamp())
        name = os.sep + Path(path).name
        if found := next((other for other in self.order if other.endswith(name)), None):
            return found
        with suppress(OSError):
            for sibling in Path(path).parent.glob("*" + folders.SUFFIX):
                now = FileStamp.of(sibling.stat())
                if (now.inode, now.modified_ns) == (stamp.inode, stamp.modified_ns):
                    if Path(path) in self.locations:
                        self.locations[self.locations.index(Path(path))] = sibling
                    self.due = 0.0
                    return str(sibling)
        return path

    def _update(self, stamps: dict[str, FileStamp]) -> set[str]:
        if stamps == self.stamps:
            return set()
        changed = {path for path in stamps.keys() | self.stamps.keys() if stamps.get(path) != self.stamps.get(path)}
        self._removed_stamps = {
            path: self.stamps[path] for path in self.stamps.keys() - stamps.keys()
        } or self._removed_stamps
        self.written = (self.written | changed) & stamps.keys()
        self._new_paths |= stamps.keys() - self.stamps.keys()
        self.stamps = stamps
        self.order = folders.newest_first(stamps)
        return changed
