"""What the client's clean-up is about to delete, and what it has deleted."""

import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from .. import words
from ..client.settings import DAY, EXPIRY_NOTICE, client_settings, settings_files
from .environment import Environment
from .health import Health


class CleanupStatus(NamedTuple):
    soon: int = 0
    gone: int = 0

    @property
    def counts(self) -> str:
        """Empty if there is nothing to say."""
        soon = f"{words.count(self.soon, 'session goes', 'sessions go')} within 3 days" if self.soon else ""
        return ", ".join(filter(None, (soon, f"{self.gone:,} already gone" if self.gone else "")))

    @property
    def sentence(self) -> str:
        return f"Clean-up: {self.counts}. Claude Code's cleanupPeriodDays keeps them." if self.counts else ""


def days_kept(environment: Environment) -> int:
    return client_settings(settings_files(environment.roots[0], None)).days_kept


def count_deleted(environment: Environment, paths: Collection[str]) -> int:
    """Those in the prompt history that are past the period and have no transcript."""
    limit = time.time() - days_kept(environment) * DAY
    present = {Path(path).stem for path in paths}
    typed = environment.history.times_by_session()
    return sum(max(times) < limit and session_id not in present for session_id, times in typed.items())


def count_expiring(environment: Environment, files: Iterable[tuple[str, float, Health | None]]) -> int:
    """Each file is its path, its time, and its health if it has been checked. Else its time alone decides."""
    limit = time.time() - days_kept(environment) * DAY + EXPIRY_NOTICE
    swept = str(environment.session_folders[0].absolute())
    old = (health for path, modified, health in files if modified < limit and path.startswith(swept))
    return sum(health is None or any(found.rule == "expiring" for found in health.findings) for health in old)
