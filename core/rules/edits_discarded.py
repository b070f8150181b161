import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..model.discards import Discard, discard_of
from ..model.edits import FileEdit, all_edits, by_file
from ..model.session import Session
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..shell.effects import ShellEffect
from ..transcript.entry import Call
from ..transcript.tool_results import commits_in, file_change
from .rule import Finding, Rule

_MAX_FILES_NAMED = 3
# Most candidates are only a stash or a new branch, and are not worth parsing.
_MAY_DISCARD = re.compile(r"restore|clean|--hard|--force|--discard| -f|checkout(?! -b )")


class _DiscardedEdits(NamedTuple):
    call: Call
    command: str
    edits: list[FileEdit]  # The last edit of each file.


def find(analysis: Analysis) -> Iterator[Finding]:
    session = analysis.session
    if session.is_subagent or not any(
        call.possible_effects & ShellEffect.DISCARDS_EDITS for call in analysis.index.calls
    ):
        return
    workspace = Workspace(session.folder)
    edits = all_edits(analysis.family)
    latest = {edit.call.target: edit for edit in edits}
    for call, command, lost in _losses(session, edits):
        # A file that was edited again has been dealt with. The others can be checked against the disk.
        missing = [edit for edit in lost if latest[edit.call.target] is edit and not _is_on_disk(workspace, edit)]
        confirmed = [edit for edit in lost if edit in missing or latest[edit.call.target] is not edit]
        if not confirmed:
            continue
        names = [workspace.relative(edit.use.target) for edit in missing or confirmed]
        more = ", …" if len(names) > _MAX_FILES_NAMED else ""
        yield Finding(
            call.row,
            "EDITS DISCARDED",
            f"`{{command}}` discarded uncommitted edits to {words.count(len(names), 'file')}: {{files}}.",
            {"command": command, "files": ", ".join(names[:_MAX_FILES_NAMED]) + more},
            active=bool(missing),
        )


def _may_discard(session: Session, call: Call) -> bool:
    is_candidate = call.succeeded and bool(call.possible_effects & ShellEffect.DISCARDS_EDITS)
    return is_candidate and session.cached(
        ("may discard", call.id), lambda: bool(_MAY_DISCARD.search(session.tool_use(call).target))
    )


def _discards(session: Session, call: Call) -> list[tuple[str, Discard]]:
    """Return the commands in a call that discard edits for good. A stash keeps them."""

    def parse() -> list[tuple[str, Discard]]:
        commands = session.tool_use(call).command_line.having(ShellEffect.DISCARDS_EDITS)
        found = ((command.syntax.text, discard_of(session, call, command)) for command in commands)
        return [(text, discard) for text, discard in found if discard and discard.subcommand != "stash"]

    return session.cached(("discards", call.id), parse)


def _losses(session: Session, edits: list[FileEdit]) -> Iterator[_DiscardedEdits]:
    """Yield each discard that covers edits which have been neither committed nor stashed."""
    relevant = ShellEffect.DISCARDS_EDITS | ShellEffect.COMMIT
    pending = edits[::-1]
    unsaved: list[FileEdit] = []
    reported: set[int] = set()
    possible_saves: list[Call] = []  # Reading them is slow, so it waits until a discard follows.
    for call in {call.id: call for call in session.index.calls if call.possible_effects & relevant}.values():
        while pending and pending[-1].done_row <= call.row:
            unsaved.append(pending.pop())
        possible_saves.append(call)
        if not unsaved or not _may_discard(session, call):
            continue
        saved_row = next((each.row for each in reversed(possible_saves) if _saves(session, each)), NONE)
        possible_saves.clear()
        unsaved = [edit for edit in unsaved if edit.done_row > saved_row]
        for command, discard in _discards(session, call) if unsaved else ():
            files = (each for each in by_file(unsaved).values() if each[-1].call.id not in reported)
            covered = (each for each in files if discard.covers(each[-1].use.target))
            # `git clean` deletes only untracked files, and the other commands change only tracked ones.
            if lost := [
                each[-1] for each in covered if _is_untracked(session, each) == (discard.subcommand == "clean")
            ]:
                reported.update(edit.call.id for edit in lost)
                yield _DiscardedEdits(call, command, lost)


def _is_untracked(session: Session, unsaved: list[FileEdit]) -> bool:
    return any(session.cached(("creates", edit.call.id), partial(_creates_file, edit)) for edit in unsaved)


def _saves(session: Session, call: Call) -> bool:
    return session.cached(("saves edits", call.id, call.result), partial(_saves_edits, session, call))


def _creates_file(edit: FileEdit) -> bool:
    return file_change(edit.use, edit.result).creates


def _saves_edits(session: Session, call: Call) -> bool:
    if call.possible_effects & ShellEffect.COMMIT and commits_in(session.content(call.result)):
        return True
    use = session.tool_use(call)
    if not call.succeeded or not (call.possible_effects & ShellEffect.COMMIT or "stash" in use.target):
        return False
    commands = use.command_line.commands
    return any(each.effects & ShellEffect.COMMIT or (each.effects and "stash" in each.subcommands) for each in commands)


def _is_on_disk(workspace: Workspace, edit: FileEdit) -> bool:
    """Return whether a file still has an edit's result, as it does if the user committed it outside the session."""
    with suppress(OSError):
        if workspace.has_file(edit.use.target) and (path := Path(workspace.folder, edit.use.target)).is_file():
            return file_change(edit.use, edit.result).is_applied_to(path.read_text("utf-8", errors="replace"))
    return False


RULE = Rule(
    "edits-discarded",
    "notice",
    expected="The session commits or stashes its edits before it resets the working files.",
    description="`git reset --hard`, `git checkout`, `git restore` or `git clean` discarded edits that the session had "
    "made and not committed.",
    impact="Git has no copy of those edits, and the model may believe that they are still there.",
    remedy="If that was not intended, `tipwatch files {target} --restore --discarded` rebuilds them from the "
    "transcript.",
    find=find,
)
