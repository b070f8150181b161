"""What tipwatch asks of tmux, when it runs inside it. All of it works under tmux's default settings."""

import os
import subprocess
from typing import NamedTuple

from tipwatch.core.client.processes import ancestors_of

_PATIENCE = 3  # seconds


class Terminal(NamedTuple):
    """One that is attached to tmux."""

    device: str
    description: str  # its TERM, and what it calls itself


def is_inside() -> bool:
    return bool(os.environ.get("TMUX"))


def copy(text: str) -> bool:
    """Into tmux's buffer, which it passes on to the terminal's clipboard. It drops a program's own attempts."""
    # Before 3.2 there is no -w.
    return any(_tmux("load-buffer", *flags, "-", stdin=text) is not None for flags in (["-w"], []))


def go_to_pane_of(pid: int) -> bool:
    """False if no pane runs that process."""
    family = {str(member) for member in (pid, *ancestors_of(pid))}
    panes = (line.partition(" ") for line in _lines("list-panes", "-a", "-F", "#{pane_pid} #{pane_id}"))
    pane = next((pane for pane_pid, _, pane in panes if pane_pid in family), None)
    if pane is None:
        return False
    _tmux("switch-client", "-t", pane)  # fails, harmlessly, if no terminal is attached
    return _tmux("select-window", "-t", pane, ";", "select-pane", "-t", pane) is not None


def attached_terminals() -> list[Terminal]:
    lines = _lines("list-clients", "-F", "#{client_tty} #{client_termname} #{client_termtype}")
    return [Terminal(*line.split(" ", 1)) for line in lines if " " in line]


def _lines(*arguments: str) -> list[str]:
    return (_tmux(*arguments) or "").splitlines()


def _tmux(*arguments: str, stdin: str = "") -> str | None:
    """Its output, or None if it failed."""
    try:
        done = subprocess.run(["tmux", *arguments], input=stdin.encode(), capture_output=True, timeout=_PATIENCE)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace") if done.returncode == 0 else None
