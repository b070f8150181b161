"""Decides when to call the user: once for each new incident and, if they have asked for it, for each long wait."""

from math import inf

from tipwatch.core.check.health import Health
from tipwatch.core.check.new_findings import FindingTracker
from tipwatch.core.monitor.state import SessionRow
from tipwatch.core.rules.rule import RANK


class Notifier:
    def __init__(self, wait_seconds: int) -> None:
        self._news = FindingTracker()
        self._wait_seconds = wait_seconds or inf
        self._due: dict[tuple[str, float], float] = {}  # by session and the start of its wait; inf once it is told

    def new_incident(self, health: Health, has_changed: bool) -> str:
        """Its headline, or "". What was there before the dashboard opened is shown, and is no news."""
        news = {finding.key for finding in self._news.take(health) if finding.needs_attention}
        if not news or not has_changed:
            return ""
        # A finding that follows from another, as a fall in context from a jump, does not ring again.
        leading = [
            finding
            for incident in health.incidents
            for finding in incident.findings
            if finding.key in news and finding.rule == incident.lead.rule
        ]
        return max(leading, key=lambda finding: RANK[finding.level]).headline if leading else ""

    def long_waits(self, waiting: list[SessionRow], now: float) -> list[SessionRow]:
        """Those that have just passed the limit."""
        rows = {(row.path, row.status.activity.since): row for row in waiting if row.status}
        self._due = {key: self._due.get(key, (key[1] or now) + self._wait_seconds) for key in rows}
        passed = [key for key, due in self._due.items() if due <= now]
        self._due.update(dict.fromkeys(passed, inf))
        return [rows[key] for key in passed]

    @property
    def next_due(self) -> float:
        return min(self._due.values(), default=inf)
