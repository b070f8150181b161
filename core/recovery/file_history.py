"""Lists the files that a session changed, and reconstructs their content at any line of the transcript."""

import os
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..client import folders
from ..errors import TipwatchError
from ..model.branches import other_branches
from ..model.edits import FileEdit, all_edits, by_file, edits_on
from ..model.moved_folder import moved_to
from ..model.session import Session
from ..model.shell_writes import Reach, ShellWrite, ShellWrites
from ..model.subagent import SessionFamily
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..transcript.entry import Kind
from ..transcript.tool_results import FileChange, backups_in, file_change
from .file_text import apply_replacements, as_recorded, encode_like, encode_written, normalized

_MAX_LINES_NAMED = 5


class ChangedFile(NamedTuple):
    path: str
    edits: int
    first_line: int
    last_line: int


class BranchFiles(NamedTuple):
    tip_line: int
    current: bool
    files: list[ChangedFile]


class FileContent(NamedTuple):
    content: bytes | None  # None if the file did not exist.
    uncertainties: list[str]


def project_folder(session: Session) -> str:
    """Return the folder that has the session's files now. If it was moved, that may be the current folder."""
    return str(moved_to(session, folders.current_folder()) or session.folder)


def files_by_branch(family: SessionFamily) -> list[BranchFiles]:
    """Return the files changed on the whole current branch, then those changed on each other branch since its fork."""
    line = family.session.index.line
    tip = family.session.tree.tip
    if tip == NONE:
        return []
    branches = [(tip, NONE), *((branch.tip, branch.fork) for branch in other_branches(family.session, tip))]
    listed = []
    for end, fork in branches:
        files = [
            ChangedFile(edits[0].use.target, len(edits), line[edits[0].row], line[edits[-1].done_row])
            for edits in by_file(edits_on(family, end, fork)).values()
        ]
        listed.append(BranchFiles(line[end], end == tip, sorted(files)))
    return listed


def match_path(workspace: Workspace, paths: Collection[str], name: str) -> str:
    """Return the one path that a name refers to, matching the normalized path or else its trailing components."""
    wanted = name.replace("\\", "/").removeprefix("./")
    matches = [path for path in paths if workspace.normalize(path) == workspace.normalize(name)]
    matches = matches or [path for path in paths if path.replace("\\", "/").endswith("/" + wanted)]
    if len(matches) > 1:
        raise TipwatchError(f"{name}: more than one file matches, such as {' and '.join(matches[:3])}")
    if not matches:
        raise TipwatchError(f"{name}: this session changed no file with that name")
    return matches[0]


class Backup(NamedTuple):
    """A byte-exact copy of a file that Claude Code made for /rewind."""

    time: float
    content: bytes
    mode: int


class Version(NamedTuple):
    """One edit, with the file's content on each side of it."""

    edit: FileEdit
    before: FileContent | None  # None if unknown.
    after: FileContent | None
    is_recorded: bool = False  # Whether Claude Code recorded `before`, as opposed to it being reconstructed.


class ProjectHistory:
    """Reads a session's edits, shell commands and backups once, for the histories of any number of files."""

    def __init__(self, family: SessionFamily) -> None:
        self.family = family
        self.session = family.session
        self.workspace = Workspace(self.session.folder)
        self.edits = {edits[0].use.target: edits for edits in by_file(all_edits(family)).values()}
        self.on_this_machine = Workspace(project_folder(self.session))

    def file_named(self, name: str) -> "FileHistory":
        return FileHistory(self, match_path(self.workspace, self.edits, name))

    def location_of(self, path: str) -> Path:
        """Return where a recorded path is now. That differs if the project's folder was moved."""
        return Path(self.on_this_machine.folder, self.workspace.relative(path))

    @cached_property
    def shell_writes(self) -> ShellWrites:
        return ShellWrites(self.family)

    @cached_property
    def backups(self) -> dict[str, dict[Path, float]]:
        """Map each normalized path to its backup files and their times."""
        session = self.session
        found: dict[str, dict[Path, float]] = defaultdict(dict)
        related = folders.related_folders(session.path, session.id)
        folder = next((path for path in related if path.parent.name == "file-history"), None)
        if folder is None or not os.path.isdir(folder):  # noqa: PTH112 (unlike Path.is_dir, this never raises)
            return found
        rows = (row for row, kind in enumerate(session.index.kind) if kind in (Kind.SNAPSHOT, Kind.BOOKKEEPING))
        for path, name, when in {backup for _, data in session.read(rows) for backup in backups_in(data)}:
            found[self.workspace.normalize(path)][folder / name] = when
        return found


