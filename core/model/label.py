"""Finds a session's project, branch, title and client version. Lists read only the file's start and end for these."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..reader.scan import read_entries
from ..reader.source import UnreadableError, open_transcript
from ..redact.text import excerpt
from ..transcript.content import Content
from ..transcript.entry import Entry, Flag, Kind
from ..words import one_line
from .workspace import Workspace

_BYTES_PER_END = 48 << 10
_MAX_TITLE_CANDIDATES = 12
_WORKTREE = re.compile(r"(?:[/\\]\.claude[/\\]|[/\\]?\.)worktrees[/\\]([^/\\]+).*")
_GIT_LINK = re.compile(r"gitdir: (.+?)(?:[/\\]?\.git|[/\\]\.bare)[/\\]worktrees[/\\]")
_SESSION_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
_HOUSEKEEPING_COMMAND = re.compile(
    r"/(clear|model|effort|login|resume|exit|config|mcp|plugin|status|usage|context|fast)\b"
)


class SessionLabel(NamedTuple):
    project: str
    title: str
    version: str = ""
    session_id: str = ""
    branch: str = ""  # The worktree's name, or else the git branch.
    folder: str = ""
    started: float = 0.0  # The times of the first and the last entry.
    ended: float = 0.0


def label_for(path: Path, folder: str = "", title: str = "") -> SessionLabel:
    project = re.split(r"[/\\]", _repository_of(folder).rstrip("/\\"))[-1]
    title = title or ("Untitled" if _SESSION_ID.fullmatch(path.stem) else "")
    project = project or path.absolute().parent.name.rpartition("-")[2]
    # Titles appear in documents, so mask secrets first: a truncated secret can no longer be recognised.
    return SessionLabel(one_line(project, 40), excerpt(title, 80) or one_line(path.stem, 40), folder=folder)


@lru_cache(maxsize=1024)
def _repository_of(folder: str) -> str:
    """Return the main folder of the repository if a folder is a git worktree, or else the folder itself."""
    if not _WORKTREE.search(folder) and Workspace(folder).present:
        with suppress(OSError):
            if (link := Path(folder, ".git")).is_file() and (
                found := _GIT_LINK.match(link.read_text("utf-8", "replace"))
            ):
                return found[1]
    return _WORKTREE.sub("", folder)


def title_from(prompts: Iterable[Content]) -> str:
    """Return a fallback title: the user's first prompt or command, skipping housekeeping commands such as /clear."""
    for content in islice(prompts, _MAX_TITLE_CANDIDATES):
        prompt = content.prompt
        if prompt.source == "person" and prompt.text and not _HOUSEKEEPING_COMMAND.match(prompt.text):
            return prompt.text.partition("\n")[0].lstrip("# ") if prompt.text.startswith("#") else prompt.text
    return ""


def branch_from(last: Content) -> str:
    worktree = _WORKTREE.search(last.folder)
    branch = "" if last.branch == "HEAD" else last.branch  # Claude Code records "HEAD" outside a repository too.
    return one_line(worktree[1] if worktree else branch, 60)


def read_label(path: Path) -> SessionLabel:
    try:
        with open_transcript(path) as file:
            size = file.seek(0, 2)
            head = read_entries(file, 0, _BYTES_PER_END)[0]
            tail = read_entries(file, max(_BYTES_PER_END, size - _BYTES_PER_END), size)[0]

            def read(entry: Entry) -> Content:
                file.seek(entry.offset)
                return Content(file.read(entry.size))

            return _label_of(path, head + tail, read)
    except (UnreadableError, OSError):  # The error is reported when the session is checked.
        return label_for(path)


def _label_of(path: Path, entries: list[Entry], read: Callable[[Entry], Content]) -> SessionLabel:
    titles = sorted((entry for entry in entries if entry.kind == Kind.TITLE), key=lambda e: e.flags & Flag.CUSTOM)
    title = read(titles[-1]).title if titles else ""
    title = title or title_from(read(entry) for entry in entries if entry.kind in Kind.TYPED)
    linked = [entry for entry in entries if entry.uuid]
    if not linked:
        return label_for(path, "", title)
    last = linked[-1]
    label = label_for(path, read(linked[0]).folder, title)
    label = label._replace(started=linked[0].time, ended=last.time)
    return label._replace(version=last.version, session_id=last.session, branch=branch_from(read(last)))
