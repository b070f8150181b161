"""Decides what a restore writes to each working file: its content without the changes that are to be undone."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..analysis.analysis import Analysis
from ..check.checked_session import CheckedSession
from ..errors import TipwatchError
from ..model.branches import linked_row_near
from ..model.index import between
from ..reader.columns import NONE
from ..rules.rule import Finding
from ..shell.effects import ShellEffect
from .diff import unified_diff
from .file_changes import Change, changes_to
from .file_history import FileHistory, ProjectHistory, match_path
from .merge import merge
from .resuming import working_folder

# "keep" is for work that a restore has no reason to remove, and "leave" for a file that the user must decide about.
Advice = Literal["restore", "leave", "keep"]
# Which of the changes after the restore point are undone.
Scope = Literal["other branches", "everything", "discards"]

DISCARD_RULE = "edits-discarded"
_PRIVATE = 0o600
_CERTAIN_CAUSES = ("edit", "discard", "deletion")


class RestorePoint(NamedTuple):
    row: int
    scope: Scope = "other branches"


class FileToRestore(NamedTuple):
    path: Path
    name: str  # The path relative to the project.
    advice: Advice
    why: str
    now: bytes | None = None
    then: bytes | None = None  # The content to write, or None if there is nothing to write.
    conflict: bytes | None = None  # Both sides between conflict markers. It is shown, and never written.
    mode: int = _PRIVATE  # The permission bits to use if the file has to be created.
    real_path: Path | None = None  # Where the path led when it was checked.

    @property
    def diff(self) -> bytes:
        shown = self.conflict if self.then is None else self.then
        return unified_diff(self.name, self.now, shown) if shown is not None else b""


class RestorePlan(NamedTuple):
    folder: str
    line: int  # The transcript line that is the restore point.
    files: list[FileToRestore]

    @property
    def recommended(self) -> list[FileToRestore]:
        return [file for file in self.files if file.advice == "restore"]


def default_restore_point(checked: CheckedSession) -> RestorePoint:
    """Return the end of the branch that was lost or has just been healed, or else the point before a discard."""
    tree = checked.analysis.tree
    health = checked.health
    if tree.tip in checked.analysis.index.notes and tree.up[tree.tip] != NONE:
        return RestorePoint(tree.spoken[tree.up[tree.tip]])
    if health.best_tip != tree.tip:
        return RestorePoint(health.best_tip)
    if any(finding.rule == DISCARD_RULE and finding.active for finding in health.findings):
        return point_before_discards(checked)
    raise TipwatchError(f"{health.path}: no branch was lost, so pass --at LINE to choose the point to restore")


def point_before_discards(checked: CheckedSession) -> RestorePoint:
    findings = [finding for finding in checked.health.findings if finding.rule == DISCARD_RULE]
    if not findings:
        raise TipwatchError(f"{checked.health.path}: no command has discarded this session's edits")
    return point_before(next((finding for finding in findings if finding.active), findings[-1]))


def point_before(discard: Finding) -> RestorePoint:
    return RestorePoint(max(discard.row - 1, 0), "discards")


def plan_restore(analysis: Analysis, point: RestorePoint, only: str | None = None) -> RestorePlan:
    """List the files that have changes to undo. `only` names a single file."""
    session = analysis.session
    with session.kept_open():
        project = ProjectHistory(analysis.family)
        if not project.on_this_machine.present:
            raise TipwatchError(f"{session.folder}: the session's folder is not on this machine")
        planner = _Planner(analysis, project, point)
        known = set(map(project.location_of, project.edits))
        deleted = {str(file.path): file for file in planner.deleted_by_name() if file.path not in known}
        paths = [*project.edits, *deleted]
        if only:
            paths = [match_path(project.workspace, paths, only)]
        planned = (deleted.get(path) or planner.plan(FileHistory(project, path)) for path in paths)
        files = sorted(filter(None, planned), key=lambda file: (get_args(Advice).index(file.advice), file.name))
    return RestorePlan(project.on_this_machine.folder, analysis.index.line[point.row], files)


class _Planner:
    def __init__(self, analysis: Analysis, project: ProjectHistory, point: RestorePoint) -> None:
        self._tree = analysis.tree
        self._project = project
        self._point = point
        self._anchor = linked_row_near(analysis.session, point.row)
        notes = (note for note in analysis.index.notes if note > point.row)
        self._healings = [note for note in notes if self._tree.spoken[self._tree.up[note]] == self._anchor]
        folders = (project.on_this_machine.folder, working_folder(analysis.session))
        self._folders = [os.path.realpath(folder) for folder in folders if folder]

    def plan(self, history: FileHistory) -> FileToRestore | None:
        real_path = Path(os.path.realpath(history.location))  # A write follows links, so their target decides.
        file = FileToRestore(history.location, history.name, "leave", "", real_path=real_path)
        if not any(map(real_path.is_relative_to, self._folders)):
            was_edited = self._point.scope != "discards" and not history.is_done_by(history.edits[-1], self._point.row)
            return file._replace(why="it is outside the session's folders") if was_edited else None
        file = file._replace(now=history.on_disk())
        changes = changes_to(history, file.now)
        scope = self._point.scope
        if (in_scope := self._in_scope(changes, scope)) or scope == "discards":
            return _plan_undoing(file, changes, in_scope)
        # The remaining changes are not a wrong branch's, so undoing them is only offered.
        if later_work := self._in_scope(changes, scope, only_later_work=True):
            offer = _plan_undoing(file, changes, later_work)
            return offer and offer._replace(advice="keep", why="it was changed later on the same branch")
        if (
            changes[-1].cause == "outside"
            and changes[-1].before
            and history.is_done_by(history.edits[-1], self._point.row)
        ):
            why = f"it was {'removed' if file.now is None else 'changed'} outside the session"
            return file._replace(why=why, then=changes[-1].before.content)
        return None

    def _in_scope(self, changes: list[Change], scope: Scope, *, only_later_work: bool = False) -> list[int]:
        """Return the positions of the changes that a restore with this scope undoes."""

        def is_undone(change: Change) -> bool:
            if change.last_row <= self._point.row:
                return False
            if scope == "discards":
                return change.cause == "discard"
            if any(self._tree.leads_to(note, change.row) for note in self._healings):
                return False  # This work was done after the user had returned to the branch.
            is_later_work = self._anchor != NONE and self._tree.leads_to(self._anchor, change.row)
            return is_later_work if only_later_work else scope == "everything" or not is_later_work

        return [position for position, change in enumerate(changes) if is_undone(change)]

    def deleted_by_name(self) -> Iterator[FileToRestore]:
        """Yield the files that a command deleted by literal path after the restore point, and that are still missing.

        The caller keeps only those that the session never wrote, whose content is therefore not recorded.
        """
        session = self._project.session
        for call in between(session.index.calls, self._point.row + 1, len(session.index)):
            if not call.succeeded or not session.has_shell_effect(call, ShellEffect.DELETES_FILES):
                continue
            if not self._in_scope([Change("deletion", None, None, call.row, call.row)], self._point.scope):
                continue
            folder = session.content(call.row).folder or session.folder
            for command in session.tool_use(call).command_line.having(ShellEffect.DELETES_FILES):
                for name in command.changed_paths:
                    recorded = os.path.normpath(Path(folder, command.syntax.directory, name))
                    path = self._project.location_of(recorded)
                    if not re.search(r"[$`*?\[{~]", command.syntax.directory + name) and not os.path.lexists(path):
                        why = f"deleted on line {session.index.line[call.row]:,}, and its content is not recorded"
                        yield FileToRestore(path, self._project.workspace.relative(recorded), "leave", why)


def _plan_undoing(file: FileToRestore, changes: list[Change], in_scope: list[int]) -> FileToRestore | None:
    """Plan to undo the changes at the given positions, and recommend that only if all their causes are certain."""
    causes = {changes[position].cause for position in in_scope}
    certain = [position for position in in_scope if changes[position].cause in _CERTAIN_CAUSES]
    undone = certain if certain and "command" not in causes else in_scope
    if not undone:
        return None
    planned = _without(file, changes, set(undone))
    if planned and planned.advice == "restore" and undone != certain:
        doubtful = next(changes[position] for position in reversed(undone) if position not in certain)
        return planned._replace(advice="leave", why=f"{_culprit(doubtful)} changed it")
    return planned


def _without(file: FileToRestore, changes: list[Change], undone: set[int]) -> FileToRestore | None:
    """Start from the content before the first undone change, and merge in each later change that is kept."""
    first = changes[min(undone)]
    if first.before is None:
        return file._replace(why=f"{_cause(first)}, and its earlier content is not recorded")
    if first.before.content is None:
        return file._replace(advice="keep", why="it was created later") if file.now is not None else None
    doubts = [
        doubt for position in sorted(undone) if (side := changes[position].before) for doubt in side.uncertainties
    ]
    kept = [change for position, change in enumerate(changes) if position > min(undone) and position not in undone]
    file = file._replace(then=first.before.content)
    if file.then != file.now:  # Otherwise it has been restored already.
        for change in kept:
            file = _merge_in(file, change)
            if file.then is None:
                return file
    if file.then == file.now:
        return file._replace(then=None, why=f"it cannot be rebuilt with certainty: {doubts[0]}") if doubts else None
    if doubts:
        return file._replace(why=f"it cannot be rebuilt with certainty: {doubts[0]}")
    return _recommend(file, [changes[position] for position in sorted(undone)], kept)


def _merge_in(file: FileToRestore, change: Change) -> FileToRestore:
    """Apply a change that is kept to the planned content. If that fails, return a file with nothing to write."""
    assert file.then is not None
    failed = file._replace(then=None)
    if change.before is None or change.after is None:
        return failed._replace(why="it cannot be rebuilt with certainty: one of its versions is not recorded")
    if change.after.content is None:
        return failed._replace(why=f"{_culprit(change)} deleted it")
    try:
        merged = merge(change.before.content or b"", file.then, change.after.content)
    except TipwatchError as error:
        return failed._replace(why=f"{_culprit(change)} also changed it, and {error}")
    if merged.has_conflicts:
        return failed._replace(why=f"conflict: {_culprit(change)} changed the same lines", conflict=merged.content)
    return file._replace(then=merged.content)


def _recommend(file: FileToRestore, undone: list[Change], kept: list[Change]) -> FileToRestore:
    main = max(reversed(undone), key=lambda change: change.cause != "edit")
    why = _cause(main) + (f"; keeps what {_culprit(kept[-1])} changed" if kept else "")
    if file.now is None:
        if os.path.lexists(file.path):
            return file._replace(then=None, why="it is no longer a file that can be read")
        if main.mode is None:
            why += "; its mode is unknown, so only you can read it"
    return file._replace(advice="restore", why=why, mode=_PRIVATE if main.mode is None else main.mode)


def _cause(change: Change) -> str:
    if change.cause == "edit":
        return "edited by the turns being undone"
    verb = {"discard": "discarded", "deletion": "deleted"}.get(change.cause, "changed")
    return f"{verb} by {change.command}"


def _culprit(change: Change) -> str:
    if change.cause in ("command", "possible command"):
        return f"{change.command}, or something outside the session,"
    return {"edit": "a later edit", "outside": "something outside the session"}.get(change.cause, change.command)
