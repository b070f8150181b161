"""Restores the working files to their state at a given point in a session."""

import os
import re
import shutil
import time
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ..analysis.analysis import Analysis
from ..check.checked_session import CheckedSession
from ..check.environment import Environment
from ..errors import TipwatchError, describe_error
from ..model.edits import all_edits, one_for_each_file
from ..model.index import between
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..shell.effects import ShellEffect
from ..store.writing import atomic_write
from .diff import unified_diff
from .file_history import FileHistory, match_path
from .resuming import working_folder

# "keep" is for a file created after the restore point, and "leave" for one that the user must decide about.
Advice = Literal["restore", "leave", "keep"]


class FileToRestore(NamedTuple):
    path: Path
    name: str  # The path relative to the project.
    advice: Advice
    why: str
    now: bytes | None = None
    then: bytes | None = None  # The content at the restore point, or None if there is nothing to write.

    @property
    def diff(self) -> bytes:
        return unified_diff(self.name, self.now, self.then) if self.then is not None else b""


class RestorePlan(NamedTuple):
    line: int  # The transcript line that is the restore point.
    files: list[FileToRestore]
    backups: Path  # The folder in which overwritten files are saved.

    @property
    def recommended(self) -> list[FileToRestore]:
        return [file for file in self.files if file.advice == "restore"]


class RestoreResult(NamedTuple):
    file: FileToRestore
    outcome: Literal["restored", "would restore", "kept", "left alone", "failed"]
    why: str
    backup: Path | None = None


def default_restore_point(checked: CheckedSession) -> int:
    """Return the last row of the branch that was lost, or that has just been healed."""
    tree = checked.analysis.tree
    health = checked.health
    if tree.tip in checked.analysis.index.notes and tree.up[tree.tip] != NONE:
        return tree.spoken[tree.up[tree.tip]]
    if health.best_tip == tree.tip:
        raise TipwatchError(f"{health.path}: no branch was lost, so pass --at LINE to choose the point to restore")
    return health.best_tip


def plan_restore(analysis: Analysis, environment: Environment, row: int, only: str | None = None) -> RestorePlan:
    """List each file that the session changed and that differs from its state at `row`. `only` names one file."""
    session = analysis.session
    if not Workspace(session.folder).present:
        raise TipwatchError(f"{session.folder}: the session's folder is not on this machine")
    targets = [edit.use.target for edit in one_for_each_file(all_edits(analysis.family))]
    known = {Path(session.folder, target) for target in targets}
    deleted = {str(file.path): file for file in _deleted_without_history(analysis, row) if file.path not in known}
    paths = [*targets, *deleted]
    if only:
        paths = [match_path(Workspace(session.folder), paths, only)]
    planned = (deleted.get(path) or _plan_for(analysis, FileHistory(analysis.family, path), row) for path in paths)
    files = sorted(filter(None, planned), key=lambda file: (get_args(Advice).index(file.advice), file.name))
    name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{os.urandom(2).hex()}"
    return RestorePlan(analysis.index.line[row], files, environment.journals.with_name("overwritten") / name)


def preview_restore(plan: RestorePlan) -> list[RestoreResult]:
    """Return what restoring the recommended files would do, without writing anything."""
    return [
        RestoreResult(file, "would restore", file.why) if file.advice == "restore" else _skipped(file)
        for file in plan.files
    ]


def restore_files(plan: RestorePlan, chosen: Collection[FileToRestore]) -> list[RestoreResult]:
    """Restore the chosen files, continuing after failures, and return the outcome for every file in the plan."""
    chosen = set(chosen)
    return [_try_to_restore(file, plan.backups) if file in chosen else _skipped(file) for file in plan.files]


def _skipped(file: FileToRestore) -> RestoreResult:
    return RestoreResult(file, "kept" if file.advice == "keep" else "left alone", file.why)


def _try_to_restore(file: FileToRestore, backups: Path) -> RestoreResult:
    try:
        return RestoreResult(file, "restored", file.why, _restore(file, backups))
    except TipwatchError as error:
        return RestoreResult(file, "failed", str(error))


