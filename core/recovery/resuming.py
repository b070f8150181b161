"""Builds the command that resumes a session, in the right folder and with a context window that is large enough."""

from pathlib import Path

from .. import words
from ..client import folders
from ..context.window import STANDARD
from ..model.model_names import is_long_by_default
from ..model.moved_folder import is_folder_gone, moved_to
from ..model.session import Session
from ..redact.vocabulary import is_public
from ..system.shell import command_in_folder
from ..transcript.file_names import pure_path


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
    return is_folder_gone(session.path, working_folder(session))


def notes_on_folder(session: Session) -> list[str]:
    if not _folder_is_gone(session):
        return []
    gone = f"The session's folder, {working_folder(session)}, was moved, renamed or deleted."
    if moved := moved_to(session, folders.current_folder()):
        return [f"{gone} Its files are now in {moved}."]
    return [f"{gone} Run the command in the project's current folder."]


def resume_command(session: Session, tip: int, path: Path, session_id: str) -> str:
    folder = working_folder(session)
    command = ["claude", "--resume", session_id]
    if _folder_is_gone(session):  # From another folder, older clients find a session only by its path.
        folder = str(moved_to(session, folders.current_folder()) or "")
        command[-1] = str(path.absolute())
    if model := long_context_model(session, tip):
        command += ["--model", model]
    return words.sanitize(command_in_folder(folder, command)).replace("\n", "\ufffd")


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
