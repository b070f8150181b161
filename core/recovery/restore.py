"""Writes the files of a restore, either all of them or none, and undoes the last restore.

Every file is saved, and the restore is recorded, before the first one is overwritten. So a restore that was killed can
be undone too.
"""

import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from ..check.environment import Environment
from ..errors import TipwatchError, describe_error
from ..model.session import Session
from ..store.journal import FilesChanged
from ..store.restore_record import RestoredFile, RestoreRecord, digest_of
from ..store.writing import delete_drafts, remove_if_empty
from .file_history import project_folder
from .restore_plan import FileToRestore, RestorePlan
from .transaction import RestoreResult, Transaction, read_if_present


def preview_restore(plan: RestorePlan) -> list[RestoreResult]:
    """Return what restoring the recommended files would do, without writing anything."""
    return [
        RestoreResult(file, "would restore", file.why) if file.advice == "restore" else _skipped(file)
        for file in plan.files
    ]


def restore_files(
    session: Session, plan: RestorePlan, chosen: Collection[FileToRestore], environment: Environment
) -> list[RestoreResult]:
    """Restore the chosen files, and return the outcome for every file in the plan."""
    records = environment.restores
    files = [file for file in dict.fromkeys(chosen) if file.then is not None]
    earlier = records.last(plan.folder)
    transaction = Transaction(files, records.new_backup_folder())

    def record() -> None:
        records.save(RestoreRecord(plan.folder, session.id, tuple(map(transaction.record_of, files))))

    if files:
        _delete_drafts_of(earlier)
        with transaction.reporting_failures():
            transaction.back_up()
            transaction.step(files[0], record)
            transaction.write()
        if not transaction.written:
            with suppress(TipwatchError):  # The earlier restore is still the one to undo.
                records.save(earlier or RestoreRecord(plan.folder, session.id, ()))
        elif not transaction.failure:
            _invalidate_check(session, environment)
    results = {result.file.path: result for result in transaction.results("restored")}
    return [results.get(file.path) or _skipped(file) for file in plan.files]


def _invalidate_check(session: Session, environment: Environment) -> None:
    """Have a session checked again. A cached result depends on the journal, but not on the working files."""
    with suppress(TipwatchError):
        environment.journal(session.id).add(FilesChanged(time.time()))


def undo_restore(session: Session, environment: Environment) -> list[RestoreResult]:
    """Put back what the last restore in a project overwrote, and delete the files that it created.

    A file that has changed since is left alone.
    """
    records = environment.restores
    folder = project_folder(session)
    record = records.last(folder)
    if record is None or not record.files:
        raise TipwatchError(f"{folder}: there is no restore to undo")
    _delete_drafts_of(record)
    planned = [file for restored in record.files if (file := _plan_undo(restored))]
    transaction = Transaction([file for file in planned if file.advice == "restore"], records.new_backup_folder())
    with transaction.reporting_failures():
        transaction.back_up()
        transaction.write()
    if not transaction.failure:
        _invalidate_check(session, environment)
        left = {file.name for file in planned if file.advice == "leave"}
        with suppress(TipwatchError):  # With the old record, a second undo finds nothing to do.
            records.save(RestoreRecord(folder, record.session_id, tuple(f for f in record.files if f.name in left)))
        for created in sorted({path for file in record.files for path in file.created_folders}, reverse=True):
            remove_if_empty(Path(created))
    return [*transaction.results("undone"), *(_skipped(file) for file in planned if file.advice == "leave")]


def restored_names(session: Session, environment: Environment) -> tuple[str, ...]:
    """Return the files that the last restore in a project wrote for a session, unless it was undone."""
    record = environment.restores.last(project_folder(session))
    return tuple(file.name for file in record.files) if record and record.session_id == session.id else ()


def _skipped(file: FileToRestore) -> RestoreResult:
    if file.advice == "restore":
        return RestoreResult(file, "left alone", f"not selected ({file.why})")
    return RestoreResult(file, "kept" if file.advice == "keep" else "left alone", file.why)


def _plan_undo(restored: RestoredFile) -> FileToRestore | None:
    path = Path(restored.path)
    file = FileToRestore(path, restored.name, "leave", "", mode=restored.mode, real_path=path)
    try:
        now = read_if_present(path)
        original = Path(restored.backup).read_bytes() if restored.backup else None
    except OSError as error:
        return file._replace(why=f"{error.filename} could not be read: {describe_error(error)}")
    if now == original:
        return None
    if now is None or digest_of(now) != restored.digest:
        saved = f"; its content from before is in {restored.backup}" if restored.backup else ""
        return file._replace(why=f"it has changed since the restore{saved}")
    why = "as it was before the restore" if restored.backup else "deleted, because the restore created it"
    return file._replace(advice="restore", why=why, now=now, then=original)


def _delete_drafts_of(record: RestoreRecord | None) -> None:
    """Delete the temporary file that a killed restore may have left in the project."""
    for folder in {Path(file.path).parent for file in record.files} if record else ():
        delete_drafts(folder)
