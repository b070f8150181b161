"""The frozen result that the dashboard, the commands and the hooks all show."""

from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from ..model.label import Label
from ..model.session import Landmark
from ..model.window import STANDARD, Window
from ..reader.columns import NONE
from ..rules.rule import RANK, Finding

Verdict = Literal["ok", "warning", "alarm", "unknown"]


class Incident(NamedTuple):
    """A finding, with those that repeat it or follow from it."""

    findings: tuple[Finding, ...]

    @property
    def lead(self) -> Finding:
        """The first of the worst that are still active."""
        return max(self.findings, key=lambda finding: (finding.active, RANK[finding.level]))

    @property
    def times(self) -> int:
        return sum(finding.rule == self.lead.rule for finding in self.findings)

    @property
    def message(self) -> str:
        return self.lead.message + (f" It went back there {self.times} times." if self.times > 1 else "")


class Health(Struct, frozen=True):
    path: Path
    session_id: str
    label: Label
    findings: tuple[Finding, ...] = ()
    lines: int = 0
    tip_line: int | None = None
    tip_uuid: str | None = None
    tokens: int = 0  # 0: not recorded
    window: Window = Window(STANDARD, "inferred")
    processes: int = 0
    modified: float = 0.0
    landmark: Landmark = (0, 0, 0)  # of the rows that the findings name
    loading: float | None = None  # the share read so far
    problem: str = ""  # why the file cannot be read

    @property
    def verdict(self) -> Verdict:
        levels = {finding.level for finding in self.findings if finding.active}
        if "alarm" in levels:
            return "alarm"
        if "warning" in levels:
            return "warning"
        return "unknown" if self.problem or self.loading is not None or self.tip_line is None else "ok"

    @property
    def needs_attention(self) -> bool:
        return self.verdict in ("warning", "alarm")

    @property
    def incidents(self) -> list[Incident]:
        """What needs attention first, worst first; then the rest, newest first."""
        groups: dict[object, list[Finding]] = {}
        for at, finding in enumerate(self.findings):
            groups.setdefault(at if finding.incident == NONE else (finding.incident,), []).append(finding)
        incidents = [Incident(tuple(group)) for group in reversed(groups.values())]
        return sorted(incidents, key=lambda incident: -RANK[incident.lead.level] * incident.lead.needs_attention)

    @property
    def headline(self) -> str:
        """The verdict in a few words."""
        if self.problem:
            return "CANNOT READ"
        if self.loading is not None:
            return f"Loading {self.loading:.0%}"
        if self.verdict in ("ok", "unknown"):
            return "Healthy" if self.verdict == "ok" else "No conversation yet"
        return self.incidents[0].lead.headline

    @property
    def has_lost_branch(self) -> bool:
        return any(finding.rule == "tip-jump" and finding.active for finding in self.findings)

    @property
    def is_at_risk(self) -> bool:
        return any(finding.rule == "resume-risk" and finding.active for finding in self.findings)

    @property
    def doubtful_step(self) -> Finding | None:
        """A recent step back that may not have been the user's doing."""
        steps = (finding for finding in reversed(self.findings) if finding.rule == "rewind" and finding.active)
        return next((step for step in steps if not step.evidence["deliberate"]), None)
