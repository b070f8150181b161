"""Decides whether a folder is a session's project folder after it was moved or renamed."""

import os
from pathlib import Path

from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.tool_results import commits_in
from .session import Session
from .workspace import Workspace

_MAX_COMMITS = 3
_MAX_FILES = 30
_MIN_FILES = 3  # Unrelated projects often share one or two file names, such as README.md.
_MIN_SHARE_FOUND = 0.8


def is_folder_gone(transcript: Path, folder: str) -> bool:
    """Return whether a session that is stored in a Claude Code config folder has lost its project folder."""
    return transcript.absolute().parent.parent.name == "projects" and bool(folder) and not Workspace(folder).present


def moved_to(session: Session, folder: Path | None) -> Path | None:
    """Return `folder` or an ancestor if the session's own folder is gone and the evidence shows that it is now there.

    The evidence is that the files which the session used are there, or else a commit that it made.
    """
    if folder is None or not session.folder or Workspace(session.folder).present:
        return None
    names = _recent_files(session)
    for candidate in (folder, *folder.parents) if len(names) >= _MIN_FILES else ():
        if sum(os.path.lexists(candidate / name) for name in names) >= _MIN_SHARE_FOUND * len(names):
            return candidate
    workspace = Workspace(str(folder))
    return folder if any(map(workspace.has_commit, _recent_commits(session))) else None


def _recent_files(session: Session) -> list[str]:
    """Return the relative paths of the last files in the project that the session read or changed."""
    workspace = Workspace(session.folder)
    effects = (Effect.READ, *Effect.FILE_CHANGES)
    calls = {call.target: call for call in session.index.calls if call.effect in effects and call.succeeded}
    paths = (session.tool_use(call).target for call in list(calls.values())[-_MAX_FILES:])
    return [name for path in paths if (name := workspace.relative(path)) != path]


def _recent_commits(session: Session) -> list[str]:
    calls = [call for call in session.index.calls if call.succeeded and call.possible_effects & ShellEffect.COMMIT]
    return [commit for call in calls[-_MAX_COMMITS:] for _, commit, _ in commits_in(session.content(call.result))]
