"""The transcripts of one session's subagents. A file that fails costs only itself."""

from collections.abc import Generator
from math import inf
from pathlib import Path

from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..analysis.inputs import Inputs
from ..client import folders
from ..client.subagent_notes import is_helper
from ..model.subagent import Subagent
from ..reader.checkpoint import Stamp
from ..reader.source import Unreadable
from ..rules.registry import run_rules
from ..rules.rule import Finding
from ..store.debug_log import log_failure
from .follower import Follower


class _SubagentFile:
    def __init__(self, path: Path, *, saving: bool) -> None:
        self.follower = Follower(path, saving=saving)
        self.findings: list[Finding] = []
        self.failures: list[str] = []
        self._is_readable = True
        self._subagent = Subagent(self.follower.session)
        self._judged_as: tuple[object, ...] = ()

    @property
    def subagent(self) -> Subagent:
        self._subagent.session = self.follower.session  # a new one, if the file was rewritten
        return self._subagent

    def catch_up(self) -> Generator[float]:
        try:
            yield from self.follower.catch_up()
        except Exception as error:
            self._fail(error)
        else:
            self._is_readable = True

    def judge(self, inputs: Inputs, settled: bool | None) -> None:
        """Only its warnings and alarms are kept. Its notices show when its file is checked alone."""
        if not self._is_readable:
            return
        follower = self.follower
        try:
            is_settled = follower.settle_if(settled)
            if self._judged_as == (follower.checkpoint, is_settled):
                return
            own_inputs = inputs._replace(modified=follower.modified, settled=is_settled, processes=(), events=())
            found, failures = run_rules(Analysis(follower.session, own_inputs))
        except Exception as error:
            self._fail(error)
            return
        self._judged_as = (follower.checkpoint, is_settled)
        self.failures = [f"the subagent {follower.path.name}: {failure}" for failure in failures]
        self.findings = [
            replace(finding, subagent=str(follower.path), template=f"In a subagent: {finding.template}")
            for finding in found
            if finding.level != "notice" and not finding.provisional
        ]

    def _fail(self, error: Exception) -> None:
        self._is_readable = False
        self._judged_as = ()
        self.findings = []
        self.failures = [log_failure(f"the subagent {self.follower.path.name}", error)]


class Subagents:
    def __init__(self, session: Path, *, saving: bool) -> None:
        self._session = session
        self._saving = saving
        self._files: dict[str, _SubagentFile] = {}
        self._stamps: dict[str, Stamp] = {}  # as they were at the last reading, whether or not that failed
        self._unlisted: list[str] = []  # the folders that could not be read

    @property
    def is_behind(self) -> bool:
        return self._list() != (self._stamps, self._unlisted)

    @property
    def all(self) -> list[Subagent]:
        """Those that did work for the session."""
        return [file.subagent for file in self._files.values() if not is_helper(file.follower.path)]

    @property
    def settles_at(self) -> float:
        return min((file.follower.settles_at for file in self._files.values()), default=inf)

    def catch_up(self) -> Generator[float]:
        stamps, self._unlisted = self._list()
        known = self._files
        self._files = {path: known.get(path) or _SubagentFile(Path(path), saving=self._saving) for path in stamps}
        for path, file in self._files.items():
            if stamps[path] != self._stamps.get(path):
                yield from file.catch_up()
        self._stamps = stamps

    def judge(self, inputs: Inputs, *, settled: bool | None) -> tuple[list[Finding], list[str]]:
        """Their faults, and a line for each part that could not be checked."""
        findings = []
        failures = list(self._unlisted)
        for file in self._files.values():
            file.judge(inputs, settled)
            findings += file.findings
            failures += file.failures
        return findings, failures

    def _list(self) -> tuple[dict[str, Stamp], list[str]]:
        errors: list[Unreadable] = []
        stamps = folders.subagents_of(self._session, errors.append)
        return stamps, [log_failure("a folder of subagents", error) for error in errors]