def _plan_for(analysis: Analysis, history: FileHistory, row: int) -> FileToRestore | None:
    session = analysis.session
    path = Path(session.folder, history.path)
    file = FileToRestore(path, history.workspace.relative(history.path), "leave", "")
    was_edited_since = history.was_edited_after(row)
    if not _is_inside(path, (session.folder, working_folder(session))):
        return file._replace(why="it is outside the session's folders") if was_edited_since else None
    now = history.on_disk()
    commands = history.commands_naming_it_after(row)
    try:
        then = history.at(row, against_the_disk=False)
    except TipwatchError:
        return file._replace(why="its earlier content is not recorded") if was_edited_since or commands else None
    if then.content is None:
        return file._replace(advice="keep", why="it was created later") if now is not None else None
    if then.content == now and not (then.uncertainties and was_edited_since):
        return None
    file = file._replace(now=now, then=then.content if then.content != now else None)
    if then.uncertainties:
        return file._replace(why=f"it cannot be rebuilt with certainty: {then.uncertainties[0]}")
    return _advise_by_cause(file, history.last_written() if was_edited_since else None, commands)


def _advise_by_cause(file: FileToRestore, last_written: bytes | None, commands: list[int]) -> FileToRestore:
    """Recommend restoring a file only if the session itself made the last change to it."""
    if file.now is None and commands and not os.path.lexists(file.path):
        return file._replace(advice="restore", why=f"deleted on line {commands[-1]:,}")
    if file.now is not None and file.now == last_written:
        return file._replace(advice="restore", why="edited since")
    if commands:
        return file._replace(why=f"a command on line {commands[-1]:,}, or something outside the session, changed it")
    return file._replace(why=f"it was {'removed' if file.now is None else 'changed'} outside the session")


def _deleted_without_history(analysis: Analysis, row: int) -> Iterator[FileToRestore]:
    """Yield the files that a shell command deleted by literal path after `row`, and that are still missing.

    The caller keeps only those that the session never wrote, whose content is therefore not recorded.
    """
    session = analysis.session
    for call in between(analysis.index.calls, row + 1, len(analysis.index)):
        if not call.succeeded or not session.has_shell_effect(call, ShellEffect.DELETES_FILES):
            continue
        folder = session.content(call.row).folder or session.folder
        for command in session.tool_use(call).command_line.having(ShellEffect.DELETES_FILES):
            for name in command.changed_paths:
                path = Path(os.path.normpath(Path(folder, command.syntax.directory, name)))
                if not re.search(r"[$`*?\[{~]", command.syntax.directory + name) and not os.path.lexists(path):
                    why = f"deleted on line {analysis.index.line[call.row]:,}, and its content is not recorded"
                    yield FileToRestore(path, Workspace(session.folder).relative(str(path)), "leave", why)


def _is_inside(path: Path, folders: tuple[str, ...]) -> bool:
    """Return whether a path is inside any of the folders. Symlinks are resolved, because a write would follow them."""
    real = Path(os.path.realpath(path))
    return any(real.is_relative_to(os.path.realpath(folder)) for folder in folders if folder)


def _restore(file: FileToRestore, backups: Path) -> Path | None:
    """Write a file's earlier content. Return the path of the overwritten file's backup, or None if there was none."""
    if file.then is None:
        raise TipwatchError(f"{file.name}: {file.why}")
    try:
        if (file.path.read_bytes() if file.path.exists() else None) != file.now:
            raise TipwatchError(f"{file.name}: changed just now, so it was not restored")
        saved = _back_up(file, backups)
        file.path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(file.path, replace=True) as draft:
            draft.write(file.then)
            if saved:
                shutil.copymode(file.path, draft.name)
            else:
                Path(draft.name).chmod(file.path.parent.stat().st_mode & 0o666)
    except OSError as error:
        raise TipwatchError(f"{file.name}: could not be restored: {describe_error(error)}") from None
    return saved


def _back_up(file: FileToRestore, backups: Path) -> Path | None:
    if file.now is None:
        return None
    backups.mkdir(mode=0o700, parents=True, exist_ok=True)
    saved = backups.joinpath(*(part for part in Path(file.name).parts if part not in ("..", Path(file.name).anchor)))
    saved.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(saved) as draft:
        draft.write(file.now)
    return saved
