"""Reads and checks one subagent's transcript. A failure does not affect the rest of the session's check."""

from collections.abc import Generator
from contextlib import suppress
from functools import cached_property
from math import inf
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..analysis.inputs import Clock, Inputs
from ..model.session import Session
from ..model.subagent import Subagent, SubagentOutline
from ..reader.checkpoint import FileStamp
from ..reader.source import UnreadableError
from ..rules.registry import run_rules
from ..rules.rule import Finding
from ..store.debug_log import log_failure
from .follower import TranscriptFollower


class SubagentResult(Struct, frozen=True, array_like=True):
    """The result of checking a subagent's transcript.

    It keeps only warnings and alarms. Notices appear when the transcript is checked on its own.
    """

    stamp: FileStamp
    outline: SubagentOutline
    findings: list[Finding]


class SubagentFile:
    def __init__(self, path: Path, saved: SubagentResult | None, *, saving: bool) -> None:
        """Track a subagent's transcript. Given a saved result, read it only if it changes or its session is needed."""
        self._path = path
        self._saving = saving
        self._is_read = False
        self._is_readable = True
        self.result = saved
        self.is_final = saved is not None  # The result is valid until the file or the inputs change.
        self.failures: list[str] = []
        self.subagent = Subagent(path, saved.outline if saved else SubagentOutline(), self._session)

    @cached_property
    def _follower(self) -> TranscriptFollower:
        return TranscriptFollower(self._path, saving=self._saving)

    @property
    def settles_at(self) -> float:
        return inf if self.is_final else self._follower.settles_at

    def _session(self) -> Session:
        if not self._is_read:
            self._is_read = True
            with suppress(UnreadableError):  # It was just deleted or changed. The next read reports that.
                self._follower.read_to_the_end()
        return self._follower.session

    def catch_up(self) -> Generator[float]:
        self._is_read = True
        self.is_final = False
        self.result = None
        try:
            yield from self._follower.catch_up()
        except Exception as error:
            self._fail(error)
        else:
            self._is_readable = True

    def evaluate(self, inputs: Inputs, settled: bool | None) -> None:
        if self.is_final or not self._is_readable:
            return
        try:
            session = self._session()
            follower = self._follower
            clock = Clock(inputs.clock.now)
            is_settled = follower.settle_if(settled)
            if self.result and not is_settled:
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
        self.subagent.outline = SubagentOutline.of(session)
        self.result = SubagentResult(follower.checkpoint.stamp, self.subagent.outline, faults)
        self.is_final = is_settled and clock.next_change == inf
        inputs.clock.is_before(clock.next_change)  # Schedule the parent session's next check no later than this.
        self.failures = [f"the subagent {self._path.name}: {failure}" for failure in failures]

    def _fail(self, error: Exception) -> None:
        self._is_readable = False
        self.result = None
        self.subagent.outline = SubagentOutline()
        self.failures = [log_failure(f"the subagent {self._path.name}", error)]
