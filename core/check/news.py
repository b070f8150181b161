"""Which findings have not been told yet, for the bell and for `watch`."""

from ..rules.rule import Finding
from .health import Health


class News:
    def __init__(self) -> None:
        # By the file's name, as a session may move. Each finding's last episode, or None once it was over.
        self._told: dict[tuple[str, ...], str | None] = {}

    def take(self, health: Health) -> list[Finding]:
        """Those that are new, and those that were over and need attention again."""
        news = []
        for finding in health.findings:
            key = (health.path.name, finding.level, *finding.key)
            if key not in self._told or (finding.needs_attention and self._told[key] != finding.episode):
                news.append(finding)
            self._told[key] = finding.episode if finding.active or finding.acknowledged else None
        return news