class FileHistory:
    """Tracks one file's versions in the order they were written to disk, across all branches and subagents."""

    def __init__(self, project: ProjectHistory, path: str) -> None:
        self.project = project
        self.session = project.session
        self.path = path
        self.name = project.workspace.relative(path)
        self.location = project.location_of(path)
        self.edits = project.edits[path]

    def on_disk(self) -> bytes | None:
        with suppress(OSError):
            if self.project.on_this_machine.has_file(str(self.location)) and self.location.is_file():
                return self.location.read_bytes()
        return None

    @cached_property
    def versions(self) -> list[Version]:
        versions: list[Version] = []
        for edit in self.edits:
            versions.append(self._replay(edit, versions[-1] if versions else None))
        return versions

    def at(self, row: int) -> FileContent:
        """Return the file's content after all edits up to an index row, with any reasons that it may be wrong."""
        done = sum(self.is_done_by(edit, row) for edit in self.edits)
        last = self.versions[done - 1] if done else None
        following = self.versions[done] if done < len(self.versions) else None
        if last and last.after:
            return FileContent(last.after.content, self._uncertainties_after(last.edit, last.after, following, row))
        if following and following.before:
            commands = self.shell_uncertainties(row, following.edit.done_row)
            return FileContent(following.before.content, following.before.uncertainties + commands)
        raise TipwatchError(f"{self.path}: neither the transcript nor a backup contains its content at that line")

    def is_done_by(self, edit: FileEdit, row: int) -> bool:
        """Return whether an edit had finished by an index row.

        A subagent's edit happened after its `done_row`, which is the last row that the main session wrote before it.
        """
        return edit.done_row <= row if edit.author is self.session else edit.done_row < row

    def commands_between(self, after: int, upto: int) -> list[tuple[ShellWrite, Reach]]:
        """Return the shell commands in a range of index rows that may have changed this file, oldest first."""
        return [(write, reach) for write, reach in self._commands if write.row <= upto and write.last_row >= after]

    def shell_uncertainties(self, after: int, upto: int) -> list[str]:
        lines = list(dict.fromkeys(str(write.line) for write, _ in self.commands_between(after, upto)))
        return [f"a shell command may have changed it, on line {', '.join(lines[:_MAX_LINES_NAMED])}"] if lines else []

    def backup_between(self, after: float, upto: float) -> Backup | None:
        """Return the last backup that was made in a period of time."""
        backups = self.project.backups.get(self.project.workspace.normalize(self.path), {})
        for path, when in sorted(backups.items(), key=lambda pair: -pair[1]):
            if after < when <= upto:
                with suppress(OSError):
                    return Backup(when, path.read_bytes(), path.stat().st_mode & 0o777)
        return None

    @cached_property
    def _commands(self) -> list[tuple[ShellWrite, Reach]]:
        return self.project.shell_writes.affecting(self.path)

    def _uncertainties_after(
        self, edit: FileEdit, after: FileContent, following: Version | None, row: int
    ) -> list[str]:
        if following and following.is_recorded and following.before == FileContent(after.content, []):
            return []  # The next edit confirms this content.
        uncertainties = after.uncertainties + self.shell_uncertainties(edit.done_row, row)
        if following and following.before and following.before.content != after.content:
            line = self.session.index.line
            end = line[max(following.edit.row, edit.done_row)]
            uncertainties.append(f"something else changed it between lines {line[edit.done_row]} and {end}")
        if not following and self.project.on_this_machine.present and self.on_disk() != after.content:
            uncertainties.append(
                "the file on disk differs from this session's last version, so something else changed it"
            )
        return uncertainties

    def _replay(self, edit: FileEdit, previous: Version | None) -> Version:
        change = file_change(edit.use, edit.result)
        before = self._content_before(edit, change, previous)
        old = (before.content if before else None) or b""
        after = None
        if change.whole is not None:
            encode = encode_like if change.keeps_line_endings else encode_written
            after = FileContent(encode(change.whole, old), [])
        elif before and change.replacements and (content := apply_replacements(old, change.replacements)) is not None:
            # Claude Code writes back the text that it read, so a recorded text gives the exact result.
            after = FileContent(content, before.uncertainties if change.before is None else [])
        return Version(edit, before, after, is_recorded=change.before is not None)

    def _content_before(self, edit: FileEdit, change: FileChange, previous: Version | None) -> FileContent | None:
        """Return a file's content just before an edit. What Claude Code recorded is preferred to replayed edits."""
        if change.creates:
            return FileContent(None, [])
        backup = self.backup_between(previous.edit.time if previous else 0.0, edit.time)
        replayed = previous.after if previous else None
        if change.before is not None:
            known = (backup.content if backup else None, replayed.content if replayed else None)
            return self._bytes_of(change.before, [content for content in known if content is not None])
        if backup:
            since = self.project.family.row_at_time(backup.time) + 1
            return FileContent(backup.content, self.shell_uncertainties(since, edit.done_row))
        if previous and replayed:
            commands = self.shell_uncertainties(previous.edit.done_row, edit.done_row)
            return FileContent(replayed.content, replayed.uncertainties + commands)
        return None

    def _bytes_of(self, recorded: str, known: list[bytes]) -> FileContent:
        """Return the bytes behind a recorded text, which has lost its line endings and any bytes that are not UTF-8."""
        for content in known:
            if as_recorded(content) == normalized(recorded):
                return FileContent(content, [])
        reference = known[0] if known else self.on_disk() or b""
        lossy = ["it had bytes that are not UTF-8, and no backup holds them"] if "\ufffd" in recorded else []
        return FileContent(encode_like(recorded, reference), lossy)
