"""Counts the sessions that Claude Code's automatic cleanup is about to delete or has already deleted."""

import time
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from .. import words
from ..client.history import TypedPrompt
from ..client.settings import DAY, EXPIRY_NOTICE, client_settings, settings_files
from .environment import Environment
from .health import Health


class CleanupStatus(NamedTuple):
    soon: int = 0
    gone: int = 0

    @property
    def counts(self) -> str:
        """Return both counts as a short phrase for the dashboard, or "" if both are zero."""
        parts = []
        if self.soon:
            parts.append(f"{self.soon:,} to be deleted within 3 days")
        if self.gone:
            parts.append(f"{self.gone:,} already deleted")
        return ", ".join(parts)

    @property
    def sentence(self) -> str:
        """Return both counts as a message that says how to keep sessions, or "" if both are zero."""
        deleted = f"has already deleted {words.count(self.gone, 'session')}"
        if self.soon:
            warning = (
                f"Claude Code will delete {words.count(self.soon, 'session')} within 3 days. "
                f"Raise cleanupPeriodDays to keep {'it' if self.soon == 1 else 'them'}."
            )
            return f"{warning} It {deleted}." if self.gone else warning
        if self.gone:
            return f"Claude Code {deleted}. Raise cleanupPeriodDays to keep sessions longer."
        return ""


def days_kept(environment: Environment) -> int:
    return client_settings(settings_files(environment.roots[0], None)).days_kept


def count_deleted(environment: Environment, paths: Collection[str]) -> int:
    return len(deleted_sessions(environment, paths))


def deleted_sessions(environment: Environment, paths: Collection[str]) -> dict[str, list[TypedPrompt]]:
    """Return the prompts of each session that is past the retention period and is only in the prompt history."""
    cutoff = time.time() - days_kept(environment) * DAY
    present = {Path(path).stem for path in paths}
    return {
        session_id: prompts
        for session_id, prompts in environment.history.prompts_by_session().items()
        if session_id not in present and all(0 < prompt.time < cutoff for prompt in prompts)
    }


def count_expiring(environment: Environment, files: Iterable[tuple[str, float, Health | None]]) -> int:
    """Count the sessions that Claude Code will soon delete.

    Each item of `files` is a path, a modification time and a health. If the health is None, the session has not been
    checked, and its modification time alone decides.
    """
    cutoff = time.time() - days_kept(environment) * DAY + EXPIRY_NOTICE
    projects_folder = str(environment.session_folders[0].absolute())
    old = (health for path, modified, health in files if modified < cutoff and path.startswith(projects_folder))
    return sum(health is None or any(found.rule == "expiring" for found in health.findings) for health in old)
