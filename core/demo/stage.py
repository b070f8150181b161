"""Lays the demo out in a folder, and writes its live session in real time."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from ..check.environment import Environment
from ..client import folders
from ..settings import Settings
from ..transcript.compose import Composer
from . import story
from .story import HOUR

_ORDINARY = 7


class Demo:
    def __init__(self, root: Path) -> None:
        self.root = root
        for number in range(_ORDINARY):
            session = self._session("player", 10 + number, (30 + number * 24) * HOUR)
            story.ordinary(session, number)
            self._shelve(session)
        story.stale_write(docs := self._session("docs", 3, 76 * HOUR))
        story.lost_thinking(api := self._session("api", 2, 4 * HOUR))
        self.stale, self.forgetful = self._shelve(docs), self._shelve(api)
        self._live = self._session("app", 1, 3.02 * HOUR)
        self.live = self._path_of(self._live)
        self._story = story.bad_resume(self._live)
        self._first_pause = next(self._story)
        self._append()
        (root / "sessions").mkdir()
        (root / "sessions" / f"{os.getpid()}.json").write_bytes(self._live.registration(os.getpid()))

    def environment(self) -> Environment:
        """The user's own settings and acknowledgements play no part."""
        return Environment(Settings(), self.root, self.root / "journals")

    def scenes(self) -> Iterator[float]:
        """Each step writes more of the live session, and gives the seconds to wait before the next."""
        yield self._first_pause
        for pause in self._story:
            self._append()
            yield pause

    def _session(self, project: str, seed: int, seconds_ago: float) -> Composer:
        (folder := self.root / project).mkdir(exist_ok=True)
        return Composer(seed, clock=time.time() - seconds_ago, folder=str(folder))

    def _path_of(self, session: Composer) -> Path:
        folder = folders.projects_in(self.root) / folders.project_name(Path(session.folder))
        folder.mkdir(parents=True, exist_ok=True)
        return folder / f"{session.session_id}{folders.SUFFIX}"

    def _shelve(self, session: Composer) -> Path:
        path = self._path_of(session)
        path.write_bytes(session.take())
        os.utime(path, (session.clock, session.clock))
        return path

    def _append(self) -> None:
        with self.live.open("ab") as file:
            file.write(self._live.take())
