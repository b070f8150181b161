"""Runs all of the doctor's checks."""

import platform
from importlib.metadata import version
from pathlib import Path

from ..check.environment import Environment
from ..client import folders
from ..client.settings import settings_files
from ..errors import TipwatchError
from ..reader.source import UnreadableError
from ..settings import Settings
from . import client, own_files
from .diagnosis import Diagnosis
from .hooks import HookInspection
from .sample import latest_sessions


def diagnose(project: Path, program: Path | None) -> list[Diagnosis]:
    """Check the installation as it applies in a project. `program` is the tipwatch that the hooks should run."""
    settings_error = None
    try:
        environment = Environment()
    except TipwatchError as error:
        environment, settings_error = Environment(Settings()), error
    root = environment.roots[0]
    unreadable: list[UnreadableError] = []
    files = folders.sessions_under(environment.session_folders, unreadable.append)
    sessions = list(latest_sessions(files, unreadable.append))
    inspection = HookInspection(environment, settings_files(root, project), sessions, program)
    system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    return [
        Diagnosis("version", "ok", f"tipwatch {version('tipwatch')}, with {system}."),
        own_files.check_settings(environment, settings_error),
        own_files.check_sessions(environment, len(files), unreadable),
        own_files.check_storage(),
        *own_files.check_client_settings(root, project),
        *inspection.hooks(),
        inspection.status_line(),
        own_files.check_logs(),
        client.check_versions(environment, sessions),
        client.check_record_types(sessions),
        client.check_process_fields(environment),
        client.check_cleanup(environment, files),
    ]
