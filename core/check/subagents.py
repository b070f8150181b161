"""The transcripts of one session's subagents. A file that fails costs only itself."""

import time
from collections.abc import Generator
from contextlib import suppress
from functools import cached_property
from math import inf
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..analysis.inputs import Clock, Inputs
from ..client import folders
from ..client.subagent_notes import is_helper
from ..model.session import Session
from ..model.subagent import Outline, Subagent
from ..reader.checkpoint import Stamp
from ..reader.source import Unreadable
from ..resume.clients import Client, client_for
from ..rules.registry import run_rules
from ..rules.rule import Finding
from ..store.cache import Cache
from ..store.debug_log import log_failure
from .basis import digest_of
from .environment import Environment
from .follower import Follower


class _Judged(Struct, frozen=True, array_like=True):
    """Only its warnings and alarms are kept. Its notices show when its file is checked alone."""

    stamp: Stamp
    outline: Outline
    findings: list[Finding]


class _SavedSubagents(Struct):
    digest: int  # of the inputs
    by_path: dict[str, _Judged]


_SAVED = Cache("subagents", _SavedSubagents)


class _SubagentFile:
    def __init__(self, path: Path, saved: _Judged | None, *, saving: bool) -> None:
        """With `saved`, the file is read only once it changes or its session is asked for."""
        self._path = path
        self._saving = saving
        self._is_read = False
        self._is_readable = True
        self.judged = saved
        self.is_final = saved is not None  # nothing but a change to its file or inputs can alter the judgement
        self.failures: list[str] = []
        self.subagent = Subagent(path, saved.outline if saved else Outline(), self._session)

    @cached_property
    def _follower(self) -> Follower:
        return Follower(self._path, saving=self._saving)

    @property
    def settles_at(self) -> float:
        return inf if self.is_final else self._follower.settles_at

    def _session(self) -> Session:
        if not self._is_read:
            self._is_read = True
            with suppress(Unreadable):  # it has gone or changed just now, which the next reading reports
                self._follower.read_to_the_end()
        return self._follower.session

    def catch_up(self) -> Generator[float]:
        self._is_read = True
        self.is_final = False
        self.judged = None
        try:
            yield from self._follower.catch_up()
        except Exception as error:
            self._fail(error)
        else:
            self._is_readable = True

    def judge(self, inputs: Inputs, settled: bool | None) -> None:
        if self.is_final or not self._is_readable:
            return
        try:
            session = self._session()
            follower = self._follower
            clock = Clock(inputs.clock.now)
            is_settled = follower.settle_if(settled)
            if self.judged and not is_settled:
                return
            found, failures = run_rules(
                Analysis(session, inputs._replace(clock=clock, modified=follower.modified, settled=is_settled))
            )
        except Exception as error:
            self._fail(error)
            return
        faults = [
            replace(finding, subagent=str(self._path), template=f"In a subagent: {finding.template}")
            for finding in found
            if finding.level != "notice" and not finding.provisional
        ]
        self.subagent.outline = Outline.of(session)
        self.judged = _Judged(follower.checkpoint.stamp, self.subagent.outline, faults)
        self.is_final = is_settled and clock.next_change == inf
        inputs.clock.is_before(clock.next_change)  # so that the session is judged again by then
        self.failures = [f"the subagent {self._path.name}: {failure}" for failure in failures]

    def _fail(self, error: Exception) -> None:
        self._is_readable = False
        self.judged = None
        self.subagent.outline = Outline()
        self.failures = [log_failure(f"the subagent {self._path.name}", error)]


class Subagents:
    def __init__(self, session: Path, environment: Environment) -> None:
        self._session = session
        self._saving = environment.saving
        # Of all that lies around a session, only these bear on its subagents.
        self._inputs = Inputs(environment.settings, client_for(""), Clock(time.time()))
        self._files: dict[str, _SubagentFile] = {}
        self._saved: dict[str, _Judged] = {}
        self.stamps: dict[str, Stamp] = {}  # as they were at the last reading, whether or not that failed
        self._unlisted: list[str] = []  # the folders that could not be read

    @property
    def is_behind(self) -> bool:
        return self._list() != (self.stamps, self._unlisted)

    @property
    def all(self) -> list[Subagent]:
        """Those that did work for the session."""
        return [file.subagent for file in self._files.values() if not is_helper(file.subagent.path)]

    @property
    def settles_at(self) -> float:
        return min((file.settles_at for file in self._files.values()), default=inf)

    def catch_up(self, next_client: Client) -> Generator[float]:
        self._use(next_client)
        stamps, self._unlisted = self._list()
        if stamps and not self._files:
            self._load()
        known = self._files
        self._files = {path: known.get(path) or self._new_file(path, stamp) for path, stamp in stamps.items()}
        for path, file in self._files.items():
            was_saved = path not in known and file.is_final
            if stamps[path] != self.stamps.get(path) and not was_saved:
                yield from file.catch_up()
        self.stamps = stamps

    def judge(self, of_the_session: Inputs, *, settled: bool | None) -> tuple[list[Finding], list[str]]:
        """Their faults, and a line for each part that could not be checked."""
        findings = []
        failures = list(self._unlisted)
        self._use(of_the_session.next_client)
        inputs = self._inputs._replace(clock=of_the_session.clock)
        for file in self._files.values():
            file.judge(inputs, settled)
            findings += file.judged.findings if file.judged else []
            failures += file.failures
        self._save()
        return findings, failures

    def _use(self, next_client: Client) -> None:
        if next_client != self._inputs.next_client:
            self._inputs = self._inputs._replace(next_client=next_client)
            self._saved = {}
            for file in self._files.values():
                file.is_final = False

    def _new_file(self, path: str, stamp: Stamp) -> _SubagentFile:
        saved = self._saved.get(path)
        return _SubagentFile(Path(path), saved if saved and saved.stamp == stamp else None, saving=self._saving)

    def _load(self) -> None:
        saved = _SAVED.load(self._session) if self._saving else None
        self._saved = saved.by_path if saved and saved.digest == digest_of(self._inputs) else {}

    def _save(self) -> None:
        files = self._files.items()
        final = {path: file.judged for path, file in files if file.judged and file.is_final and not file.failures}
        if self._saving and final != self._saved:
            self._saved = final
            _SAVED.save(self._session, _SavedSubagents(digest_of(self._inputs), final))

    def _list(self) -> tuple[dict[str, Stamp], list[str]]:
        errors: list[Unreadable] = []
        stamps = folders.subagents_of(self._session, errors.append)
        return stamps, [log_failure("a folder of subagents", error) for error in errors]
