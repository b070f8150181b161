"""Resolves a command's TARGET argument to transcript paths."""

import os
from pathlib import Path

from ..client import folders
from ..errors import TipwatchError
from ..reader.source import UnreadableError
from ..system.files import expand_wildcards
from ..system.shell import quote
from ..words import is_safe_name
from .environment import Environment


def resolve_targets(
    target: str | None, environment: Environment, failed: folders.OnError = folders.ignore
) -> list[Path]:
    """Return the transcripts that a target matches, newest first, or all transcripts if there is no target."""
    if target is None:
        return _newest_first(environment.session_folders, failed)
    location = folders.locate(target, environment.session_folders)
    if not os.path.lexists(location) and (matches := expand_wildcards(target)):
        return _newest_first(matches, failed)
    if not os.path.isdir(location):  # noqa: PTH112 (never raises)
        return [location]
    errors: list[UnreadableError] = []
    found = _newest_first([location], errors.append)
    if not found:
        raise errors[0] if errors else TipwatchError(f"{location}: no sessions in this folder")
    for error in errors:
        failed(error)
    return found


def resolve_target(target: str | None, environment: Environment) -> Path:
    """Return the newest session that a target matches.

    With no target, return the session that is running this command, or else the current project's newest.
    """
    errors: list[UnreadableError] = []
    found = resolve_targets(target, environment, errors.append)
    if target:
        return next((path for path in found if not folders.is_subagent(path)), found[0])
    if calling := calling_session(environment):
        return calling
    folder = folders.current_folder()
    if newest := folders.newest_of_project(map(str, found), folder):
        return Path(newest)
    if errors:
        raise errors[0]
    if folder:
        cause = f"no session of {folder} under {environment.session_folders[0]}"
    else:
        cause = "the current folder has been deleted"
    raise TipwatchError(f"{cause}; name a transcript or a session id")


def calling_session(environment: Environment) -> Path | None:
    """Return the transcript of the Claude Code session whose shell is running this command, or None."""
    if session_id := folders.calling_session_id():
        return next((path for path in resolve_targets(None, environment) if path.stem == session_id), None)
    return None


def target_for(path: Path, environment: Environment) -> str:
    """Return the TARGET argument for a session in a suggested command: its id, or else its quoted path."""
    if is_safe_name(path.stem) and path.suffix == folders.SUFFIX and environment.is_in_session_folders(path):
        return path.stem
    return quote(str(path))


def _newest_first(locations: list[Path], failed: folders.OnError) -> list[Path]:
    return [Path(path) for path in folders.newest_first(folders.sessions_under(locations, failed))]
