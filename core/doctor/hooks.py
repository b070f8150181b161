"""Checks that the hooks and the status line are installed, current and enabled, and that Claude Code runs them."""

import os
import shutil
from pathlib import Path
from typing import Literal, NamedTuple

from .. import words
from ..check.environment import Environment
from ..client.settings import SettingsFile, setting_that_disables_hooks
from ..hooks.install import Installation, installed_hooks, installed_status_line
from ..store import paths
from ..store.journal import ReportedWindow, Started
from .diagnosis import Diagnosis, shown
from .sample import SampledSession

_START_SECONDS = 60  # A command runs when a session opens, which can be a little before its first entry is written.


class _Command(NamedTuple):
    id: str
    name: Literal["hook", "statusline"]
    journal_event: type[Started | ReportedWindow]  # It writes this to the journal of each session that it runs in.


_HOOK = _Command("hooks", "hook", Started)
_STATUS_LINE = _Command("status-line", "statusline", ReportedWindow)


class HookInspection(NamedTuple):
    environment: Environment
    files: list[SettingsFile]  # Claude Code's settings, as they apply in the current folder.
    sessions: list[SampledSession]
    program: Path | None  # The tipwatch that is running, if it was found.

    def hooks(self) -> list[Diagnosis]:
        if found := list(installed_hooks(self.files)):
            return [self._check(_HOOK, each) for each in found]
        message = "The hooks are not installed, so nothing holds a prompt after a bad resume."
        return [Diagnosis(_HOOK.id, "warning", message, "Run `tipwatch install`.")]

    def status_line(self) -> Diagnosis:
        if found := installed_status_line(self.files):
            return self._check(_STATUS_LINE, found)
        if not any(file.values.get("statusLine") for file in self.files):
            message = "The status line is not installed, so your usage limits are not shown."
            return Diagnosis(_STATUS_LINE.id, "warning", message, "Run `tipwatch install`.")
        if last_run := _modified(paths.last_run(_STATUS_LINE.name)):
            detail = f"tipwatch last got its input on {words.date_time(last_run)}."
        else:
            detail = "To see your usage limits, have it pipe its input to `tipwatch statusline --segment`."
        return Diagnosis(_STATUS_LINE.id, "ok", f"You have your own status line. {detail}")

    def _check(self, command: _Command, found: Installation) -> Diagnosis:
        installed = f"Installed in {shown(found.file.path)}"
        reinstall = f"Run `tipwatch install{' --project' if found.file.level == 'local' else ''}`."
        if setting := setting_that_disables_hooks(self.files):
            setting = shown(setting)
            return Diagnosis(command.id, "error", f"{installed}, but turned off by {setting}.", f"Remove {setting}.")
        program = shutil.which(str(found.program))
        if program is None:
            message = f"{installed}, but {shown(found.program)} is missing or cannot be run."
            return Diagnosis(command.id, "error", message, reinstall)
        if not found.is_current:
            return Diagnosis(command.id, "warning", f"{installed}, but out of date or incomplete.", reinstall)
        if self.program and not self.program.samefile(program):
            message = f"{installed}, but for another copy of tipwatch: {shown(found.program)}."
            return Diagnosis(command.id, "warning", message, reinstall)
        last_run = _modified(paths.last_run(command.name))
        if missed := self._missed_session(command, found, last_run):
            return Diagnosis(
                command.id,
                "warning",
                f"{installed}, but did not run in the session that began on {words.date_time(missed.label.started)}.",
                "Restart Claude Code, accept its prompt to trust the folder, and look for tipwatch under /hooks. "
                "Both programs need the same HOME and XDG_STATE_HOME.",
            )
        ran = f"Last ran on {words.date_time(last_run)}." if last_run else "No run is recorded yet."
        return Diagnosis(command.id, "ok", f"{installed}, current and enabled. {ran}{' Healing is on.' * found.heals}")

    def _missed_session(self, command: _Command, found: Installation, last_run: float) -> SampledSession | None:
        """Return the latest session in which a command should have run, if there is no sign that it did."""
        project = None if found.file.level in ("user", "managed") else found.file.path.parent.parent
        expected = (
            each
            for each in self.sessions
            if each.is_in_terminal
            and each.label.started > _modified(found.file.path) + _START_SECONDS
            and self.environment.is_in_config_folder(each.path)
            and project in (None, Path(each.label.folder))
        )
        latest = next(expected, None)
        if latest is None or last_run > latest.label.started - _START_SECONDS:
            return None
        events = self.environment.journal(latest.path.stem).read()  # Releases before 0.3 recorded no last run.
        return None if any(isinstance(event, command.journal_event) for event in events) else latest


def _modified(path: Path) -> float:
    return path.stat().st_mtime if os.path.exists(path) else 0.0  # noqa: PTH110 (never raises)
