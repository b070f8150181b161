"""Decides when to notify the user: once for each new incident and, if enabled, once for each long wait."""

from math import inf

from tipwatch.core.check.health import Health
from tipwatch.core.check.new_findings import FindingTracker
from tipwatch.core.monitor.state import SessionRow
from tipwatch.core.rules.rule import RANK


class Notifier:
    def __init__(self, wait_seconds: int) -> None:
        self._tracker = FindingTracker()
        self._wait_seconds = wait_seconds or inf
        # When to notify, keyed by session path and the start of the wait. It is inf once the user has been notified.
        self._due: dict[tuple[str, float], float] = {}

    def new_incident(self, health: Health, has_changed: bool) -> str:
        """Return the headline of a session's worst new incident, or "". One that predates the dashboard is not new."""
        new_keys = {finding.key for finding in self._tracker.take(health) if finding.needs_attention}
        if not new_keys or not has_changed:
            return ""
        # A finding caused by another, such as a drop in context size after a jump, does not notify again.
        leading = [
            finding
            for incident in health.incidents
            for finding in incident.findings
            if finding.key in new_keys and finding.rule == incident.lead.rule
        ]
        return max(leading, key=lambda finding: RANK[finding.level]).headline if leading else ""

    def long_waits(self, waiting: list[SessionRow], now: float) -> list[SessionRow]:
        """Return the sessions whose wait for the user has exceeded the time limit since the last call."""
        rows = {(row.path, row.status.activity.since): row for row in waiting if row.status}
        self._due = {key: self._due.get(key, (key[1] or now) + self._wait_seconds) for key in rows}
        overdue = [key for key, due in self._due.items() if due <= now]
        self._due.update(dict.fromkeys(overdue, inf))
        return [rows[key] for key in overdue]

    @property
    def next_due(self) -> float:
        return min(self._due.values(), default=inf)
