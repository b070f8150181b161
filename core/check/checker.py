"""One session under watch: its file and its subagents' files, judged together."""

import time
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..client import folders
from ..reader.columns import NONE
from ..reader.source import Unreadable
from ..rules.registry import run_rules
from ..rules.rule import Finding
from ..store.journal import Acknowledged, JournalEvent
from .environment import Environment
from .follower import Follower
from .health import Health

QUIET = 2.0  # seconds without a write, after which later lines are no longer waited for


class SessionChecker:
    def __init__(self, path: Path, environment: Environment) -> None:
        self.path, self.environment = path, environment
        self.main = Follower(path, saving=environment.saving)
        self._subagents: dict[Path, Follower] = {}
        self._subagent_findings: dict[Path, tuple[object, list[Finding]]] = {}
        self._confirmed: set[tuple[str, str]] = set()

    @property
    def is_behind(self) -> bool:
        followers = self._subagents
        return self.main.is_behind or any(
            path not in followers or followers[path].is_behind for path in folders.subagents_of(self.path)
        )

    def catch_up(self) -> Generator[float]:
        yield from self.main.catch_up()
        known = self._subagents
        self._subagents = {
            path: known.get(path) or Follower(path, saving=self.main.saving) for path in folders.subagents_of(self.path)
        }
        for follower in self._subagents.values():
            if follower.is_behind:
                with suppress(Unreadable):
                    yield from (1.0 for _ in follower.catch_up())
                    follower.save()

    def judge(self, *, settled: bool) -> tuple[Health, Analysis]:
        if settled:
            self.main.save()
            self.main.settle()
        session = self.main.session
        events = self.environment.journal(session.id).read()
        analysis = self._case(self.main, events, settled)
        # What was found in a settled file stays on show while the file is being written again.
        findings = [found for found in run_rules(analysis) if not found.provisional or found.key in self._confirmed]
        self._confirmed = {finding.key for finding in findings}
        for follower in self._subagents.values():
            findings += self._findings_inside(follower, events)
        tip, index = analysis.tree.tip, analysis.index
        return Health(
            self.path,
            session.id,
            session.label,
            tuple(findings),
            index.lines,
            index.line[tip] if tip != NONE else None,
            index.uuid(tip) if tip != NONE else None,
            analysis.tokens,
            analysis.window,
            analysis.processes,
            analysis.modified,
            session.landmark(),
        ), analysis

    def _case(self, follower: Follower, events: list[JournalEvent], settled: bool) -> Analysis:
        session = follower.session
        return Analysis(
            session,
            self.environment.settings,
            now=time.time(),
            modified=follower.checkpoint.stamp.modified,
            settled=settled,
            processes=self.environment.processes_on(session.id),
            events=events,
        )

    def _findings_inside(self, subagent: Follower, events: list[JournalEvent]) -> list[Finding]:
        """A subagent's faults. Its notices stay with its own file."""
        state = (subagent.checkpoint, len(events))
        if self._subagent_findings.get(subagent.path, (None,))[0] != state:
            own: list[JournalEvent] = [event for event in events if isinstance(event, Acknowledged)]
            found = (f for f in run_rules(self._case(subagent, own, True)) if f.level != "notice")
            marked = [replace(f, subagent=str(subagent.path), template=f"In a subagent: {f.template}") for f in found]
            self._subagent_findings[subagent.path] = state, marked
        return self._subagent_findings[subagent.path][1]


def examine(path: Path, environment: Environment, *, settled: bool = False) -> tuple[Health, Analysis]:
    """Judge a session once. Its end counts as settled if the caller says so, or no live process is writing it."""
    checker = SessionChecker(path, environment)
    for _ in checker.catch_up():
        pass
    checker.main.save()
    just_written = time.time() - checker.main.checkpoint.stamp.modified < QUIET
    return checker.judge(settled=settled or not (just_written and environment.processes_on(checker.main.session.id)))
