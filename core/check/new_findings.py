"""Tracks which findings have not been reported yet, for the terminal bell and for `tipwatch watch`."""

from ..rules.rule import Finding
from .health import Health


class FindingTracker:
    def __init__(self) -> None:
        # Each finding's last episode, or None if it has cleared. Keyed by file name, as a session may move.
        self._reported: dict[str, dict[tuple[str, ...], str | None]] = {}

    def take(self, health: Health) -> list[Finding]:
        """Return the findings that are new, or that cleared and need attention again, and mark them as reported."""
        reported = self._reported.setdefault(health.path.name, {})
        # An episode can move to another line, for example when two processes start writing alternately.
        ongoing = {(level, rule, episode) for (level, rule, _), episode in reported.items() if episode}
        unreported = []
        for finding in health.findings:
            key = (finding.level, *finding.key)
            is_new = key not in reported and (finding.level, finding.rule, finding.episode) not in ongoing
            has_recurred = finding.needs_attention and reported.get(key, finding.episode) != finding.episode
            if is_new or has_recurred:
                unreported.append(finding)
            reported[key] = finding.episode if finding.active or finding.acknowledged else None
        return unreported
