"""`files --restore`: shows each file that differs, and puts back those that are wanted."""

from argparse import Namespace

from tipwatch.core import words
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.environment import Environment
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.branches import find_row
from tipwatch.core.reader.columns import NONE
from tipwatch.core.recovery.restore import FileToRestore, folder_for_backups, good_tip, plan_restore, restore
from tipwatch.core.report.contract import SCHEMA, Json

from . import output

_STYLES = {"restored": "green", "kept": "dim", "left alone": "yellow", "would restore": "", "failed": "red"}


def restore_files(checked: CheckedSession, environment: Environment, options: Namespace) -> int:
    """Exits 1 if a file that may differ was left alone. As JSON, it writes only with --yes."""
    row = find_row(checked.session, options.at) if options.at else good_tip(checked)
    if row == NONE:
        raise TipwatchError(
            f"{checked.health.path}: no branch is lost here, so say with --at LINE which point to go back to"
        )
    files = [
        file for file in plan_restore(checked.analysis, row) if not options.file or file.name.endswith(options.file)
    ]
    backups = folder_for_backups(environment)
    results = []
    for file in files:
        result: Json = {"path": str(file.path), "name": file.name, "why": file.why, "saved_as": None}
        result["outcome"] = _decide(file, options)
        if result["outcome"] == "restored":
            try:
                saved = restore(file, backups)
                result["saved_as"] = str(saved) if saved else None
            except TipwatchError as error:
                result |= {"outcome": "failed", "why": str(error)}
        results.append(result)
    line = checked.analysis.index.line[row]
    if options.json:
        output.print_json({"schema": SCHEMA, "path": str(checked.health.path), "line": line, "files": results})
    else:
        _report(results, line)
        if backups.exists():
            output.print_line(f"What was overwritten is saved in {backups}")
    outcomes = {result["outcome"] for result in results}
    return 2 if "failed" in outcomes else 1 if "left alone" in outcomes else 0


def _decide(file: FileToRestore, options: Namespace) -> str:
    by_default = {"restore": "restored", "keep": "kept", "leave": "left alone"}[file.advice]
    if options.yes or file.then is None:
        return by_default
    if options.json:
        return by_default.replace("restored", "would restore")
    output.print_line((f"\n{file.name}", "bold"), f": {file.why}")
    output.diff(file.diff.decode(errors="replace").splitlines()[2:])
    return "restored" if output.confirm("Restore it?") else "left alone"


def _report(results: list[Json], line: int) -> None:
    if not results:
        output.print_line(f"The files that this session wrote are as they were at line {line:,}.")
    output.table(
        [(result["outcome"], _STYLES[result["outcome"]]), words.one_line(result["name"]), (result["why"], "dim")]
        for result in results
    )
