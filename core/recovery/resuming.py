"""Builds the command that resumes a session, in the right folder and with a context window that is large enough."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .. import words
from ..check.environment import Environment
from ..client import folders
from ..context.window import STANDARD
from ..errors import TipwatchError
from ..model.model_names import is_long_by_default
from ..model.moved_folder import is_folder_gone, moved_to
from ..model.session import Session
from ..model.workspace import Workspace
from ..redact.vocabulary import UUID, is_public
from ..system.shell import command_in_folder
from ..transcript.file_names import pure_path


class ClientCommand(NamedTuple):
    folder: str
    session: str  # The session's id, or its path.
    path: Path
    model: str = ""
    passed: tuple[str, ...] = ()  # The user's own arguments.

    @property
    def arguments(self) -> list[str]:
        has_own_model = any(word.partition("=")[0] == "--model" for word in self.passed)
        return [
            "--resume",
            self.session,
            *(["--model", self.model] * (bool(self.model) and not has_own_model)),
            *self.passed,
        ]

    @property
    def text(self) -> str:
        return words.sanitize(command_in_folder(self.folder, ["claude", *self.arguments])).replace("\n", "\ufffd")

    @property
    def folder_problem(self) -> str:
        if Workspace(self.folder).present:
            return ""
        gone = f"The session's folder, {self.folder or '(not recorded)'}, is not on this machine."
        return f"{gone} If it was renamed, run `tipwatch resume {self.path.stem[:8]} --here` in the new one."

    def started_in(self, folder: Path | str) -> "ClientCommand":
        """Return the command for another folder. From another project's, older clients do not find a session by id."""
        if str(folder) == self.folder:
            return self
        is_own_project = folders.project_name(Path(folder)) == self.path.absolute().parent.name
        return self._replace(folder=str(folder), session=self.session if is_own_project else str(self.path.absolute()))

    @property
    def is_by_path(self) -> bool:
        return self.session != self.path.stem

    def with_arguments(self, passed: Sequence[str]) -> "ClientCommand":
        return self._replace(passed=tuple(passed))

    def program(self) -> str:
        """Return the path of Claude Code. Raise TipwatchError if it, or the folder to start it in, is missing."""
        if problem := self.folder_problem:
            raise TipwatchError(problem)
        if program := shutil.which("claude"):
            return str(Path(program).absolute())
        raise TipwatchError("claude: no such program on the PATH; install Claude Code, or add its folder to the PATH")


def working_folder(session: Session) -> str:
    """Return the folder to resume a session from.

    After /cd or entering a worktree, the transcript is stored under a different project than the one it started in.
    """
    latest = session.content(session.tree.tip).folder
    candidates = [session.folder, latest, *map(str, pure_path(latest).parents)]
    project = session.path.absolute().parent.name.lower()  # The case of a Windows drive letter varies.
    return next(
        (folder for folder in candidates if folders.project_name(Path(folder)).lower() == project), session.folder
    )


def _folder_is_gone(session: Session) -> bool:
    """Return whether the folder was here and has gone. If its parent is missing too, it may be in a container."""
    folder = working_folder(session)
    if not is_folder_gone(session.path, folder):
        return False
    return Workspace(str(pure_path(folder).parent)).present or moved_to(session, folders.current_folder()) is not None


def notes_on_folder(session: Session) -> list[str]:
    if not _folder_is_gone(session):
        return []
    gone = f"The session's folder, {working_folder(session)}, was moved, renamed or deleted."
    if moved := moved_to(session, folders.current_folder()):
        return [f"{gone} Its files are now in {moved}."]
    return [f"{gone} Run the command in the project's current folder."]


def client_command(session: Session, tip: int, path: Path, environment: Environment) -> ClientCommand:
    """Return the command that resumes the transcript at `path`, which is the session's own or a copy of it."""
    folder = working_folder(session)
    is_found_by_id = UUID.fullmatch(path.stem) and environment.is_in_config_folder(path)
    command = ClientCommand(
        folder, path.stem if is_found_by_id else str(path.absolute()), path, long_context_model(session, tip)
    )
    if not Workspace(folder).present and (moved := moved_to(session, folders.current_folder())):
        return command.started_in(moved)
    return command


def resume_command(session: Session, tip: int, path: Path, session_id: str) -> str:
    """Return a command for the user to run. If the session's folder is gone, it starts wherever they run it."""
    command = ClientCommand(working_folder(session), session_id, path, long_context_model(session, tip))
    return (
        command.started_in(moved_to(session, folders.current_folder()) or "") if _folder_is_gone(session) else command
    ).text


def switch_command(session: Session, session_id: str) -> str:
    """Return the command that loads a session in a running client, or "" for an editor, which has no such command."""
    return "" if _is_in_editor(session) or not words.is_safe_name(session_id) else f"/resume {session_id}"


def notes_for_editor(session: Session, tip: int, title: str) -> list[str]:
    if not _is_in_editor(session):
        return []
    notes = [f'In VS Code, pick "{title}" from the past conversations.']
    if model := long_context_model(session, tip):
        notes.append(f"Before you send a prompt there, select the 1M model ({model}), or the context is compacted.")
    return notes


def _is_in_editor(session: Session) -> bool:
    return session.content(session.tree.tip).from_editor


def long_context_model(session: Session, tip: int) -> str:
    """Return the model to ask for if the branch does not fit in the standard context window, or else ""."""
    last = session.request_at(tip)
    if last and last.tokens > STANDARD and not is_long_by_default(last.model) and is_public(last.model):
        return f"{last.model}[1m]"
    return ""
