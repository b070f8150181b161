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
from ..model.index import between
from ..model.session import Session
from ..model.turns import calls_on
from ..model.workspace import Workspace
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


def _changes(calls: list[Call]) -> dict[int, list[Call]]:
    by_file: dict[int, list[Call]] = {}
    for call in calls:
        if call.effect in Effect.FILE_CHANGES and call.target and call.succeeded:
            by_file.setdefault(call.target, []).append(call)
    return by_file


def files_by_branch(session: Session) -> list[BranchFiles]:
    """The current branch from its start, and then what only each other branch changed."""
    line, tip = session.index.line, session.tree.tip
    branches = [(tip, -1), *((branch.tip, branch.fork) for branch in other_branches(session, tip))] if tip >= 0 else []
    return [
        BranchFiles(
            line[end],
            end == tip,
            sorted(
                Changed(session.tool_use(calls[0]).target, len(calls), line[calls[0].row], line[calls[-1].result])
                for calls in _changes(calls_on(session, end, fork)).values()
            ),
        )
        for end, fork in branches
    ]


class _Version(NamedTuple):
    call: Call
    before: Rebuilt | None  # None: not known
    after: Rebuilt | None


class History:
    """One file's versions, in the order in which they reached the disk, whichever branch made them."""

    def __init__(self, session: Session, name: str) -> None:
        self.session, self.workspace = session, Workspace(session.folder)
        changes = _changes(list({call.id: call for call in reversed(session.index.calls)}.values())[::-1])
        paths = {session.tool_use(calls[0]).target: calls for calls in changes.values()}
        wanted = name.replace("\\", "/").removeprefix("./")
        matches = [path for path in paths if name in (path, self.workspace.relative(path))]
        matches = matches or [path for path in paths if path.replace("\\", "/").endswith("/" + wanted)]
        if len(matches) != 1:
            cause = f"it could be {' or '.join(matches[:3])}" if matches else "this session changed no such file"
            raise TipwatchError(f"{name}: {cause}; `tipwatch files` lists them")
        self.path = matches[0]
        self._calls = sorted(paths[self.path], key=lambda call: call.result)
        self._backups = self._find_backups()

    def on_disk(self) -> bytes | None:
        with suppress(OSError):
            if self.workspace.has_file(self.path) and Path(self.path).is_file():
                return Path(self.path).read_bytes()
        return None

    def at(self, row: int) -> Rebuilt:
        """The file once everything up to `row` had happened."""
        last = following = None
        for call in self._calls:
            version = self._replay(call, last)
            if call.result > row:
                following = version
                break
            last = version
        known = (last.after if last else None) or (following.before if following else None)
        if known is None:
            raise TipwatchError(f"{self.path}: neither the transcript nor a backup holds its content at that line")
        doubts = list(known.doubts)
        if last and last.after:
            doubts += self._shell_doubts(last.call.result, row)
            if following and following.before and following.before.content != known.content:
                doubts.append(
                    f"something else changed it between lines {self._line(last.call.result)} "
                    f"and {self._line(following.call.row)}"
                )
            elif not following and self.workspace.present and self.on_disk() != known.content:
                doubts.append("the file on disk differs from this session's last version, so something else changed it")
        elif following:
            doubts += self._shell_doubts(row, following.call.row)
        return Rebuilt(known.content, doubts)

    def _replay(self, call: Call, previous: _Version | None) -> _Version:
        change = file_change(self.session.tool_use(call), self.session.content(call.result))
        before = self._before(call, change, previous)
        if change.whole is not None:
            return _Version(call, before, Rebuilt(change.whole.encode(), []))
        if before is None or not change.replacements:
            return _Version(call, before, None)
        content = _edit(before.content or b"", change)
        return _Version(call, before, None if content is None else Rebuilt(content, before.doubts))

    def _before(self, call: Call, change: FileChange, previous: _Version | None) -> Rebuilt | None:
        """What the client saw just before a change is better evidence than any replay."""
        if change.creates:
            return Rebuilt(None, [])
        time = self.session.index.time
        since = time[previous.call.result] if previous else 0.0
        backup = self._backup_between(since, time[call.result])
        replayed = previous.after if previous else None
        if change.before is not None:
            # The client records text with bare newlines, whatever the file has.
            likeness = backup or (replayed.content if replayed else None) or self.on_disk() or b""
            recorded = change.before.encode()
            return Rebuilt(_with_line_ends(recorded, likeness) if _bare(likeness) != recorded else likeness, [])
        if backup is not None:
            return Rebuilt(backup, [])
        if previous and replayed:
            return Rebuilt(replayed.content, replayed.doubts + self._shell_doubts(previous.call.result, call.row))
        return None

    def _shell_doubts(self, after: int, upto: int) -> list[str]:
        name = re.split(r"[/\\]", self.path)[-1]
        shell = (call for call in between(self.session.index.calls, after, upto) if call.effect in Effect.COMMANDS)
        rows = [c.row for c in shell if c.effect == Effect.ALTER or name in self.session.tool_use(c).target]
        return [f"a shell command may have changed it, on line {', '.join(map(self._line, rows[:5]))}"] if rows else []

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
