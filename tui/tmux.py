"""Runs tmux commands when tipwatch is inside tmux. They all work with tmux's default settings."""

import os
import subprocess
from typing import NamedTuple

from tipwatch.core.client.processes import ancestors_of

_TIMEOUT_SECONDS = 3


class Terminal(NamedTuple):
    """Describes a terminal that is attached to tmux."""

    device: str
    description: str  # its TERM value and the name that it reports


def is_inside() -> bool:
    return bool(os.environ.get("TMUX"))


def copy(text: str) -> bool:
    """Copy text to tmux's buffer, and return whether that succeeded.

    tmux forwards its buffer to the terminal's clipboard, but ignores a program's own clipboard escape sequences.
    """
    # Retry without -w, which tmux lacks before 3.2.
    return any(_tmux("load-buffer", *flags, "-", stdin=text) is not None for flags in (["-w"], []))


def go_to_pane_of(pid: int) -> bool:
    """Switch to the tmux pane that runs a process. Return False if there is no such pane or the switch fails."""
    pids = {str(member) for member in (pid, *ancestors_of(pid))}
    panes = (line.partition(" ") for line in _lines("list-panes", "-a", "-F", "#{pane_pid} #{pane_id}"))
    pane = next((pane for pane_pid, _, pane in panes if pane_pid in pids), None)
    if pane is None:
        return False
    _tmux("switch-client", "-t", pane)  # This fails harmlessly if no terminal is attached.
    return _tmux("select-window", "-t", pane, ";", "select-pane", "-t", pane) is not None


def attached_terminals() -> list[Terminal]:
    lines = _lines("list-clients", "-F", "#{client_tty} #{client_termname} #{client_termtype}")
    return [Terminal(*line.split(" ", 1)) for line in lines if " " in line]


def _lines(*arguments: str) -> list[str]:
    return (_tmux(*arguments) or "").splitlines()


def _tmux(*arguments: str, stdin: str = "") -> str | None:
    """Run a tmux command and return its output, or None if it failed."""
    try:
        process = subprocess.run(
            ["tmux", *arguments], input=stdin.encode(), capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return process.stdout.decode(errors="replace") if process.returncode == 0 else None
