"""The sessions in some folders: which there are, which is newest, and which one to follow."""

import os
import time
from collections.abc import Container, Iterable
from contextlib import suppress
from pathlib import Path

from ..client import folders
from ..reader.checkpoint import FileStamp
from ..reader.source import UnreadableError

_SCAN_SHARE = 0.001  # of one core
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1, 30  # seconds between scans
_PAUSE_FOR_A_NEW_FILE = 0.05
_STILL_IN_USE, _LATELY = 30, 600  # seconds after a write
_MOST_LATELY = 30


class SessionList:
    """Paths are strings here, as there may be thousands."""

    def __init__(self, locations: list[Path]) -> None:
        self.locations = locations
        self.stamps: dict[str, FileStamp] = {}
        self.order: list[str] = []  # newest first
        self.written: set[str] = set()  # since the first scan
        self.due = 0.0
        self.unreadable: list[str] = []  # the folders that could not be listed, each with the cause
        self._project = folders.current_folder()
        self._last_seen: dict[str, FileStamp] = {}  # of the files that have just gone
        self._scanned = False
        self._newcomers: set[str] = set()

    def scan(self) -> set[str]:
        """Look at everything, and give what changed. The more there is, the longer until this is due again."""
        began = time.thread_time()
        errors: list[UnreadableError] = []
        changed = self._update(folders.sessions_under(self.locations, errors.append))
        self.unreadable = [str(error) for error in errors]
        pause = (time.thread_time() - began) / _SCAN_SHARE
        self.due = time.monotonic() + min(max(pause, _SHORTEST_PAUSE), _LONGEST_PAUSE)
        if self._scanned:
            return changed
        self._scanned = True
        self.written = set()
        return set()

    def touch(self, paths: Iterable[str]) -> set[str]:
        """Look at a few files, and give the sessions that changed. An unknown one brings the next scan forward."""
        stamps, touched = {}, set()
        for path in paths:
            session = str(folders.session_of(Path(path))) if "subagents" in path else path
            if session not in self.stamps:
                is_new = (
                    session.endswith(folders.SUFFIX) and not folders.is_orphaned(session) and os.path.lexists(session)
                )
                if is_new and any(Path(session).is_relative_to(location) for location in self.locations):
                    self.due = min(self.due, time.monotonic() + _PAUSE_FOR_A_NEW_FILE)
            elif session != path:
                touched.add(session)
            else:
                try:
                    stamps[path] = FileStamp.of(os.stat(path))  # noqa: PTH116
                except OSError:
                    self.due = 0.0
        fresh = {path: stamp for path, stamp in stamps.items() if stamp != self.stamps[path]}
        return touched | (self._update(self.stamps | fresh) if fresh else set())

    def recently_written(self) -> list[str]:
        since = time.time() - _LATELY
        return [
            path for path in self.order[:_MOST_LATELY] if path in self.written and self.stamps[path].modified > since
        ]

    def to_follow(self, current: str | None, open_paths: Container[str]) -> str | None:
        """The project's newest session, open ones first. One in use is left only for a new file, as after /clear."""
        candidates = [path for path in self.order if path in open_paths or path in self._newcomers] + self.order
        newest = folders.newest_of_project(candidates, self._project)
        newest = newest or next((path for path in candidates if not folders.is_subagent(Path(path))), None)
        is_new = newest in self._newcomers
        self._newcomers = set()
        if current in self.stamps and not is_new:
            was_just_written = time.time() - self.stamps[current].modified < _STILL_IN_USE
            if was_just_written or current in open_paths:
                return current
        return newest or next(iter(self.order), None)

    def current_path(self, path: str) -> str:
        """Where a file is now. If it has gone, it may have its name in another folder, or a new one in its own."""
        if path in self.stamps:
            return path
        stamp = self._last_seen.get(path, FileStamp())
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
        self._last_seen = {path: self.stamps[path] for path in self.stamps.keys() - stamps.keys()} or self._last_seen
        self.written = (self.written | changed) & stamps.keys()
        self._newcomers |= stamps.keys() - self.stamps.keys()
        self.stamps, self.order = stamps, folders.newest_first(stamps)
        return changed
