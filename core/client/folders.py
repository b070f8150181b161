"""Where the client keeps its sessions, and which of them a target names."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ..errors import TipwatchError
from ..reader.checkpoint import Stamp

SUFFIX = ".jsonl"
_PROJECT_NAME_LIMIT = 200
_DEEPEST = 6


def config_root() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude").expanduser()


def projects_in(root: Path) -> Path:
    return root / "projects"


def is_subagent(path: Path) -> bool:
    return path.name.startswith("agent-")


def subagents_of(session: Path) -> list[Path]:
    folder = session.with_suffix("") / "subagents"
    return sorted(Path(path) for path, _ in _walk(str(folder), _DEEPEST))


def session_of(path: Path) -> Path:
    """The transcript of the session that a file belongs to: for a subagent's, its parent's."""
    owner = next((folder.parent for folder in path.parents if folder.name == "subagents"), None)
    return owner.with_name(owner.name + SUFFIX) if owner and owner.name else path


def companions_of(session: Path, session_id: str) -> list[Path]:
    """The folders that a session's entries refer to, each named after the session."""
    projects = session.absolute().parent.parent
    root = projects.parent if projects.name == "projects" else config_root()
    named = (
        [root / "file-history" / session_id, root / "tasks" / session_id] if re.fullmatch(r"[\w-]+", session_id) else []
    )
    return [session.with_suffix("") if session.suffix else session.with_name(session.name + ".d"), *named]


def sessions_under(places: Iterable[Path]) -> dict[str, Stamp]:
    """Each session in these folders, and each of these files. Paths are strings, as there may be thousands."""
    found: dict[str, Stamp] = {}
    for place in places:
        with suppress(OSError):
            found.update(_walk(str(place), _DEEPEST) if place.is_dir() else [(str(place), Stamp.of(place.stat()))])
    return found


def newest_first(sessions: dict[str, Stamp]) -> list[str]:
    return sorted(sessions, key=lambda path: (-sessions[path].modified_ns, path))


def newest_of_project(paths: Iterable[str], folder: Path) -> str | None:
    """The first of `paths` in the project that holds `folder`, or else in the nearest project above it."""
    first: dict[str, str] = {}
    for path in paths:
        *_, project, name = ("", *path.rsplit(os.sep, 2))
        if not name.startswith("agent-"):
            first.setdefault(project[:_PROJECT_NAME_LIMIT], path)
    names = [os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME"), *map(project_name, (folder, *folder.parents))]
    return next((first[name] for name in names if name and name in first), None)


def project_name(folder: Path) -> str:
    """The client's name for a project's folder, without the hash that it adds to a long one."""
    normal = unicodedata.normalize("NFC", str(folder))
    return re.sub("[^A-Za-z0-9]", lambda char: "--" if char[0] > "\uffff" else "-", normal)[:_PROJECT_NAME_LIMIT]


def locate(target: str, homes: list[Path]) -> Path:
    """The file or folder that a path, a session id or the start of an id names."""
    if not target:
        raise TipwatchError("an empty target names no session")
    path = Path(target).expanduser() if target.startswith("~/") else Path(target)
    if os.path.lexists(path) or not re.fullmatch(r"[\w-]+", target):
        return path
    matches = [Path(found) for found in sessions_under(homes) if Path(found).name.startswith(target)]
    matches = [match for match in matches if match.stem == target] or matches
    if not matches:
        raise TipwatchError(f"{target}: no such file, and no session with that id under {homes[0]}")
    if len(matches) > 1:
        listed = ", ".join(f"{match.parent.name}/{match.stem}" for match in sorted(matches)[:3])
        raise TipwatchError(f"{target}: {len(matches)} sessions match, such as {listed}")
    return matches[0]


def _walk(folder: str, depth: int) -> Iterator[tuple[str, Stamp]]:
    try:
        with os.scandir(folder) as listing:
            children = list(listing)
    except OSError:
        return
    names = {child.name for child in children}
    for child in children:
        with suppress(OSError):
            if child.name.endswith(SUFFIX) and child.is_file():
                if ".orphaned-" not in child.name and not (child.name == "history.jsonl" and "projects" in names):
                    yield child.path, Stamp.of(child.stat())
            # A folder named after a session holds its subagents and tool output.
            elif depth and child.name + SUFFIX not in names and child.is_dir(follow_symlinks=depth == _DEEPEST):
                yield from _walk(child.path, depth - 1)
