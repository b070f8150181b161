"""Decides when to notify the user: once for each new incident and, if enabled, once for each long wait."""

import time
from collections.abc import Iterable
from math import inf

from tipwatch.core.check.health import Health
from tipwatch.core.check.new_findings import FindingTracker
from tipwatch.core.monitor.state import SessionRow
from tipwatch.core.rules.rule import RANK
from tipwatch.core.settings import Settings

_VERBS = {"waiting": "needs you", "stopped": "has stopped", "finished": "has finished"}


class Notifier:
    def __init__(self, settings: Settings) -> None:
        self._tracker = FindingTracker()
        self._wait_seconds = settings.notify_wait_seconds or inf
        self._standings = settings.notify_for
        self._started = time.time()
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

    def long_waits(self, sessions: Iterable[SessionRow], now: float) -> list[str]:
        """Return a message for each session whose wait for the user has exceeded the limit since the last call."""
        rows = {
            (row.path, status.activity.since): f"{row.label.project if row.label else 'A session'} {_VERBS[standing]}"
            for row in sessions
            if (status := row.status) and (standing := status.standing) in self._standings
            if standing == "waiting" or status.activity.since > self._started  # Old turns must not ring at the start.
        }
        self._due = {key: self._due.get(key, (key[1] or now) + self._wait_seconds) for key in rows}
        overdue = [key for key, due in self._due.items() if due <= now]
        self._due.update(dict.fromkeys(overdue, inf))
        return [rows[key] for key in overdue]

    @property
    def next_due(self) -> float:
        return min(self._due.values(), default=inf)
