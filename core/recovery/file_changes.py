"""Divides a file's history into changes, and names the cause of each: an edit, a command, or something else."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from ..model.shell_writes import Reach, ShellWrite
from ..reader.columns import NONE
from .file_history import FileContent, FileHistory, Version
from .file_text import as_recorded, encode_like

# A "command" names the file, and a "possible command" can change files that it does not name. Neither leaves a record
# of its result, so a change made outside the session at about the same time cannot be separated from it.
Cause = Literal["edit", "discard", "deletion", "command", "possible command", "outside"]


class Change(NamedTuple):
    cause: Cause
    before: FileContent | None  # None if unknown.
    after: FileContent | None
    row: int = NONE  # The row of the edit or the command, which tells its branch.
    last_row: int = NONE  # The change had not been made before this row was written.
    command: str = ""  # The command and its line, as display text.
    mode: int | None = None  # The file's permission bits before the change, if they are known.


def changes_to(history: FileHistory, now: bytes | None) -> list[Change]:
    """Return every change from the file's first edit to its present content, oldest first."""
    versions = history.versions
    changes = list(_commands_before_first_edit(history))
    for version, following in zip(versions, [*versions[1:], None], strict=True):
        edit = version.edit
        last_row = edit.done_row + (edit.author is not history.session)
        changes.append(Change("edit", version.before, version.after, edit.row, last_row))
        end = following.before if following else FileContent(now, [])
        if not (version.after and end and version.after.content == end.content):
            changes += _Gap(history, version, following, end).changes()
    return changes


def _commands_before_first_edit(history: FileHistory) -> Iterator[Change]:
    first = history.versions[0]
    if first.before and first.before.content is None:
        return
    for write, reach in history.commands_between(0, first.edit.done_row):
        if reach == "names":
            guess = first.before and FileContent(first.before.content, [f"{write.described} changed it first"])
            yield _by_command("command", guess, first.before, write)


class _Gap:
    """The time from one edit to the next, or to the present, during which the file changed."""

    def __init__(self, history: FileHistory, last: Version, following: Version | None, end: FileContent | None) -> None:
        self._history = history
        self._last = last
        self._end = end
        end_row = following.edit.done_row if following else len(history.session.index)
        self._commands = history.commands_between(last.edit.done_row, end_row)

    def changes(self) -> Iterator[Change]:
        start = self._last.after
        if not (culprit := self._culprit()):
            yield Change("outside", start, self._end)
            return
        cause, write = culprit
        backup = self._history.backup_between(self._last.edit.time, write.time)
        since = self._history.project.family.row_at_time(backup.time) + 1 if backup else self._last.edit.done_row
        earlier = self._history.shell_uncertainties(since, write.row - 1)
        if backup:
            before: FileContent | None = FileContent(backup.content, earlier)
            if not start or start.content != backup.content:
                yield self._change_until(FileContent(backup.content, []), since)
        else:
            before = start and FileContent(start.content, start.uncertainties + earlier)
        after = self._result_of_discard(write) if cause == "discard" else self._end
        yield _by_command(cause, before, after, write)._replace(mode=backup.mode if backup else None)
        if after != self._end:
            yield Change("outside", after, self._end)

    def _culprit(self) -> tuple[Cause, ShellWrite] | None:
        """Return the command that best explains the change, with the kind of change that it made."""
        is_deleted = self._end is not None and self._end.content is None
        discards = [write for write in self._with("discards") if self._has_effect(write, is_deleted=is_deleted)]
        named = self._with("names")
        if is_deleted and (named or discards):
            return ("deletion", named[-1]) if named else ("discard", discards[-1])
        if named and not (discards and discards[0].row > named[-1].row):
            return "command", named[-1]
        if discards:
            return "discard", discards[0]
        possible = self._with("may change")
        return ("possible command", possible[-1]) if possible else None

    def _with(self, wanted: Reach) -> list[ShellWrite]:
        return [write for write, reach in self._commands if reach == wanted]

    def _has_effect(self, write: ShellWrite, *, is_deleted: bool) -> bool:
        """Return False for a `git clean` that left the file, and for a `git stash` that was applied again."""
        assert write.command
        if write.command.subcommands[0] == "clean":
            return is_deleted
        later = (other.command for other in self._with("may change") if other.row >= write.row and other.command)
        return write.command.subcommands[0] != "stash" or all(each.subcommands[:1] != ("stash",) for each in later)

    def _change_until(self, content: FileContent, row: int) -> Change:
        """Return the change from the last edit to a backup that was made before `row`."""
        earlier = [(write, reach) for write, reach in self._commands if write.row < row]
        if not earlier:
            return Change("outside", self._last.after, content)
        write, reach = max(reversed(earlier), key=lambda pair: pair[1] == "names")
        return _by_command("command" if reach == "names" else "possible command", self._last.after, content, write)

    def _result_of_discard(self, write: ShellWrite) -> FileContent | None:
        """Return what a discard left in the file, so that changes made since then can be told apart from it."""
        history, end = self._history, self._end
        if end is None or end.content is None:
            return end
        versions = history.versions[: history.versions.index(self._last) + 1]
        if any(version.before and version.before.content == end.content for version in versions):
            return end
        with suppress(ValueError, OverflowError):
            finished = write.author.index.time[max(write.call.result, write.call.row)]
            committed = history.project.on_this_machine.committed_content(history.location, finished)
            if committed is not None:
                is_same = as_recorded(committed) == as_recorded(end.content)
                is_converted = b"\r\n" in end.content and b"\r\n" not in committed  # As git's autocrlf does.
                content = encode_like(as_recorded(committed), end.content) if is_converted else committed
                return end if is_same else FileContent(content, [])
        return next((version.before for version in versions if version.before and version.before.content), None)


def _by_command(cause: Cause, before: FileContent | None, after: FileContent | None, write: ShellWrite) -> Change:
    return Change(cause, before, after, write.row, write.last_row, write.described)
