"""Runs tmux commands when tipwatch is inside tmux. They all work with tmux's default settings."""

import os
import subprocess
from typing import NamedTuple

from tipwatch.core.client.processes import ancestors_of, foreground_terminal_of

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
    pane = _pane_of(pid)
    if pane is None:
        return False
    _tmux("switch-client", "-t", pane)  # This fails harmlessly if no terminal is attached.
    return _tmux("select-window", "-t", pane, ";", "select-pane", "-t", pane) is not None


def name_of_pane(pid: int) -> str:
    """Return the session, window and number of the pane that runs a process, or "" if there is none."""
    pane = _pane_of(pid)
    return "".join(_lines("display-message", "-p", "-t", pane, "#S:#I.#P")) if pane else ""


def pane_showing(pid: int) -> str | None:
    """Return the pane whose keys reach a process directly, and not through an editor or tmux's copy mode."""
    pane = _pane_of(pid)
    state = _lines("display-message", "-p", "-t", pane, "#{pane_tty} #{pane_in_mode}") if pane else []
    return pane if state == [f"{foreground_terminal_of(pid)} 0"] else None


def press(pane: str, *keys: str) -> bool:
    return _tmux("send-keys", "-t", pane, *keys) is not None


def type_text(pane: str, text: str) -> bool:
    return _tmux("send-keys", "-t", pane, "-l", "--", text) is not None


def text_of(pane: str) -> str:
    return _tmux("capture-pane", "-p", "-J", "-t", pane) or ""


def open_pane(command: str) -> bool:
    """Run a POSIX shell command in a new pane. If it fails, the pane stays open so that the error can be read."""
    own_pane = ["-t", pane] if (pane := os.environ.get("TMUX_PANE")) else []
    # The pane gets the environment of the tmux server, which may have another PATH and config folder.
    variables = [f"{name}={os.environ[name]}" for name in ("PATH", "CLAUDE_CONFIG_DIR") if name in os.environ]
    return _tmux("split-window", *own_pane, "env", *variables, "sh", "-c", f"{command} || read -r _") is not None


def _pane_of(pid: int) -> str | None:
    pids = {str(member) for member in (pid, *ancestors_of(pid))}
    panes = (line.partition(" ") for line in _lines("list-panes", "-a", "-F", "#{pane_pid} #{pane_id}"))
    return next((pane for pane_pid, _, pane in panes if pane_pid in pids), None)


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
