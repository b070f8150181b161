"""Implements `files --restore`, which shows each change and restores the chosen files, and `files --undo`."""

from argparse import Namespace

from tipwatch.core import words
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.environment import Environment
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.branches import find_row
from tipwatch.core.recovery.restore import preview_restore, restore_files, undo_restore
from tipwatch.core.recovery.restore_plan import (
    FileToRestore,
    RestorePoint,
    default_restore_point,
    plan_restore,
    point_before_discards,
)
from tipwatch.core.recovery.transaction import RestoreResult, backup_folder
from tipwatch.core.report.recovery import restore_json

from . import output

_STYLES = {"restored": "green", "undone": "green", "kept": "dim", "left alone": "yellow", "failed": "red"}


def run_restore(checked: CheckedSession, environment: Environment, options: Namespace) -> int:
    """Restore files and return the exit code. With --json, nothing is written without --yes."""
    plan = plan_restore(checked.analysis, _restore_point(checked, options), only=options.file)
    if options.yes:
        results = restore_files(checked.session, plan, plan.recommended, environment)
    elif options.json:
        results = preview_restore(plan)
    else:
        chosen = [file for file in plan.files if file.then is not None and _confirm(file)]
        results = restore_files(checked.session, plan, chosen, environment)
    if options.json:
        output.print_json(restore_json(checked.session, plan.line, results))
    elif results:
        _report(results)
        _advise_after_restore(checked, results)
    else:
        subject = options.file or "the files that this session wrote"
        output.print_line(f"There is nothing to undo in {subject} after line {plan.line:,}.")
    return _exit_code(results)


def run_undo(checked: CheckedSession, environment: Environment, options: Namespace) -> int:
    if options.file or options.at or options.discarded:
        raise TipwatchError("--undo undoes the whole of the last restore, so it takes no FILE, --at or --discarded")
    results = undo_restore(checked.session, environment)
    if options.json:
        output.print_json(restore_json(checked.session, None, results))
    elif results:
        _report(results)
    else:
        output.print_line("The files are already as they were before the last restore.")
    return _exit_code(results)


def _restore_point(checked: CheckedSession, options: Namespace) -> RestorePoint:
    if options.at:
        return RestorePoint(find_row(checked.session, options.at), "discards" if options.discarded else "everything")
    return point_before_discards(checked) if options.discarded else default_restore_point(checked)


def _exit_code(results: list[RestoreResult]) -> int:
    outcomes = {result.outcome for result in results}
    if "failed" in outcomes:
        return 2
    return 1 if "left alone" in outcomes else 0


def _confirm(file: FileToRestore) -> bool:
    _show_diff(file)
    return output.confirm("Restore it?")


def _show_diff(file: FileToRestore) -> None:
    output.print_line((f"\n{file.name}", "bold"), f": {file.why}")
    output.diff(file.diff.decode(errors="replace").splitlines()[2:])


def _report(results: list[RestoreResult]) -> None:
    output.table(
        [(result.outcome, _STYLES.get(result.outcome, "")), words.one_line(result.file.name), (result.why, "dim")]
        for result in results
    )
    for result in results:
        if result.file.conflict:
            _show_diff(result.file)
    if folder := backup_folder(results):
        output.print_line(f"The overwritten files are saved in {folder}")


def _advise_after_restore(checked: CheckedSession, results: list[RestoreResult]) -> None:
    if not any(result.outcome == "restored" for result in results):
        return
    target = checked.health.target
    output.print_line(f"To undo this: tipwatch files {target} --undo")
    if checked.health.repaired_as:
        output.print_line(
            "The repaired copy was written before this restore. If you have not used it yet, "
            f"`tipwatch repair {target}` writes one that tells the model which edits were undone."
        )
    elif checked.health.best_tip == checked.analysis.tree.tip:
        output.print_line("Tell the model that these files have changed, so that it reads them again.")
