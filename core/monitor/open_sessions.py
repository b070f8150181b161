"""Matches running Claude Code processes to their transcripts, for the dashboard and `tipwatch status`."""

import os
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..analysis.inputs import Clock
from ..check.checker import check_session, failed_health
from ..check.environment import Environment
from ..client import folders
from ..client.processes import Process
from ..model.label import label_for
from ..views.status import status_of, status_without_transcript
from ..words import is_safe_name
from .state import SessionRow, most_urgent_first


def processes_by_path(environment: Environment, paths: Sequence[str]) -> dict[str, list[Process]]:
    """Return the processes of each open session, by transcript path.

    `paths` must be sorted newest first. An open session that is not among them is keyed by the path that its transcript
    will have. A background session that has no transcript yet is keyed by the one that it was moved from.
    """
    by_name = defaultdict(list)
    names = {os.path.basename(path) for path in paths} if any(each.moved_from for each in environment.processes) else ()  # noqa: PTH119
    for process in environment.processes:
        name, origin = process.session_id + folders.SUFFIX, process.moved_from + folders.SUFFIX
        if is_safe_name(process.session_id):
            by_name[origin if origin in names and name not in names else name].append(process)
    found = {}
    file_names = tuple(by_name)
    if not file_names:
        return {}
    for path in paths:
        if path.endswith(file_names) and Path(path).name in by_name and environment.is_in_session_folders(Path(path)):
            found[path] = by_name.pop(Path(path).name)
    for name, processes in by_name.items():
        project = folders.project_name(Path(processes[0].folder))
        found[str(environment.session_folders[0].absolute() / project / name)] = processes
    return found


def unread_row(path: str, processes: list[Process]) -> SessionRow:
    """Return a session's row in the session list, built from its processes without reading its transcript."""
    status = status_without_transcript(processes, Clock(time.time()))
    label = label_for(Path(path), status.process.folder, status.process.name or "New session")
    return SessionRow(path, label=label._replace(session_id=status.process.session_id), status=status)


def open_sessions(environment: Environment, failed: folders.OnError) -> list[SessionRow]:
    """Check each open session once and return the results, with those that wait for the user first."""
    stamps = folders.sessions_under(environment.session_folders, failed) if environment.processes else {}
    rows = []
    for path, processes in processes_by_path(environment, folders.newest_first(stamps)).items():
        row = unread_row(path, processes)
        if path in stamps:
            row = _with_check_result(row._replace(modified=stamps[path].modified), environment)
        rows.append(row)
    return most_urgent_first(rows)


def _with_check_result(row: SessionRow, environment: Environment) -> SessionRow:
    try:
        checked = check_session(Path(row.path), environment)
        return row._replace(
            label=checked.health.label, health=checked.health, status=status_of(checked.analysis) or row.status
        )
    except Exception as error:
        return row._replace(health=failed_health(Path(row.path), error))
