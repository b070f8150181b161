"""Provides helpers for the long-running commands: the dashboard, `demo` and `watch`."""

import sys

from tipwatch.core.check.environment import Environment
from tipwatch.core.client import folders
from tipwatch.core.errors import TipwatchError
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.core.reader.source import open_transcript


def require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise TipwatchError("the dashboard needs a terminal; `tipwatch check` and `tipwatch watch` print plain text")


def monitor_for(target: str | None, environment: Environment, *, alone: bool = False) -> Monitor:
    """Return a monitor for a target. A named session gets the focus; the others are watched too, unless `alone`."""
    session_folders = environment.session_folders
    if not target:
        return Monitor(environment, session_folders)
    location = folders.locate(target, session_folders)
    if location.is_dir():
        return Monitor(environment, [location])
    open_transcript(location).close()
    with_others = not alone and environment.is_in_session_folders(location)
    return Monitor(environment, [*session_folders, location] if with_others else [location], location)
