"""Reads what the user's latest sessions show about their setup: the client version, and each model's context window."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..client import folders
from ..client.processes import Process
from ..context.window import window_shown_at_end_of
from ..model.label import read_label
from ..resume.clients import newest_of

_SESSIONS_FOR_VERSION = 5
_SESSIONS_FOR_WINDOWS = 15


class RecentSessions(NamedTuple):
    newest_version: str
    windows: dict[str, int]


def read_recent_sessions(session_folders: list[Path], processes: Sequence[Process]) -> RecentSessions:
    newest = folders.newest_first(folders.sessions_under(session_folders, folders.ignore))
    paths = [Path(path) for path in newest[:_SESSIONS_FOR_WINDOWS]]
    versions = (read_label(path).version for path in paths[:_SESSIONS_FOR_VERSION])
    windows = dict(filter(None, map(window_shown_at_end_of, reversed(paths))))  # The newest session wins.
    return RecentSessions(
        newest_of(*versions, *(process.version for process in processes)), dict(sorted(windows.items()))
    )
