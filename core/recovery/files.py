"""The files that a session changed, and what each held at any line."""

import difflib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..client import folders
from ..errors import TipwatchError
from ..model.branches import other_branches
from ..model.edits import Edit, all_edits, edits_on
from ..model.index import between
from ..model.session import Session
from ..model.subagent import Family
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..transcript.entry import Call, Effect, Kind
from ..transcript.tool_results import FileChange, backups_in, file_change


class Changed(NamedTuple):
    path: str
    edits: int
    first_line: int
    last_line: int


class BranchFiles(NamedTuple):
    tip_line: int
    current: bool
    files: list[Changed]


class Rebuilt(NamedTuple):
    content: bytes | None  # None: the file did not exist
    doubts: list[str]


def _by_file(edits: list[Edit]) -> dict[int, list[Edit]]:
    by_file: dict[int, list[Edit]] = {}
    for edit in edits:
        by_file.setdefault(edit.call.target, []).append(edit)
    return by_file


def files_by_branch(family: Family) -> list[BranchFiles]:
    """The current branch from its start, and then what only each other branch changed."""
    line = family.session.index.line
    tip = family.session.tree.tip
    if tip == NONE:
        return []
    branches = [(tip, NONE), *((branch.tip, branch.fork) for branch in other_branches(family.session, tip))]
    listed = []
    for end, fork in branches:
        files = [
            Changed(edits[0].use.target, len(edits), line[edits[0].row], line[edits[-1].done_row])
            for edits in _by_file(edits_on(family, end, fork)).values()
        ]
        listed.append(BranchFiles(line[end], end == tip, sorted(files)))
    return listed


class _Version(NamedTuple):
    edit: Edit
    before: Rebuilt | None  # None: not known
    after: Rebuilt | None


