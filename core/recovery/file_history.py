"""Lists the files that a session changed, and reconstructs their content at any line of the transcript."""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from ..client import folders
from ..errors import TipwatchError
from ..model.branches import other_branches
from ..model.edits import FileEdit, all_edits, by_file, edits_on
from ..model.index import between
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..shell.classify import Command
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call, Kind
from ..transcript.file_names import pure_path
from ..transcript.tool_results import FileChange, backups_in, file_change

_MAY_CHANGE_ANY_FILE = ShellEffect.WRITES_ANY_FILE | ShellEffect.UNKNOWN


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


class _Version(NamedTuple):
    edit: FileEdit
    before: FileContent | None  # None if unknown.
    after: FileContent | None
    is_recorded: bool = False  # Whether Claude Code recorded `before`, as opposed to it being reconstructed.


class FileHistory:
    """Tracks one file's versions in the order they were written to disk, across all branches and subagents."""

    def __init__(self, family: SessionFamily, name: str) -> None:
        self._family = family
        self.session = family.session
        self.workspace = Workspace(self.session.folder)
        paths = {edits[0].use.target: edits for edits in by_file(all_edits(family)).values()}
        self.path = match_path(self.workspace, paths, name)
        self._edits = paths[self.path]
        self._backups = self._find_backups()

    def on_disk(self) -> bytes | None:
        with suppress(OSError):
            if self.workspace.has_file(self.path) and Path(self.path).is_file():
                return Path(self.path).read_bytes()
        return None

    def at(self, row: int, *, against_the_disk: bool = True) -> FileContent:
        """Return the file's content after all edits up to an index row, with any reasons that it may be wrong."""
        last = following = None
        for edit in self._edits:
            version = self._replay(edit, last)
            if not self._is_done_by(edit, row):
                following = version
                break
            last = version
        if last and last.after:
            if (
                following
                and following.is_recorded
                and following.before
                and following.before.content == last.after.content
            ):
                return FileContent(last.after.content, [])  # The next edit confirms this content.
            uncertainties = last.after.uncertainties + self._uncertainties_after(last, following, row)
            if against_the_disk and not following and self.workspace.present and self.on_disk() != last.after.content:
                uncertainties.append(
                    "the file on disk differs from this session's last version, so something else changed it"
                )
            return FileContent(last.after.content, uncertainties)
        if following and following.before:
            return FileContent(
                following.before.content,
                following.before.uncertainties + self._shell_uncertainties(row, following.edit.done_row),
            )
        raise TipwatchError(f"{self.path}: neither the transcript nor a backup contains its content at that line")

    def was_edited_after(self, row: int) -> bool:
        return not self._is_done_by(self._edits[-1], row)

    def last_written(self) -> bytes | None:
        with suppress(TipwatchError):
            return self.at(len(self.session.index), against_the_disk=False).content
        return None

    def commands_naming_it_after(self, row: int) -> list[int]:
        """Return the line numbers of the shell commands after `row` that name this file and change it.

        A subagent's commands are attributed to the line that started the subagent.
        """

        def changes_file(author: Session, call: Call) -> bool:
            if not call.succeeded or not author.has_shell_effect(call, ShellEffect.CHANGES_FILES):
                return False
            return any(map(self._is_named_by, author.tool_use(call).command_line.commands))

        index = self.session.index
        return [index.line[found] for found in self._command_rows(row + 1, len(index), changes_file)]

    def _is_done_by(self, edit: FileEdit, row: int) -> bool:
        """Return whether an edit had finished by an index row.

        A subagent's edit happened after its `done_row`, which is the last row that the main session wrote before it.
        """
        return edit.done_row <= row if edit.author is self.session else edit.done_row < row

    def _uncertainties_after(self, last: _Version, following: _Version | None, row: int) -> list[str]:
        content = last.after.content if last.after else None
        uncertainties = self._shell_uncertainties(last.edit.done_row, row)
        if following and following.before and following.before.content != content:
            start = self._line(last.edit.done_row)
            end = self._line(max(following.edit.row, last.edit.done_row))
            uncertainties.append(f"something else changed it between lines {start} and {end}")
        return uncertainties

    def _replay(self, edit: FileEdit, previous: _Version | None) -> _Version:
        change = file_change(edit.use, edit.result)
        before = self._content_before(edit, change, previous)
        after = None
        if change.whole is not None:
            after = FileContent(change.whole.encode(), [])
        elif before and change.replacements:
            content = _apply_replacements(before.content or b"", change)
            if content is not None:
                after = FileContent(content, before.uncertainties)
        return _Version(edit, before, after, is_recorded=change.before is not None)

    def _content_before(self, edit: FileEdit, change: FileChange, previous: _Version | None) -> FileContent | None:
        """Return a file's content just before an edit. What Claude Code recorded is preferred to replayed edits."""
        if change.creates:
            return FileContent(None, [])
        backup = self._backup_between(previous.edit.time if previous else 0.0, edit.time)
        replayed = previous.after if previous else None
        if change.before is not None:
            # Claude Code records text with LF line endings, whichever endings the file has.
            reference = backup or (replayed.content if replayed else None) or self.on_disk() or b""
            recorded = change.before.encode()
            if _with_lf(reference) == recorded:
                return FileContent(reference, [])
            return FileContent(_with_line_endings(recorded, reference), [])
        if backup is not None:
            return FileContent(backup, [])
        if previous and replayed:
            return FileContent(
                replayed.content,
                replayed.uncertainties + self._shell_uncertainties(previous.edit.done_row, edit.done_row),
            )
        return None

    def _shell_uncertainties(self, after: int, upto: int) -> list[str]:
        rows = self._command_rows(after, upto, self._may_change)
        return [f"a shell command may have changed it, on line {', '.join(map(self._line, rows[:5]))}"] if rows else []

    def _command_rows(self, after: int, upto: int, predicate: Callable[[Session, Call], bool]) -> list[int]:
        """Return the index rows in a range whose tool calls satisfy a predicate.

        A subagent's calls are attributed to the row that started it, and count if any part of its run overlaps the
        range.
        """
        rows = [call.row for call in between(self.session.index.calls, after, upto) if predicate(self.session, call)]
        for row, subagent in self._family.by_row():
            author = subagent.session
            last_row = self._family.row_at_time(author.time_near(len(author.index) - 1))
            if row <= upto and last_row >= after and any(predicate(author, call) for call in author.index.calls):
                rows.append(row)
        return sorted(rows)

    def _may_change(self, author: Session, call: Call) -> bool:
        if call.effect != Effect.SHELL:
            return False
        use = author.tool_use(call)
        line = use.command_line
        if line.effects & _MAY_CHANGE_ANY_FILE:
            return True
        if line.effects & ShellEffect.UNLISTED and pure_path(self.path).name in use.target:
            return True  # A script may write the file, even from a here-document.
        writers = line.having(ShellEffect.CHANGES_FILES)
        return any(self._is_named_by(command) or not command.syntax.is_literal for command in writers)

    def _is_named_by(self, command: Command) -> bool:
        """Return whether a command changes a path that matches this file or a parent folder, by name or by glob."""
        parts = re.split(r"[/\\]", self.workspace.relative(self.path))
        named = {path.rstrip("/").rpartition("/")[2] for path in command.changed_paths}
        contains_file = any(pure_path(self.path).is_relative_to(path) for path in command.changed_paths if path)
        return contains_file or "." in named or any(fnmatchcase(part, name) for part in parts for name in named)

    def _line(self, row: int) -> str:
        return str(self.session.index.line[row])

    def _find_backups(self) -> dict[Path, float]:
        session = self.session
        related = folders.related_folders(session.path, session.id)
        folder = next((path for path in related if path.parent.name == "file-history"), None)
        if folder is None or not os.path.isdir(folder):  # noqa: PTH112 (unlike Path.is_dir, this never raises)
            return {}
        rows = (row for row, kind in enumerate(session.index.kind) if kind in (Kind.SNAPSHOT, Kind.BOOKKEEPING))
        normalized_path = self.workspace.normalize(self.path)
        return {
            folder / name: when
            for _, data in session.read(rows)
            for path, name, when in backups_in(data)
            if self.workspace.normalize(path) == normalized_path
        }

    def _backup_between(self, after: float, upto: float) -> bytes | None:
        for path, when in sorted(self._backups.items(), key=lambda pair: -pair[1]):
            if after < when <= upto:
                with suppress(OSError):
                    return path.read_bytes()
        return None


def _with_lf(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _with_line_endings(content: bytes, reference: bytes) -> bytes:
    is_mostly_crlf = reference.count(b"\r\n") * 2 > reference.count(b"\n")
    return _with_lf(content).replace(b"\n", b"\r\n") if is_mostly_crlf else content


def _apply_replacements(before: bytes, change: FileChange) -> bytes | None:
    """Apply an edit's replacements. Return None if the text to replace is missing, which means `before` is wrong."""
    content = _with_lf(before)
    for replacement in change.replacements:
        old, new = _with_lf(replacement.old.encode()), _with_lf(replacement.new.encode())
        if old not in content:
            return None
        if not new and not old.endswith(b"\n") and old + b"\n" in content:
            old += b"\n"  # Claude Code also deletes the trailing newline.
        max_count = -1 if replacement.everywhere else 1
        content = content.replace(old, new, max_count) if old else new
    return _with_line_endings(content, before)
