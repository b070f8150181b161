"""Finds the transcripts in Claude Code's folders, and resolves a path or session id to one of them."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import TipwatchError, describe_error
from ..reader.checkpoint import FileStamp
from ..reader.source import UnreadableError
from ..system.files import expand_home
from ..words import is_safe_name

SUFFIX = ".jsonl"
_PROJECT_NAME_LIMIT = 200
_MAX_DEPTH = 6
_SUBAGENT_PREFIX = "agent-"

OnError = Callable[[UnreadableError], object]


def config_root() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def sibling_transcript(transcript: Path, session_id: str, project: str = "") -> Path:
    """Return the transcript path of another session, in the same project unless the folder of another is named."""
    folder = transcript.absolute().parent.parent / project if project else transcript.parent
    return folder / f"{session_id}{SUFFIX}"


def find_beside(transcript: Path, session_id: str) -> Path | None:
    """Return the transcript of another session, looking in the same project first. Return None if there is none."""
    if not is_safe_name(session_id):
        return None
    sibling = sibling_transcript(transcript, session_id)
    if os.path.isfile(sibling):  # noqa: PTH113 (never raises)
        return sibling
    projects = transcript.absolute().parent.parent
    return next(projects.glob(f"*/{sibling.name}"), None) if projects.name == "projects" else None


def projects_in(root: Path) -> Path:
    return root / "projects"


def is_subagent(path: Path) -> bool:
    return path.name.startswith(_SUBAGENT_PREFIX)


def is_client_note(path: str) -> bool:
    """Return whether a file is a plan or a memory that Claude Code keeps for itself, outside the project's work."""
    return re.search(r"[/\\]\.claude[\w-]*[/\\](?:plans|projects[/\\][^/\\]+[/\\]memory)[/\\]", path) is not None


def subagents_of(session: Path, on_error: OnError) -> dict[str, FileStamp]:
    """Return the transcripts of a session's subagents. Other files there, such as a workflow's journal, are skipped."""
    found = dict(_walk(str(session.with_suffix("") / "subagents"), _MAX_DEPTH, on_error))
    return {path: found[path] for path in sorted(found) if path.rpartition(os.sep)[2].startswith(_SUBAGENT_PREFIX)}


def session_of(path: Path) -> Path:
    """Return the parent session's transcript for a subagent's file, and the path itself for any other file."""
    owner = next((folder.parent for folder in path.parents if folder.name == "subagents"), None)
    return owner.with_name(owner.name + SUFFIX) if owner and owner.name else path


def related_folders(session: Path, session_id: str) -> list[Path]:
    """Return the folders that a session's transcript refers to. Each one is named after the session."""
    projects = session.absolute().parent.parent
    root = projects.parent if projects.name == "projects" else config_root()
    session_folder = session.with_suffix("") if session.suffix else session.with_name(session.name + ".d")
    if not is_safe_name(session_id):
        return [session_folder]
    return [session_folder, root / "file-history" / session_id, root / "tasks" / session_id]


def current_folder() -> Path | None:
    """Return the working directory, or None if it has been deleted, as can happen to a worktree."""
    try:
        return Path.cwd()
    except OSError:
        return None


