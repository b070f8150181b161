"""Loads a repaired session in tmux: in the client that has the original open if that is safe, or else in a new pane."""

import re
import time
from collections.abc import Iterable
from pathlib import Path

from tipwatch.core.client.processes import Process, ProcessList
from tipwatch.core.errors import TipwatchError
from tipwatch.core.recovery.repair import Repair

from . import tmux

_ECHO_SECONDS = 2
_POLL_SECONDS = 0.1


def switch_to(repair: Repair, roots: Iterable[Path]) -> str:
    """Load a repaired session, and return a message that says where."""
    running = ProcessList(roots).running()  # Read again, because a turn may have started since the repair.
    if not repair.in_place and any(process.session_id == repair.session_id for process in running):
        raise TipwatchError("The repaired copy is already open in Claude Code.")
    clients = [process for process in running if process.session_id == repair.original_id]
    # /resume cannot choose a model, so a context that needs the 1M window gets a new client.
    can_switch = len(clients) == 1 and repair.switch and not repair.model
    if can_switch and _type_into(clients[0], repair.switch):
        return "Sent /resume to the Claude Code that had the session open."
    if repair.in_place and clients:
        raise TipwatchError(f"Type `{repair.switch}` in the Claude Code that has the session open.")
    if repair.command.startswith("/") or not tmux.open_pane(repair.command):
        raise TipwatchError("tmux could not open a pane. Run the command in a shell.")
    return "Opened it in a new pane." + (" Close the window that has the old session." if clients else "")


def _type_into(client: Process, command: str) -> bool:
    """Type a command into an idle client, and press Enter only if its input then shows nothing else.

    Otherwise the rest of a draft with several lines would be sent as a prompt on the wrong branch.
    """
    is_ready = client.status == "idle" and client.liveness == "running" and not client.is_editor and not client.job_id
    pane = tmux.pane_showing(client.pid) if is_ready else None
    if pane is None or not (tmux.press(pane, "C-u") and tmux.type_text(pane, command)):
        return False
    input_line = re.compile(rf"\W*{re.escape(command)}\W*$")
    deadline = time.monotonic() + _ECHO_SECONDS
    while time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        if _is_whole_input(tmux.text_of(pane), input_line):
            return tmux.press(pane, "Enter") and tmux.go_to_pane_of(client.pid)
    tmux.press(pane, *["BSpace"] * len(command))
    return False


def _is_whole_input(screen: str, input_line: re.Pattern[str]) -> bool:
    """Return whether a line is the only one between the two rules that frame the client's input."""
    lines = screen.splitlines()
    return any(
        input_line.match(line) and "──" in above and "──" in below
        for above, line, below in zip(lines, lines[1:], lines[2:], strict=False)
    )