class History:
    """One file's versions, in the order in which they reached the disk, whichever branch or subagent made them."""

    def __init__(self, family: Family, name: str) -> None:
        self._family = family
        self.session = family.session
        self.workspace = Workspace(self.session.folder)
        paths = {edits[0].use.target: edits for edits in _by_file(all_edits(family)).values()}
        wanted = name.replace("\\", "/").removeprefix("./")
        matches = [path for path in paths if name in (path, self.workspace.relative(path))]
        matches = matches or [path for path in paths if path.replace("\\", "/").endswith("/" + wanted)]
        if len(matches) != 1:
            cause = f"it could be {' or '.join(matches[:3])}" if matches else "this session changed no such file"
            raise TipwatchError(f"{name}: {cause}; `tipwatch files` lists them")
        self.path = matches[0]
        self._edits = paths[self.path]
        self._backups = self._find_backups()

    def on_disk(self) -> bytes | None:
        with suppress(OSError):
            if self.workspace.has_file(self.path) and Path(self.path).is_file():
                return Path(self.path).read_bytes()
        return None

    def at(self, row: int) -> Rebuilt:
        """The file once everything up to `row` had happened."""
        last = following = None
        for edit in self._edits:
            version = self._replay(edit, last)
            if not self._is_done_by(edit, row):
                following = version
                break
            last = version
        if last and last.after:
            return Rebuilt(last.after.content, last.after.doubts + self._doubts_after(last, following, row))
        if following and following.before:
            return Rebuilt(
                following.before.content, following.before.doubts + self._shell_doubts(row, following.edit.done_row)
            )
        raise TipwatchError(f"{self.path}: neither the transcript nor a backup holds its content at that line")

    def _is_done_by(self, edit: Edit, row: int) -> bool:
        """A subagent's edit comes after the session's last row before it."""
        return edit.done_row <= row if edit.author is self.session else edit.done_row < row

    def _doubts_after(self, last: _Version, following: _Version | None, row: int) -> list[str]:
        content = last.after.content if last.after else None
        doubts = self._shell_doubts(last.edit.done_row, row)
        if following and following.before and following.before.content != content:
            lines = f"{self._line(last.edit.done_row)} and {self._line(max(following.edit.row, last.edit.done_row))}"
            doubts.append(f"something else changed it between lines {lines}")
        elif not following and self.workspace.present and self.on_disk() != content:
            doubts.append("the file on disk differs from this session's last version, so something else changed it")
        return doubts

    def _replay(self, edit: Edit, previous: _Version | None) -> _Version:
        change = file_change(edit.use, edit.result)
        before = self._before(edit, change, previous)
        if change.whole is not None:
            return _Version(edit, before, Rebuilt(change.whole.encode(), []))
        if before is None or not change.replacements:
            return _Version(edit, before, None)
        content = _edit(before.content or b"", change)
        return _Version(edit, before, None if content is None else Rebuilt(content, before.doubts))

    def _before(self, edit: Edit, change: FileChange, previous: _Version | None) -> Rebuilt | None:
        """What the client saw just before a change is better evidence than any replay."""
        if change.creates:
            return Rebuilt(None, [])
        backup = self._backup_between(previous.edit.time if previous else 0.0, edit.time)
        replayed = previous.after if previous else None
        if change.before is not None:
            # The client records text with bare newlines, whatever the file has.
            likeness = backup or (replayed.content if replayed else None) or self.on_disk() or b""
            recorded = change.before.encode()
            return Rebuilt(_with_line_ends(recorded, likeness) if _bare(likeness) != recorded else likeness, [])
        if backup is not None:
            return Rebuilt(backup, [])
        if previous and replayed:
            return Rebuilt(
                replayed.content, replayed.doubts + self._shell_doubts(previous.edit.done_row, edit.done_row)
            )
        return None

    def _shell_doubts(self, after: int, upto: int) -> list[str]:
        """A subagent's commands count from the row that started it until its last entry."""
        rows = [
            call.row for call in between(self.session.index.calls, after, upto) if self._may_change(self.session, call)
        ]
        for row, subagent in self._family.by_row():
            author = subagent.session
            last_row = self._family.row_at_time(author.time_near(len(author.index) - 1))
            if row <= upto and last_row >= after and any(self._may_change(author, call) for call in author.index.calls):
                rows.append(row)
        if not rows:
            return []
        return [f"a shell command may have changed it, on line {', '.join(map(self._line, sorted(rows)[:5]))}"]

    def _may_change(self, author: Session, call: Call) -> bool:
        name = re.split(r"[/\\]", self.path)[-1]
        return call.effect in Effect.COMMANDS and (call.effect == Effect.ALTER or name in author.tool_use(call).target)

    def _line(self, row: int) -> str:
        return str(self.session.index.line[row])

    def _find_backups(self) -> dict[Path, float]:
        session = self.session
        folder = next(
            (f for f in folders.companions_of(session.path, session.id) if f.parent.name == "file-history"), None
        )
        if folder is None or not os.path.isdir(folder):  # noqa: PTH112 (never raises)
            return {}
        rows = (row for row, kind in enumerate(session.index.kind) if kind in (Kind.SNAPSHOT, Kind.BOOKKEEPING))
        names = (self.path, self.workspace.relative(self.path))
        return {
            folder / name: when
            for _, data in session.read(rows)
            for path, name, when in backups_in(data)
            if path in names
        }

    def _backup_between(self, after: float, upto: float) -> bytes | None:
        for path, when in sorted(self._backups.items(), key=lambda pair: -pair[1]):
            if after < when <= upto:
                with suppress(OSError):
                    return path.read_bytes()
        return None


def _bare(content: bytes) -> bytes:
    return content.replace(b"\r\n", b"\n")


def _with_line_ends(content: bytes, like: bytes) -> bytes:
    return _bare(content).replace(b"\n", b"\r\n") if like.count(b"\r\n") * 2 > like.count(b"\n") else content


def _edit(before: bytes, change: FileChange) -> bytes | None:
    """None if the text to replace is not there, which means that `before` is wrong."""
    content = _bare(before)
    for replacement in change.replacements:
        old, new = _bare(replacement.old.encode()), _bare(replacement.new.encode())
        if old not in content:
            return None
        if not new and not old.endswith(b"\n") and old + b"\n" in content:
            old += b"\n"  # the client deletes the line's end with it
        content = content.replace(old, new, -1 if replacement.everywhere else 1) if old else new
    return _with_line_ends(content, before)


def unified_diff(path: str, old: bytes | None, new: bytes | None) -> bytes:
    """A patch that `git apply` and `patch` accept."""
    names = [
        b"/dev/null" if content is None else f"{side}/{path}".encode() for side, content in (("a", old), ("b", new))
    ]
    sides = (re.findall(rb"[^\n]*\n|[^\n]+", content or b"") for content in (old, new))
    lines = difflib.diff_bytes(difflib.unified_diff, next(sides), next(sides), names[0], names[1])
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)
