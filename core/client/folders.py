"""Where the client keeps its sessions, and which of them a target names."""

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
_DEEPEST = 6
_SUBAGENT_PREFIX = "agent-"

OnError = Callable[[UnreadableError], object]


def config_root() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def sibling_transcript(transcript: Path, session_id: str) -> Path:
    """Where another session of the same project lies."""
    return transcript.parent / f"{session_id}{SUFFIX}"


def projects_in(root: Path) -> Path:
    return root / "projects"


def is_subagent(path: Path) -> bool:
    return path.name.startswith(_SUBAGENT_PREFIX)


def subagents_of(session: Path, failed: OnError) -> dict[str, FileStamp]:
    """The transcripts of a session's subagents. Other files lie among them, such as a workflow's journal."""
    found = dict(_walk(str(session.with_suffix("") / "subagents"), _DEEPEST, failed))
    return {path: found[path] for path in sorted(found) if path.rpartition(os.sep)[2].startswith(_SUBAGENT_PREFIX)}


def session_of(path: Path) -> Path:
    """The transcript of the session that a file belongs to: for a subagent's, its parent's."""
    owner = next((folder.parent for folder in path.parents if folder.name == "subagents"), None)
    return owner.with_name(owner.name + SUFFIX) if owner and owner.name else path


def related_folders(session: Path, session_id: str) -> list[Path]:
    """The folders that a session's entries refer to, each named after the session."""
    projects = session.absolute().parent.parent
    root = projects.parent if projects.name == "projects" else config_root()
    own = session.with_suffix("") if session.suffix else session.with_name(session.name + ".d")
    if not is_safe_name(session_id):
        return [own]
    return [own, root / "file-history" / session_id, root / "tasks" / session_id]


def current_folder() -> Path | None:
    """None if it has been deleted, as a worktree may be."""
    try:
        return Path.cwd()
    except OSError:
        return None


def calling_session_id() -> str:
    """The id of the session whose shell runs this command, or ""."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def sessions_under(locations: Iterable[Path], failed: OnError) -> dict[str, FileStamp]:
    """Each session in these folders, and each of these files. Paths are strings, as there may be thousands."""
    found: dict[str, FileStamp] = {}
    for location in locations:
        if os.path.isfile(location):  # noqa: PTH113 (never raises)
            with suppress(OSError):  # gone just now
                found[str(location)] = FileStamp.of(location.stat())
        else:
            found.update(_walk(str(location), _DEEPEST, failed))
    return found


def names_in_several_projects(projects: Path) -> dict[str, list[Path]]:
    """It lists names only, which is quick."""
    found = defaultdict(list)
    for project in projects.glob("*/"):
        with suppress(OSError):  # the scan for sessions reports that
            for name in os.listdir(project):  # noqa: PTH208
                found[name].append(project)
    return {name: owners for name, owners in found.items() if len(owners) > 1 and name.endswith(SUFFIX)}


def ignore(error: UnreadableError) -> None:
    """For a caller that only looks something up, where another reports what cannot be read."""


def newest_first(sessions: dict[str, FileStamp]) -> list[str]:
    return sorted(sessions, key=lambda path: (-sessions[path].modified_ns, path))


def newest_of_project(paths: Iterable[str], folder: Path | None) -> str | None:
    """The first of `paths` in the project that holds `folder`, or else in the nearest project above it."""
    first: dict[str, str] = {}
    for path in paths:
        *_, project, name = ("", *path.rsplit(os.sep, 2))
        if not name.startswith(_SUBAGENT_PREFIX):
            first.setdefault(os.path.normcase(project[:_PROJECT_NAME_LIMIT]), path)
    names = [os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME", "")]
    if folder:
        names += map(project_name, (folder, *folder.parents))
    return next((first[name] for name in map(os.path.normcase, names) if name and name in first), None)


def project_name(folder: Path) -> str:
    """The client's name for a project's folder, without the hash that it adds to a long one."""
    normal = unicodedata.normalize("NFC", str(folder))
    return re.sub("[^A-Za-z0-9]", lambda char: "--" if char[0] > "\uffff" else "-", normal)[:_PROJECT_NAME_LIMIT]


def locate(target: str, session_folders: list[Path]) -> Path:
    """The file or folder that a path, a session id or the start of an id names."""
    if not target:
        raise TipwatchError("an empty target names no session")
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


def _walk(folder: str, depth: int, failed: OnError) -> Iterator[tuple[str, FileStamp]]:
    try:
        with os.scandir(folder) as listing:
            children = list(listing)
    except (FileNotFoundError, NotADirectoryError):
        return
    except OSError as error:
        failed(UnreadableError(folder, describe_error(error)))
        return
    names = {child.name for child in children}
    for child in children:
        # A folder named after a session holds its subagents and tool output.
        may_hold_sessions = depth > 0 and child.name + SUFFIX not in names
        try:
            if _is_transcript_name(child.name, names) and child.is_file():
                yield child.path, FileStamp.of(os.stat(child))  # noqa: PTH116 (on Windows, an entry's own has no inode)
            elif may_hold_sessions and child.is_dir(follow_symlinks=depth == _DEEPEST):
                yield from _walk(child.path, depth - 1, failed)
        except FileNotFoundError:
            continue
        except OSError as error:
            failed(UnreadableError(child.path, describe_error(error)))


def _is_transcript_name(name: str, siblings: set[str]) -> bool:
    is_prompt_history = name == "history.jsonl" and "projects" in siblings
    return name.endswith(SUFFIX) and not is_orphaned(name) and not is_prompt_history


def is_orphaned(name: str) -> bool:
    """Whether a file is a copy that the client has put out of use."""
    return ".orphaned-" in name
