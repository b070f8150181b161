"""Implements `files --restore`, which shows each file that differs and restores those that the user chooses."""

from argparse import Namespace

from tipwatch.core import words
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.environment import Environment
from tipwatch.core.model.branches import find_row
from tipwatch.core.recovery.restore import (
    FileToRestore,
    RestorePlan,
    RestoreResult,
    default_restore_point,
    plan_restore,
    preview_restore,
    restore_files,
)
from tipwatch.core.report.recovery import restore_json

from . import output

_STYLES = {"restored": "green", "kept": "dim", "left alone": "yellow", "would restore": "", "failed": "red"}


def run_restore(checked: CheckedSession, environment: Environment, options: Namespace) -> int:
    """Restore files and return the exit code: 2 if a restore failed, or 1 if a file that may differ was not restored.

    With --json, nothing is written without --yes.
    """
    row = find_row(checked.session, options.at) if options.at else default_restore_point(checked)
    plan = plan_restore(checked.analysis, environment, row, only=options.file)
    if options.yes:
        results = restore_files(plan, plan.recommended)
    elif options.json:
        results = preview_restore(plan)
    else:
        results = restore_files(plan, [file for file in plan.files if file.then is not None and _confirm(file)])
    if options.json:
        output.print_json(restore_json(checked.session, plan, results))
    else:
        _report(plan, results, options.file)
    outcomes = {result.outcome for result in results}
    if "failed" in outcomes:
        return 2
    return 1 if "left alone" in outcomes else 0


def _confirm(file: FileToRestore) -> bool:
    output.print_line((f"\n{file.name}", "bold"), f": {file.why}")
    output.diff(file.diff.decode(errors="replace").splitlines()[2:])
    return output.confirm("Restore it?")


def _report(plan: RestorePlan, results: list[RestoreResult], named: str | None) -> None:
    if not results:
        subject = f"{named} is as it was" if named else "The files that this session wrote are as they were"
        output.print_line(f"{subject} at line {plan.line:,}.")
    output.table(
        [(result.outcome, _STYLES[result.outcome]), words.one_line(result.file.name), (result.why, "dim")]
        for result in results
    )
    if any(result.backup for result in results):
        output.print_line(f"The overwritten files are saved in {plan.backups}")
