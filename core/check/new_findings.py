"""Which findings have not been told yet, for the bell and for `watch`."""

from ..rules.rule import Finding
from .health import Health


class FindingTracker:
    def __init__(self) -> None:
        # By the file's name, as a session may move. Each finding's last episode, or None once it was over.
        self._told: dict[str, dict[tuple[str, ...], str | None]] = {}

    def take(self, health: Health) -> list[Finding]:
        """Those that are new, and those that were over and need attention again."""
        told = self._told.setdefault(health.path.name, {})
        # One episode may move to another line, as when two open processes begin to take turns.
        going_on = {(level, rule, episode) for (level, rule, _), episode in told.items() if episode}
        news = []
        for finding in health.findings:
            key = (finding.level, *finding.key)
            is_new = key not in told and (finding.level, finding.rule, finding.episode) not in going_on
            has_come_back = finding.needs_attention and told.get(key, finding.episode) != finding.episode
            if is_new or has_come_back:
                news.append(finding)
            told[key] = finding.episode if finding.active or finding.acknowledged else None
        return news
