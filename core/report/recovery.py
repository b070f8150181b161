"""Builds the JSON output of `tipwatch repair` and `tipwatch files`."""

from ..check.checked_session import CheckedSession
from ..model.branches import Branch
from ..model.session import Session
from ..reader.columns import NONE
from ..recovery.file_history import BranchFiles
from ..recovery.repair import Repair
from ..recovery.resume_plan import ResumePlan
from ..recovery.transaction import RestoreResult
from .schema import SCHEMA, Json


def repair_json(checked: CheckedSession, repair: Repair, *, dry_run: bool) -> Json:
    session = checked.session
    return {
        "schema": SCHEMA,
        "path": str(repair.path),
        "session_id": repair.session_id,
        "tip": _entry_json(session, repair.tip),
        "cured": repair.cured,
        "in_place": repair.in_place,
        "written": not repair.is_earlier_copy and not dry_run,
        "command": repair.command,
        "changes": repair.changes,
        "other_branches": _branches_json(session, repair.other_branches),
        "prompts_left_behind": [session.index.line[row] for row in repair.prompts_left_behind],
    }


def nothing_to_repair_json(checked: CheckedSession, other_branches: list[Branch]) -> Json:
    session = checked.session
    return {
        "schema": SCHEMA,
        "path": None,
        "session_id": None,
        "tip": _entry_json(session, session.tree.tip),
        "cured": checked.health.verdict != "alarm",
        "in_place": False,
        "written": False,
        "command": None,
        "changes": [],
        "other_branches": _branches_json(session, other_branches),
        "prompts_left_behind": [],
    }


def resume_json(plan: ResumePlan) -> Json:
    health, command = plan.checked.health, plan.command
    return {
        "schema": SCHEMA,
        "path": str(health.path),
        "session_id": health.session_id,
        "cwd": command.folder,
        "command": command.text,
        "needs_repair": plan.needs_repair,
        "open_in": plan.open_in.pid if plan.open_in else None,
        "problem": command.folder_problem or plan.problem or None,
    }


def files_json(session: Session, branches: list[BranchFiles]) -> Json:
    return {
        "schema": SCHEMA,
        "path": str(session.path),
        "branches": [
            {
                "tip_line": branch.tip_line,
                "current": branch.current,
                "files": [
                    {"path": file.path, "edits": file.edits, "first_line": file.first_line, "last_line": file.last_line}
                    for file in branch.files
                ],
            }
            for branch in branches
        ],
    }


def restore_json(session: Session, line: int | None, results: list[RestoreResult]) -> Json:
    """Describe a restore to a line of the transcript, or an undo, which has no line."""
    return {
        "schema": SCHEMA,
        "path": str(session.path),
        "line": line,
        "files": [
            {
                "path": str(result.file.path),
                "name": result.file.name,
                "why": result.why,
                "saved_as": str(result.backup) if result.backup else None,
                "outcome": result.outcome,
                "conflict": result.file.conflict and result.file.diff.decode(errors="replace"),
            }
            for result in results
        ],
    }


def _branches_json(session: Session, branches: list[Branch]) -> list[Json]:
    return [_entry_json(session, branch.tip) | {"turns": branch.turns} for branch in branches]


def _entry_json(session: Session, row: int) -> Json:
    if row == NONE:
        return {"line": None, "uuid": None}
    return {"line": session.index.line[row], "uuid": session.index.uuid(row)}
