"""Creates the demo's files in a folder, and appends to its open sessions in real time."""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..check.environment import Environment
from ..client import folders
from ..client.hook_protocol import LimitName, LimitReport
from ..settings import Settings
from ..transcript.compose import Composer
from ..usage.limits import LimitStore
from . import story
from .story import HOUR

_CLOSED_HEALTHY_SESSIONS = 7


class Demo:
    def __init__(self, root: Path) -> None:
        self.root = root
        (root / "sessions").mkdir()
        for number in range(_CLOSED_HEALTHY_SESSIONS):
            session = self._session("player", 10 + number, (30 + number * 24) * HOUR)
            story.ordinary(session, number)
            self._save(session)
        story.stale_write(wiki := self._session("wiki", 3, 76 * HOUR))
        story.lost_thinking(search := self._session("search", 2, 9 * HOUR))
        self.stale = self._save(wiki)
        self.forgetful = self._save(search)

        story.asks_to_push(api := self._session("api", 4, HOUR))
        self._open(api, seconds_ago=240, status="waiting", waiting_for="permission prompt")
        story.finished(docs := self._session("docs", 5, HOUR))
        self._open(docs, seconds_ago=130, status="idle")
        self._subagents = story.delegates(shop := self._session("shop", 6, HOUR))
        self._open(shop, seconds_ago=95, status="busy", subagents=self._subagents)

        now = time.time()
        limits: dict[LimitName, LimitReport] = {
            "five_hour": LimitReport(58, now + 1.5 * HOUR),
            "seven_day": LimitReport(41, now + 70 * HOUR),
        }
        LimitStore(self.environment()).record(limits, now)

        self._main = self._session("app", 1, 0)
        self._story = story.bad_resume(self._main)
        self._first_pause = next(self._story)
        self.main = self._open(self._main, seconds_ago=3, status="busy")

    def environment(self) -> Environment:
        """Return an environment for the demo, isolated from the user's own settings and acknowledgements."""
        return Environment(Settings(), self.root, self.root / "journals")

    def scenes(self) -> Iterator[float]:
        """Append to the open sessions step by step, yielding the seconds to wait before the next step."""
        yield self._first_pause.seconds
        for number, pause in enumerate(self._story):
            self._main.move_to(time.time())
            self._save(self._main)
            self._register(self._main, pause.status)
            subagent = self._subagents[number % len(self._subagents)]
            story.advance_subagent(subagent, number)
            subagent.move_to(time.time())
            self._save(subagent)
            yield pause.seconds

    def _session(self, project: str, seed: int, seconds_ago: float) -> Composer:
        (folder := self.root / project).mkdir(exist_ok=True)
        session = Composer(seed, clock=time.time() - seconds_ago, folder=str(folder))
        session.tokens_per_character = 0.4
        return session

    def _open(
        self,
        session: Composer,
        *,
        seconds_ago: float,
        status: str,
        waiting_for: str = "",
        subagents: Sequence[Composer] = (),
    ) -> Path:
        shift = time.time() - seconds_ago - session.clock
        for each in (session, *subagents):
            each.move_to(each.clock + shift)
            self._save(each)
        self._register(session, status, waiting_for)
        return self._path_of(session)

    def _register(self, session: Composer, status: str, waiting_for: str = "") -> None:
        """Register a session as open, with this process standing in for Claude Code."""
        entry = session.registration(os.getpid(), status, waiting_for, since=session.clock)
        (self.root / "sessions" / f"{session.session_id}.json").write_bytes(entry)

    def _path_of(self, session: Composer) -> Path:
        project = folders.projects_in(self.root) / folders.project_name(Path(session.folder))
        if session.agent_id:
            return project / session.session_id / "subagents" / f"agent-{session.agent_id}{folders.SUFFIX}"
        return project / f"{session.session_id}{folders.SUFFIX}"

    def _save(self, session: Composer) -> Path:
        path = self._path_of(session)
        path.parent.mkdir(parents=True, exist_ok=True)
        is_new = not path.exists()
        with path.open("ab") as file:
            file.write(session.take())
        if is_new:
            os.utime(path, (session.clock, session.clock))
        return path
