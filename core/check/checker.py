"""Checks one session, including the transcripts of its subagents."""

import time
from collections.abc import Generator
from math import inf
from pathlib import Path

from msgspec.structs import replace

from ..analysis.analysis import Analysis
from ..analysis.inputs import Inputs
from ..analysis.lineage import Link
from ..context.size import has_placeholder_usage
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
from .health import Health, RelatedSessions
from .resume_safety import FAILED, ResumeSafety, assess_resume, with_broken_link, with_continuation
from .subagents import SubagentChecker, with_subagent_findings
from .targets import target_for


class SessionChecker:
    def __init__(self, path: Path, environment: Environment, *, one_off: bool = False) -> None:
        self.path = path
        self._environment = environment
        self._follower = TranscriptFollower(path, saving=environment.saving, one_off=one_off)
        self._subagents = SubagentChecker(path, environment)
        self._shown: set[tuple[str, str]] = set()  # The keys of the findings that the last check reported.
        self._was_unsafe = False
        self._inputs: Inputs | None = None  # The inputs of the last check.
        self.cache_key: CacheKey | None = None  # The last check's key, if its result can be cached.

    @property
    def due(self) -> float:
        """Return the monotonic time at which the last result may change even if its inputs do not."""
        next_change = self._inputs.clock.next_change if self._inputs else inf
        rules_due = time.monotonic() + (next_change - time.time())
        return min(rules_due, self._follower.settles_at, self._subagents.settles_at)

    @property
    def is_behind(self) -> bool:
        return self._follower.is_behind or self._subagents.is_behind

    @property
    def has_grown(self) -> bool:
        """Return whether the session's own transcript has changed since it was read, ignoring its subagents."""
        return self._follower.is_behind

    @property
    def bytes_to_read(self) -> int:
        return self._follower.unread

    @property
    def is_open(self) -> bool:
        processes = self._environment.processes_on(self._follower.session.identity)
        return any(process.liveness != "stopped" for process in processes)

    @property
    def has_new_inputs(self) -> bool:
        """Return whether any input other than the transcripts and the time has changed since the last check."""
        if self._inputs is None:
            return False
        last = self._inputs
        current = self._environment.inputs_for(
            self._follower.session.identity, modified=last.modified, settled=last.settled
        )
        return current._replace(clock=last.clock) != last

    def catch_up(self) -> Generator[float]:
        """Read new transcript lines. After each batch, yield the fraction read of the session's own transcript."""
        yield from self._follower.catch_up()
        for _ in self._subagents.catch_up(self._environment.next_client(self._follower.session.identity)):
            yield 1.0

    def evaluate(self, *, settled: bool | None = None) -> CheckedSession:
        """Run the rules on what has been read so far, and return the result.

        A file counts as settled (no more lines are expected) after a period with no writes. `settled` overrides that
        for all of the session's files.
        """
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
        subagent_findings, subagent_failures = self._subagents.evaluate(inputs, settled=subagents_settled)
        analysis = Analysis(session, inputs, self._subagents.all)

        found, failures = run_rules(analysis)
        # A finding that was reported while the file was settled stays visible when writing resumes.
        shown = [finding for finding in found if not finding.provisional or finding.key in self._shown]
        self._shown = {finding.key for finding in shown}
        deferred = [finding for finding in found if finding.key not in self._shown]
        is_pending = any(finding.needs_attention for finding in deferred)
        if is_settled and not failures and not session.is_subagent:
            acknowledgements.migrate(journal, shown, analysis.acknowledgements)
        findings = acknowledgements.with_acknowledgements(
            with_subagent_findings(shown, subagent_findings), analysis.acknowledgements
        )
        failures += subagent_failures

        resume_safety = self._assess_resume(analysis, findings, failures, is_pending)
        best_tip = _best_tip(analysis, findings)
        lineage = inputs.lineage
        if analysis.superseded and analysis.continued_in:
            findings = _deactivate_superseded(findings, is_repaired=analysis.repaired is not None)
            resume_safety = with_continuation(resume_safety, analysis.superseded)
        elif lineage.is_circular or (lineage.missing and not lineage.later):
            resume_safety = with_broken_link(resume_safety)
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
            repaired_as=analysis.repaired.session_id if analysis.repaired else "",
            continued_in=analysis.continued_in,
            related=RelatedSessions(_ids_of(lineage.earlier), _ids_of(lineage.later), lineage.forks),
            lines=session.index.lines,
            tip_line=session.index.line[tip] if tip != NONE else None,
            tip_uuid=session.index.uuid(tip) if tip != NONE else None,
            tokens=analysis.tokens,
            has_placeholder_usage=has_placeholder_usage(session, tip),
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
        self.cache_key = self._cache_key_for(health, inputs)
        return CheckedSession(health, analysis)

    def check(self, *, settled: bool = False, on_progress: OnProgress | None = None) -> CheckedSession:
        """Read the session to its end and check it.

        No more lines are expected if `settled` is true or no running process has the session open.
        """
        for fraction in self.catch_up():
            if on_progress:
                on_progress(fraction)
        return self.evaluate(settled=True if settled or not self.is_open else None)

    def _cache_key_for(self, health: Health, inputs: Inputs) -> CacheKey | None:
        """Return the cache key for a result, or None if the session is in use or was not fully checked."""
        is_quiet = abs(inputs.clock.now - inputs.modified) > SETTLE_SECONDS
        is_idle = inputs.settled and not inputs.processes and is_quiet
        if not is_idle or not health.is_fully_checked or self._subagents.settles_at < inf:
            return None
        digest = digest_of(inputs, self._follower.checkpoint.stamp, self._subagents.stamps, health.target)
        return CacheKey(self._follower.session.identity, digest, inputs.clock.now, inputs.clock.next_change)

    def _assess_resume(
        self, analysis: Analysis, findings: list[Finding], failures: list[str], is_pending: bool
    ) -> ResumeSafety:
        try:
            fully_checked = not failures and not is_pending
            return assess_resume(
                analysis.next_resume, findings, fully_checked=fully_checked, was_unsafe=self._was_unsafe
            )
        except Exception as error:
            failures.append(log_failure("the next resume", error))
            return FAILED


def _best_tip(analysis: Analysis, findings: list[Finding]) -> int:
    """Return the tip of the lost or at-risk branch with the most finished turns, or else the current tip."""
    lost = [found.repair_tip for found in findings if found.active and found.branch_is_lost and found.is_repairable]
    tree = analysis.tree
    return max(lost, key=lambda tip: (tree.turns[tip], tip != tree.tip), default=tree.tip)


def _deactivate_superseded(findings: list[Finding], *, is_repaired: bool) -> list[Finding]:
    """Deactivate the warnings that a later transcript takes over.

    A repair resolves the repairable ones. A background session repeats the others, but lacks the lost branches.
    """
    return [
        replace(found, active=False)
        if (found.is_repairable if is_repaired else found.needs_attention and not found.branch_is_lost)
        and found.rule != "expiring"
        else found
        for found in findings
    ]


def _ids_of(links: tuple[Link, ...]) -> tuple[str, ...]:
    return tuple(link.session_id for link in links)


def check_session(path: Path, environment: Environment, *, settled: bool = False) -> CheckedSession:
    """Read and check a session once."""
    return SessionChecker(path, environment).check(settled=settled)


def failed_health(path: Path, error: Exception) -> Health:
    """Return the health of a session that could not be checked, so that its error does not stop other checks."""
    if not isinstance(error, TipwatchError):
        log_failure(f"the session {path.name}", error)
    return Health.failed(path, describe_error(error))
