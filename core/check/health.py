"""The immutable result of checking one session, as shown by the dashboard, the commands and the status line."""

from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from .. import words
from ..analysis.headroom import Headroom
from ..context.window import STANDARD, Window
from ..model.label import SessionLabel, label_for
from ..model.session import IndexFingerprint
from ..reader.columns import NONE
from ..rules.rule import RANK, Finding
from .resume_safety import FAILED, ResumeSafety

Verdict = Literal["ok", "warning", "alarm", "unknown"]
_SHORT_ID_LENGTH = 8


class Incident(NamedTuple):
    """A finding, grouped with the findings that repeat it or result from it."""

    findings: tuple[Finding, ...]

    @property
    def lead(self) -> Finding:
        """Return the first of the most severe findings, preferring active ones."""
        return max(self.findings, key=lambda finding: (finding.active, RANK[finding.level]))

    @property
    def times(self) -> int:
        rule = self.lead.rule
        return sum(finding.rule == rule for finding in self.findings)

    @property
    def message(self) -> str:
        return self.lead.message + (f" It jumped back to that point {self.times} times." if self.times > 1 else "")

    @property
    def urgency(self) -> int:
        lead = self.lead
        return RANK[lead.level] if lead.active else 0


class RelatedSessions(NamedTuple):
    """The ids of the other transcripts of a conversation."""

    earlier: tuple[str, ...] = ()  # Nearest first.
    later: tuple[str, ...] = ()  # In order.
    forks: tuple[str, ...] = ()


class Health(Struct, frozen=True, kw_only=True, dict=True):
    path: Path
    session_id: str
    label: SessionLabel
    target: str = ""  # The TARGET argument that selects this session in a command.
    findings: tuple[Finding, ...] = ()
    resume_safety: ResumeSafety = ResumeSafety()
    best_tip: int = NONE  # The tip of the branch to continue from: a lost one, or else the current one.
    repaired_as: str = ""  # The id of a repaired copy, until the original gets a new message.
    continued_in: str = ""  # The id of the session to resume instead, after repairs or moves to the background.
    related: RelatedSessions = RelatedSessions()
    lines: int = 0
    tip_line: int | None = None
    tip_uuid: str | None = None
    tokens: int = 0  # 0: not recorded
    has_placeholder_usage: bool = False  # A gateway reports no real usage, so `tokens` is estimated from the text.
    window: Window = Window(STANDARD, "inferred")
    headroom: Headroom = Headroom(STANDARD, "model", STANDARD, is_estimate=True)
    cache_expiry: float = 0.0  # 0: not recorded
    processes: int = 0
    modified: float = 0.0  # The file's modification time.
    last_active: float = 0.0  # The time of the last entry. Copying the file does not change it.
    fingerprint: IndexFingerprint = (0, 0, 0)  # Identifies the index that the findings' rows refer to.
    # Reasons why the findings may be incomplete. If any is set, the verdict is never "ok".
    loading: float | None = None  # The fraction read so far.
    is_pending: bool = False  # Something looks wrong, but lines not yet written may explain it.
    failures: tuple[str, ...] = ()  # Each part that could not be checked, with the cause.
    problem: str = ""  # Why the session could not be checked at all.

    @classmethod
    def failed(cls, path: Path, cause: str, label: SessionLabel | None = None) -> "Health":
        label = label or label_for(path)
        return cls(
            path=path, session_id=label.session_id or path.stem, label=label, resume_safety=FAILED, problem=cause
        )

    @cached_property
    def verdict(self) -> Verdict:
        levels = {finding.level for finding in self.findings if finding.active}
        if "alarm" in levels:
            return "alarm"
        if "warning" in levels:
            return "warning"
        return "unknown" if self._unknown_reason else "ok"

    @property
    def needs_attention(self) -> bool:
        return self.verdict in ("warning", "alarm")

    @property
    def severity(self) -> int:
        """Return a number that orders verdicts: it is 0 unless there is a warning or an alarm."""
        return RANK.get(self.verdict, 0)

    @property
    def is_fully_checked(self) -> bool:
        return not (self.problem or self.failures or self.is_pending) and self.loading is None

    @property
    def errors(self) -> list[str]:
        """Return an error message for each part of the session that could not be checked."""
        return [f"{self.path}: {cause}" for cause in (self.problem, *self.failures) if cause]

    @property
    def limit(self) -> int:
        """Return the context size at which Claude Code compacts, or at which the context is full if it does not."""
        return self.headroom.compacts_at

    @property
    def size(self) -> str:
        """Return the size of the context for display, marked if it is an estimate."""
        return f"{'~' * self.has_placeholder_usage}{words.tokens(self.tokens)}"

    @property
    def fullness(self) -> float:
        return min(self.tokens / self.limit, 1.0)

    @property
    def date(self) -> float:
        return self.last_active or self.modified

    @property
    def short_id(self) -> str:
        """Return a short name that selects the session in a command: the start of its id, or else its file name."""
        return self.path.stem[:_SHORT_ID_LENGTH] if self.target == self.path.stem else self.path.name

    @property
    def headline(self) -> str:
        """Return the session's verdict in a few words."""
        if self.needs_attention:
            return self.incidents[0].lead.headline
        if reason := self._unknown_reason:
            return reason
        if not self.continued_in:
            return self.failed_requests.headline if self.failed_requests else "Healthy"
        how = "Repaired as" if self.continued_in == self.repaired_as else "Continued in"
        return f"{how} {self.continued_in[:_SHORT_ID_LENGTH]}"

    @property
    def _unknown_reason(self) -> str:
        if self.problem:
            return "CANNOT CHECK"
        if self.loading is not None:
            return f"Loading {self.loading:.0%}"
        if self.failures:
            return "PARTLY CHECKED"
        if self.is_pending:
            return "Checking"
        return "No conversation yet" if self.tip_line is None else ""

    @cached_property
    def incidents(self) -> list[Incident]:
        """Return the findings grouped into incidents, most urgent first and then newest first."""
        groups: dict[tuple[str, int], list[Finding]] = {}
        for position, finding in enumerate(self.findings):
            key = ("alone", position) if finding.incident == NONE else ("following", finding.incident)
            if finding.is_shown:
                groups.setdefault(key, []).append(finding)
        incidents = [Incident(tuple(group)) for group in reversed(groups.values())]
        return sorted(incidents, key=lambda incident: -incident.urgency)

    @property
    def failed_requests(self) -> Finding | None:
        """Return the finding that the last requests failed. Even as a notice, it keeps a session from being healthy."""
        return next((found for found in self.findings if found.active and found.rule == "requests-failing"), None)

    @property
    def unconfirmed_rewind(self) -> Finding | None:
        """Return the finding for a recent rewind that the user may not have intended, or None."""
        return next((found for found in reversed(self.findings) if found.active and found.needs_confirming), None)

    @property
    def repairable_findings(self) -> list[Finding]:
        """Return the findings that `tipwatch repair` fixes when it is run without options."""
        return [found for found in self.findings if found.needs_attention and found.repair_tip == self.best_tip != NONE]

    def remedy_for(self, finding: Finding) -> str:
        """Return the advice for a finding, with the exact command to run, or "" if nothing is left to do."""
        if not finding.active and not finding.is_repairable:
            return ""
        if self.repaired_as and finding.is_repairable:
            return f"It was repaired as {self.repaired_as}."
        command = f"tipwatch repair {self.target}"
        if not finding.needs_attention or finding.repair_tip != self.best_tip:
            command += f" --tip {finding.repair_line}"
        return finding.remedy.replace("{repair}", command).replace("{target}", self.target)
