"""Finds the shell commands of a session and its subagents that may have changed a working file."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from ..shell.classify import Command
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call
from ..transcript.file_names import pure_path
from ..words import one_line
from .discards import discard_of
from .session import Session
from .subagent import SessionFamily
from .workspace import Workspace

# How a command relates to a file: it discards the file's edits, names it, or may change files that it does not name.
Reach = Literal["discards", "names", "may change"]

_MAY_CHANGE_ANY_FILE = ShellEffect.WRITES_ANY_FILE | ShellEffect.UNKNOWN
_GLOB = re.compile(r"[*?\[]")
_MAX_COMMAND_CHARS = 40


class ShellWrite(NamedTuple):
    """One simple command that may change files."""

    author: Session
    call: Call
    command: Command | None  # None if the command line could not be parsed.
    row: int  # The main session's row for the call, or for the call that started the subagent.
    last_row: int  # The last row of the main session at which the command may have run.
    line: int

    @property
    def time(self) -> float:
        return self.author.index.time[self.call.row]

    @property
    def described(self) -> str:
        text = self.command.syntax.text if self.command else self.author.tool_use(self.call).target
        return f"`{one_line(text, _MAX_COMMAND_CHARS)}` on line {self.line:,}"


class ShellWrites:
    """Indexes the commands by the names that they contain, so that no file needs a pass over every command."""

    def __init__(self, family: SessionFamily) -> None:
        self._workspace = Workspace(family.session.folder)
        self._by_name: dict[str, list[ShellWrite]] = defaultdict(list)
        self._unnamed: list[ShellWrite] = []
        self._scripts: list[tuple[str, ShellWrite]] = []
        for write in _all_commands(family):
            self._add(write)

    def _add(self, write: ShellWrite) -> None:
        command = write.command
        if command and command.effects & ShellEffect.UNLISTED:
            self._scripts.append((write.author.tool_use(write.call).target, write))
        elif command is None or _may_change_unnamed_files(command) or any(map(_is_pattern, _names_in(command))):
            self._unnamed.append(write)
        else:
            for name in _names_in(command):
                self._by_name[name].append(write)

    def affecting(self, path: str) -> list[tuple[ShellWrite, Reach]]:
        """Return the commands that may have changed a file, oldest first."""
        file = pure_path(path)
        candidates = [*self._unnamed, *(write for part in set(file.parts) for write in self._by_name.get(part, ()))]
        found = [(write, reach) for write in candidates if (reach := self._reach(write, path))]
        # A script that mentions the file may write it, even from a here-document.
        found += [(write, "may change") for text, write in self._scripts if file.name in text]
        return sorted(found, key=lambda pair: (pair[0].row, pair[0].time))

    def _reach(self, write: ShellWrite, path: str) -> Reach | None:
        command = write.command
        if command is None:
            return "may change"
        if discard := discard_of(write.author, write.call, command):
            if discard.covers(path):
                return "discards"
            if discard.is_limited_to_paths:
                return None
        elif self._is_named_by(command, path):
            return "names" if write.call.succeeded else "may change"
        return "may change" if _may_change_unnamed_files(command) else None

    def _is_named_by(self, command: Command, path: str) -> bool:
        """Return whether a command changes a path that matches a file or a parent folder, by name or by glob."""
        parts = re.split(r"[/\\]", self._workspace.relative(path))
        names = _names_in(command)
        contains_file = any(pure_path(path).is_relative_to(changed) for changed in command.changed_paths if changed)
        return contains_file or "." in names or any(fnmatchcase(part, name) for part in parts for name in names)


def _all_commands(family: SessionFamily) -> Iterator[ShellWrite]:
    """Yield the commands that may change files. A subagent's are attributed to the whole time that it ran."""
    session = family.session
    line = session.index.line
    for call, command in _commands_of(session):
        yield ShellWrite(session, call, command, call.row, call.row, line[call.row])
    for row, subagent in family.by_row():
        author = subagent.session
        last_row = max(row, family.row_at_time(author.time_near(len(author.index) - 1)))
        for call, command in _commands_of(author):
            yield ShellWrite(author, call, command, row, last_row, line[row])


def _commands_of(author: Session) -> Iterator[tuple[Call, Command | None]]:
    relevant = ShellEffect.CHANGES_FILES | ShellEffect.UNKNOWN | ShellEffect.UNLISTED
    with author.kept_open():
        for call in {call.id: call for call in reversed(author.index.calls) if call.effect == Effect.SHELL}.values():
            line = author.tool_use(call).command_line
            commands = line.having(relevant)
            yield from ((call, command) for command in commands)
            if line.effects & ShellEffect.UNKNOWN and not line.having(ShellEffect.UNKNOWN):
                yield call, None


def _may_change_unnamed_files(command: Command) -> bool:
    return bool(command.effects & _MAY_CHANGE_ANY_FILE) or not command.syntax.is_literal


def _names_in(command: Command) -> set[str]:
    return {re.split(r"[/\\]", path.rstrip("/\\"))[-1] for path in command.changed_paths}


def _is_pattern(name: str) -> bool:
    return name == "." or _GLOB.search(name) is not None