def calling_session_id() -> str:
    """Return the id of the Claude Code session whose shell is running this command, or "" if there is none."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def sessions_under(locations: Iterable[Path], on_error: OnError) -> dict[str, FileStamp]:
    """Return the transcripts in the given folders, plus any files that are given directly.

    The paths are strings for speed, because there may be thousands.
    """
    found: dict[str, FileStamp] = {}
    for location in locations:
        if os.path.isfile(location):  # noqa: PTH113 (never raises)
            with suppress(OSError):  # The file was just deleted.
                found[str(location)] = FileStamp.of(location.stat())
        else:
            found.update(_walk(str(location), _MAX_DEPTH, on_error))
    return found


def names_in_several_projects(projects: Path) -> dict[str, list[Path]]:
    """Map each transcript name that occurs in several projects to those projects. For speed, only names are read."""
    found = defaultdict(list)
    for project in projects.glob("*/"):
        with suppress(OSError):  # The scan for sessions reports this error.
            for name in os.listdir(project):  # noqa: PTH208
                found[name].append(project)
    return {name: owners for name, owners in found.items() if len(owners) > 1 and name.endswith(SUFFIX)}


def ignore(error: TipwatchError) -> None:
    """Discard a read error. Lookups use this, because other code reports unreadable files."""


def newest_first(sessions: dict[str, FileStamp]) -> list[str]:
    return sorted(sessions, key=lambda path: (-sessions[path].modified_ns, path))


def newest_of_project(paths: Iterable[str], folder: Path | None) -> str | None:
    """Return the first of `paths` that belongs to the project for `folder`, or else for its nearest ancestor."""
    first: dict[str, str] = {}
    for path in paths:
        *_, project, name = ("", *path.rsplit(os.sep, 2))
        if not name.startswith(_SUBAGENT_PREFIX):
            first.setdefault(os.path.normcase(project[:_PROJECT_NAME_LIMIT]), path)
    names = [os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")]
    if folder:
        names += map(project_name, (folder, *folder.parents))
    for name in map(os.path.normcase, names):
        if name and name in first:
            return first[name]
    return None


def project_name(folder: Path) -> str:
    """Return Claude Code's folder name for a project, without the hash that it appends to a long name."""
    normal = unicodedata.normalize("NFC", str(folder))
    return re.sub("[^A-Za-z0-9]", lambda char: "--" if char[0] > "\uffff" else "-", normal)[:_PROJECT_NAME_LIMIT]


def locate(target: str, session_folders: list[Path]) -> Path:
    """Resolve a path, a session id or an id prefix to a file or folder."""
    if not target:
        raise TipwatchError("the target is empty: give a path or a session id")
    path = expand_home(target)
    if os.path.lexists(path) or not is_safe_name(target):
        return path
    matches = [Path(found) for found in sessions_under(session_folders, ignore) if Path(found).name.startswith(target)]
    matches = [match for match in matches if match.stem == target] or matches
    if not matches:
        raise TipwatchError(f"{target}: no such file, and no session with that id under {session_folders[0]}")
    if len(matches) > 1:
        listed = ", ".join(f"{match.parent.name}/{match.stem}" for match in sorted(matches)[:3])
        raise TipwatchError(f"{target}: {len(matches)} sessions match, such as {listed}")
    return matches[0]


def _walk(folder: str, depth: int, on_error: OnError) -> Iterator[tuple[str, FileStamp]]:
    try:
        with os.scandir(folder) as listing:
            children = list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        on_error(UnreadableError(folder, describe_error(error)))
        return
    names = {child.name for child in children}
    for child in children:
        # A folder named after a session contains only its subagents and tool output.
        may_contain_sessions = depth > 0 and child.name + SUFFIX not in names
        try:
            if _is_transcript_name(child.name, names) and child.is_file():
                # On Windows, `DirEntry.stat` reports no inode.
                yield child.path, FileStamp.of(os.stat(child))  # noqa: PTH116
            elif may_contain_sessions and child.is_dir(follow_symlinks=depth == _MAX_DEPTH):
                yield from _walk(child.path, depth - 1, on_error)
        except FileNotFoundError:
            continue
        except OSError as error:
            on_error(UnreadableError(child.path, describe_error(error)))


def _is_transcript_name(name: str, siblings: set[str]) -> bool:
    is_prompt_history = name == "history.jsonl" and "projects" in siblings
    return name.endswith(SUFFIX) and not is_orphaned(name) and not is_prompt_history


def is_orphaned(name: str) -> bool:
    """Return whether a file is a transcript copy that Claude Code has marked as orphaned and no longer uses."""
    return ".orphaned-" in name
