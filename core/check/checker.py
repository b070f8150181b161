"""Checks one session: its own file and its subagents' files, judged together."""

import time
from collections.abc import Generator
from math import inf
from pathlib import Path

from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..analysis.inputs import Inputs
from ..errors import TipwatchError, describe_error
from ..reader.columns import NONE
from ..reader.pool import OnProgress
from ..rules.registry import run_rules
from ..rules.rule import Finding
from ..store.debug_log import log_failure
from . import acknowledgements
from .cache_key import CacheKey, digest_of
from .checked_session import CheckedSession
from .environment import Environment
from .follower import SETTLE_SECONDS, TranscriptFollower
from .health import Health
from .resume_safety import FAILED, ResumeSafety, assess_resume, with_repaired_copy
from .subagents import SubagentChecker
from .targets import target_for


class SessionChecker:
    def __init__(self, path: Path, environment: Environment, *, one_off: bool = False) -> None:
        self.path = path
        self._environment = environment
        self._follower = TranscriptFollower(path, saving=environment.saving, one_off=one_off)
        self._subagents = SubagentChecker(path, environment)
        self._shown: set[tuple[str, str]] = set()  # the keys of the last findings
        self._was_unsafe = False
        self._inputs: Inputs | None = None  # of the last judgement
        self.cache_key: CacheKey | None = None  # of the last judgement, if that is worth saving

    @property
    def due(self) -> float:
        """When time alone may change the last judgement, by the monotonic clock."""
        next_change = self._inputs.clock.next_change if self._inputs else inf
        by_the_rules = time.monotonic() + (next_change - time.time())
        return min(by_the_rules, self._follower.settles_at, self._subagents.settles_at)

    @property
    def is_behind(self) -> bool:
        return self._follower.is_behind or self._subagents.is_behind

    @property
    def has_grown(self) -> bool:
        """As `is_behind`, for the session's own file alone."""
        return self._follower.is_behind

    @property
    def bytes_to_read(self) -> int:
        return self._follower.unread

    @property
    def is_open(self) -> bool:
        return bool(self._environment.processes_on(self._follower.session.identity))

    @property
    def has_new_inputs(self) -> bool:
        """Whether anything but the transcripts and the time has changed since the last judgement."""
        if self._inputs is None:
            return False
        last = self._inputs
        now = self._environment.inputs_for(
            self._follower.session.identity, modified=last.modified, settled=last.settled
        )
        return now._replace(clock=last.clock) != last

    def catch_up(self) -> Generator[float]:
        """Read what is new, pausing after each batch with the share of the session's own file that is done."""
        yield from self._follower.catch_up()
        for _ in self._subagents.catch_up(self._environment.next_client(self._follower.session.identity)):
            yield 1.0

    def evaluate(self, *, settled: bool | None = None) -> CheckedSession:
        """Each file counts as settled once it has been quiet for a while, unless `settled` says so for all."""
        is_settled = self._follower.settle_if(settled)
        with self._follower.session.kept_open():
            return self._evaluate(is_settled, settled)

    def _evaluate(self, is_settled: bool, subagents_settled: bool | None) -> CheckedSession:
        follower = self._follower
        session = follower.session
        journal = self._environment.journal(session.id)
        inputs = self._inputs = self._environment.inputs_for(
            session.identity, modified=follower.modified, settled=is_settled
        )
        findings_inside, failures_inside = self._subagents.evaluate(inputs, settled=subagents_settled)
        analysis = Analysis(session, inputs, self._subagents.all)

        found, failures = run_rules(analysis)
        # What was found in a settled file stays on show while the file is being written again.
        shown = [finding for finding in found if not finding.provisional or finding.key in self._shown]
        self._shown = {finding.key for finding in shown}
        held_back = [finding for finding in found if finding.key not in self._shown]
        is_pending = any(finding.needs_attention for finding in held_back)
        if is_settled and not failures and not session.is_subagent:
            acknowledgements.migrate(journal, shown, analysis.acknowledgements)
        findings = acknowledgements.with_acknowledgements(shown + findings_inside, analysis.acknowledgements)
        failures += failures_inside

        resume_safety = self._outlook(analysis, findings, failures, is_pending)
        best_tip = _best_tip(analysis, findings)
        repaired_as = analysis.repaired.session_id if analysis.repaired else ""
        if repaired_as:
            findings = _without_what_a_repair_mends(findings)
            resume_safety = with_repaired_copy(resume_safety, repaired_as)
        self._was_unsafe = resume_safety.state == "unsafe"
        tip = analysis.tree.tip
        health = Health(
            path=self.path,
            session_id=session.id,
            label=session.label,
            target=target_for(self.path, self._environment),
            findings=tuple(findings),
            resume_safety=resume_safety,
            best_tip=best_tip,
            repaired_as=repaired_as,
            lines=session.index.lines,
            tip_line=session.index.line[tip] if tip != NONE else None,
            tip_uuid=session.index.uuid(tip) if tip != NONE else None,
            tokens=analysis.tokens,
            window=analysis.window,
            headroom=analysis.headroom,
            cache_expiry=analysis.cache_expiry,
            processes=len(inputs.processes),
            modified=inputs.modified,
            last_active=session.time_near(len(session.index) - 1) if len(session.index) else 0.0,
            fingerprint=session.fingerprint(),
            is_pending=is_pending,
            failures=tuple(failures),
        )
        self.cache_key = self._basis_of(health, inputs)
        return CheckedSession(health, analysis)

    def check(self, *, settled: bool = False, on_progress: OnProgress | None = None) -> CheckedSession:
        """Read and judge. The end counts as settled if the caller says so, or no live process is writing it."""
        for share in self.catch_up():
            if on_progress:
                on_progress(share)
        return self.evaluate(settled=True if settled or not self.is_open else None)

    def _basis_of(self, health: Health, inputs: Inputs) -> CacheKey | None:
        """None for a session that is in use, or was not checked in full."""
        is_at_rest = (
            inputs.settled and not inputs.processes and abs(inputs.clock.now - inputs.modified) > SETTLE_SECONDS
        )
        if not is_at_rest or not health.is_fully_checked or self._subagents.settles_at < inf:
            return None
        digest = digest_of(inputs, self._follower.checkpoint.stamp, self._subagents.stamps, health.target)
        return CacheKey(self._follower.session.identity, digest, inputs.clock.now, inputs.clock.next_change)

    def _outlook(
        self, analysis: Analysis, findings: list[Finding], failures: list[str], awaiting: bool
    ) -> ResumeSafety:
        try:
            fully_checked = not failures and not awaiting
            return assess_resume(
                analysis.next_resume, findings, fully_checked=fully_checked, was_unsafe=self._was_unsafe
            )
        except Exception as error:
            failures.append(log_failure("the next resume", error))
            return FAILED


def _best_tip(analysis: Analysis, findings: list[Finding]) -> int:
    """Of the branches that are lost or about to be, the one with the most finished turns; else the current one."""
    lost = [found.repair_tip for found in findings if found.active and found.branch_is_lost and found.is_repairable]
    tree = analysis.tree
    return max(lost, key=lambda tip: (tree.turns[tip], tip != tree.tip), default=tree.tip)


def _without_what_a_repair_mends(findings: list[Finding]) -> list[Finding]:
    return [replace(found, active=False) if found.is_repairable else found for found in findings]


def check_session(path: Path, environment: Environment, *, settled: bool = False) -> CheckedSession:
    """Judge a session once."""
    return SessionChecker(path, environment).check(settled=settled)


def failed_health(path: Path, error: Exception) -> Health:
    """The health of a session that could not be checked. One session's failure never ends the others' checks."""
    if not isinstance(error, TipwatchError):
        log_failure(f"the session {path.name}", error)
    return Health.failed(path, describe_error(error))
