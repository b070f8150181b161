"""Matches the running processes with their transcripts, for the board and for `status`."""

import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from ..analysis.inputs import Clock
from ..check.checker import check_session, failed_health
from ..check.environment import Environment
from ..client import folders
from ..client.processes import Process
from ..model.label import label_for
from ..views.status import status_of, status_without_transcript
from ..words import is_safe_name
from .state import SessionRow, waiting_first


def processes_by_path(environment: Environment, paths: Iterable[str]) -> dict[str, list[Process]]:
    """Of `paths`, newest first, those that are open; and where the transcripts of other open sessions will be."""
    by_name = defaultdict(list)
    for process in environment.processes:
        if is_safe_name(process.session_id):
            by_name[process.session_id + folders.SUFFIX].append(process)
    found = {}
    endings = tuple(by_name)
    for path in paths if endings else []:
        if path.endswith(endings) and Path(path).name in by_name and environment.is_in_session_folders(Path(path)):
            found[path] = by_name.pop(Path(path).name)
    for name, processes in by_name.items():
        project = folders.project_name(Path(processes[0].folder))
        found[str(environment.session_folders[0].absolute() / project / name)] = processes
    return found


def unread_row(path: str, processes: list[Process]) -> SessionRow:
    """All that the processes alone tell of a session."""
    status = status_without_transcript(processes, Clock(time.time()))
    label = label_for(Path(path), status.process.folder, status.process.name or "New session")
    return SessionRow(path, label=label._replace(session_id=status.process.session_id), status=status)


def open_sessions(environment: Environment, failed: folders.OnError) -> list[SessionRow]:
    """Each open session, checked once. The waiting ones come first."""
    stamps = folders.sessions_under(environment.session_folders, failed) if environment.processes else {}
    rows = []
    for path, processes in processes_by_path(environment, folders.newest_first(stamps)).items():
        row = unread_row(path, processes)
        if path in stamps:
            row = _checked(row._replace(modified=stamps[path].modified), environment)
        rows.append(row)
    return waiting_first(rows)


def _checked(row: SessionRow, environment: Environment) -> SessionRow:
    try:
        checked = check_session(Path(row.path), environment)
        return row._replace(
            label=checked.health.label, health=checked.health, status=status_of(checked.analysis) or row.status
        )
    except Exception as error:
        return row._replace(health=failed_health(Path(row.path), error))
