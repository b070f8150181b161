"""Decides how to resume a conversation without losing turns, and without starting a second writer."""

import uuid
from pathlib import Path
from typing import NamedTuple

from ..check.checked_session import CheckedSession
from ..check.checker import check_session
from ..check.environment import Environment
from ..client import folders
from ..client.processes import Process, foreground_terminal_of
from ..errors import TipwatchError
from ..reader.columns import NONE
from ..words import is_safe_name
from .repair import Repair, needs_repair, repair
from .resuming import ClientCommand, client_command


class ResumePlan(NamedTuple):
    checked: CheckedSession  # The conversation's current transcript.
    command: ClientCommand
    needs_repair: bool

    @property
    def open_in(self) -> Process | None:
        return next(iter(self.checked.analysis.inputs.processes), None)

    @property
    def needs_copy(self) -> bool:
        """Return whether the client can find the conversation only after it is copied to the folder's project."""
        return self.command.is_by_path and not self.checked.analysis.inputs.next_client.resumes_paths

    @property
    def problem(self) -> str:
        """Return why a plain resume would not bring back the whole conversation, or "" if it would."""
        health = self.checked.health
        if self.needs_repair:
            return next((found.message for found in health.repairable_findings), health.resume_safety.explanation)
        if self.needs_copy:
            client = self.checked.analysis.inputs.next_client.name
            return f"Claude Code {client} finds only the sessions that are stored under the current folder."
        return ""

    @property
    def can_start(self) -> bool:
        """Return whether the command resumes the whole conversation without a copy being written first."""
        return not (self.needs_repair or self.needs_copy)

    def write_copy(self, environment: Environment) -> Repair:
        """Write a repaired copy where the client will find it."""
        if not self.needs_copy:
            return repair(self.checked, environment)
        project = environment.session_folders[0] / folders.project_name(Path(self.command.folder))
        project.mkdir(mode=0o700, parents=True, exist_ok=True)
        return repair(self.checked, environment, out=project / f"{uuid.uuid4()}{folders.SUFFIX}")


def plan_resume(path: Path, environment: Environment) -> ResumePlan:
    checked = check_session(environment.lineage.current(path), environment, settled=True)
    session = checked.session
    if session.is_subagent:
        raise TipwatchError(f"{path}: this is a subagent's transcript; resume the session that it belongs to")
    if session.tree.tip == NONE:
        raise TipwatchError(f"{path}: there is no conversation to resume")
    command = client_command(session, session.tree.tip, session.path, environment)
    return ResumePlan(checked, command, needs_repair(checked))


def where_it_is_open(process: Process) -> str:
    """Return a sentence that says where a session is open, or how to attach to it."""
    if process.job_id:
        job = process.job_id if is_safe_name(process.job_id) else "ID"
        stopped = "It is a background session that stopped to wait for you."
        state = stopped if process.liveness == "stopped" else "It runs in the background."
        return f"{state} To attach to it, run: claude attach {job}"
    if process.liveness == "unknown":
        return "It seems to be open in a container or on another system."
    if process.is_editor:
        return f"It is already open in an editor or another program (process {process.pid})."
    terminal = foreground_terminal_of(process.pid)
    return f"It is already open in process {process.pid}{f', on {terminal}' if terminal else ''}."
