"""Resolves a command's TARGET argument to transcript paths."""

import os
from itertools import islice
from pathlib import Path

from ..client import folders
from ..errors import TipwatchError
from ..model.label import read_label
from ..model.moved_folder import is_folder_gone, moved_to
from ..reader.source import UnreadableError
from ..system.files import expand_wildcards
from ..system.shell import quote
from ..words import is_safe_name
from .environment import Environment
from .follower import read_sessions

_MAX_MOVED_CANDIDATES = 10  # How many projects whose folder is gone are compared with the current folder.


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

    With no target, return the session that is running this command, or else the current transcript of the project's
    newest conversation.
    """
    errors: list[UnreadableError] = []
    found = resolve_targets(target, environment, errors.append)
    if target:
        return next((path for path in found if not folders.is_subagent(path)), found[0])
    if calling := calling_session(environment):
        return calling
    folder = folders.current_folder()
    if newest := newest_in_project(found, folder):
        return environment.lineage.current(newest)
    if errors:
        raise errors[0]
    if folder:
        cause = f"no session of {folder} under {environment.session_folders[0]}"
    else:
        cause = "the current folder has been deleted"
    raise TipwatchError(f"{cause}; run this in your project, or name a transcript or a session id")


def newest_in_project(paths: list[Path], folder: Path | None) -> Path | None:
    """Return the first of `paths` that belongs to a folder's project, even if the folder was moved or renamed.

    A session from before a move takes priority over one that was started in the home folder.
    """
    found = folders.newest_of_project(map(str, paths), folder)
    if found and (folder == Path.home() or Path(found).parent.name != folders.project_name(Path.home())):
        return Path(found)
    newest_by_project = {path.parent: path for path in reversed(paths) if not folders.is_subagent(path)}
    newest = (path for path in paths if newest_by_project.get(path.parent) == path)
    orphaned = (path for path in newest if is_folder_gone(path, read_label(path).folder))
    sessions = read_sessions(islice(orphaned, _MAX_MOVED_CANDIDATES), folders.ignore)
    moved = next((session.path for session in sessions if moved_to(session, folder)), None)
    return moved or (Path(found) if found else None)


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
