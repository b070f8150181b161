"""Checks the folders, settings and logs that tipwatch uses."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from .. import words
from ..check.environment import Environment
from ..client.settings import DAY, path_of, read_json
from ..errors import TipwatchError, describe_error
from ..reader.source import UnreadableError
from ..store import paths
from .diagnosis import UPGRADE, Diagnosis, shown

_RECENT_DAYS = 7
_UNPROTECTED = "Until then, the hooks and the status line check nothing."


def check_settings(environment: Environment, error: TipwatchError | None) -> Diagnosis:
    path = paths.settings_file()
    if error:
        return Diagnosis("settings", "error", shown(str(error)), f"Correct or delete {shown(path)}. {_UNPROTECTED}")
    if warnings := environment.settings_warnings():
        return Diagnosis("settings", "warning", shown(". ".join(warnings)) + ".", f"Correct {shown(path)}.")
    message = f"Read from {shown(path)}." if path.exists() else f"The defaults apply, as there is no {shown(path)}."
    return Diagnosis("settings", "ok", message)


def check_sessions(environment: Environment, count: int, errors: list[UnreadableError]) -> Diagnosis:
    found = f"{words.count(count, 'session')} in {', '.join(map(shown, environment.session_folders))}."
    if errors:  # Their paths are left out, because they name the user's projects.
        causes = "; ".join(sorted({error.cause for error in errors}))
        message = f"{found} {words.count(len(errors), 'file or folder', 'files or folders')} cannot be read: {causes}."
        return Diagnosis("sessions", "warning", message, "Run `tipwatch check`, which names each.")
    if not count and not environment.roots[0].is_dir():
        fix = "Start Claude Code once. If it keeps its files elsewhere, set CLAUDE_CONFIG_DIR to that folder."
        return Diagnosis("sessions", "warning", f"{shown(environment.roots[0])} does not exist.", fix)
    return Diagnosis("sessions", "ok", found)


def check_storage() -> Diagnosis:
    places = {"journals": paths.journals(), "cache": paths.cache(), "logs": paths.debug_log().parent}
    for name, folder in places.items():
        nearest = next(filter(os.path.exists, (folder, *folder.parents)))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            message = f"The {name} cannot be written in {shown(folder)}."
            return Diagnosis("storage", "error", message, f"Make {shown(nearest)} a folder that you can write to.")
    listed = ", ".join(f"{name} in {shown(folder)}" for name, folder in places.items())
    return Diagnosis("storage", "ok", f"tipwatch keeps its {listed}.")


def check_client_settings(root: Path, project: Path) -> Iterator[Diagnosis]:
    """Report each of Claude Code's settings files that it would skip, along with any hooks in it."""
    for path in dict.fromkeys(path_of(level, root, project) for level in ("managed", "local", "project", "user")):
        if os.path.isfile(path) and path.stat().st_size and read_json(path) is None:  # noqa: PTH113 (never raises)
            message = f"{shown(path)} cannot be read as a JSON object, so its settings and hooks do not apply."
            yield Diagnosis("client-settings", "error", message, "Correct its syntax or its permissions.")


def check_logs() -> Diagnosis:
    since = words.iso(time.time() - _RECENT_DAYS * DAY) or ""
    recent: list[tuple[str, Path]] = []
    for log in filter(os.path.isfile, (paths.debug_log(), paths.hook_log())):
        try:
            lines = log.read_text("utf-8", "replace").splitlines()
        except OSError as error:
            return Diagnosis("logs", "warning", f"{shown(log)}: {describe_error(error)}.", "Delete that file.")
        errors = (line for line in lines if line[:1].isdigit() and line > since)  # Each begins with its time.
        recent += [(line, log) for line in errors if str(paths.settings_file()) not in line]  # That has its own check.
    if not recent:
        return Diagnosis("logs", "ok", f"No error was logged in the last {_RECENT_DAYS} days.")
    latest, log = max(recent)
    count = f"{words.count(len(recent), 'error was', 'errors were')} logged in the last {_RECENT_DAYS} days"
    summary = re.sub(r"\(\S+:\d+ in .*, ", "(", shown(latest))  # Keep only the innermost frame of the stack.
    message = f"{count}. The latest, in {shown(log)}: {words.one_line(summary, 300)}"
    return Diagnosis("logs", "warning", message, f"{UPGRADE} Delete the log to clear this warning.")
