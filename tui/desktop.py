"""Sends desktop notifications, with an escape sequence if the terminal supports one and otherwise through the OS.

Nothing confirms that a notification was shown, so the caller also rings the bell.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress

from tipwatch.core.system.notifications import send_notification
from tipwatch.core.words import one_line

from . import tmux

_OPEN_FLAGS = os.O_WRONLY | getattr(os, "O_NOCTTY", 0)
# Maps each escape sequence to the terminals that show it by default. iTerm2 does so only if the user turns that on.
_SEQUENCES = {
    "\x1b]99;;tipwatch: {text}\x1b\\": re.compile("kitty"),
    "\x1b]9;tipwatch: {text}\x07": re.compile("wezterm|ghostty"),
    "\x1b]777;notify;tipwatch;{text}\x07": re.compile("foot|rxvt"),
}


def notify_desktop(text: str, write: Callable[[str], object]) -> None:
    """Send a desktop notification. `write` must write to the terminal that tipwatch runs in."""
    text = one_line(text, 120).replace(";", ",")
    sent = _send_to_tmux_clients(text) if tmux.is_inside() else _send_directly(text, write)
    if not sent:
        send_notification(text)


def sequence_for(terminal: str, text: str) -> str:
    for sequence, names in _SEQUENCES.items():
        if names.search(terminal.lower()):
            return sequence.replace("{text}", text)
    return ""


def _send_directly(text: str, write: Callable[[str], object]) -> bool:
    terminal = " ".join(os.environ.get(name, "") for name in ("TERM", "TERM_PROGRAM", "LC_TERMINAL"))
    if sequence := sequence_for(terminal, text):
        write(sequence)
    return bool(sequence)


def _send_to_tmux_clients(text: str) -> bool:
    """Write a notification straight to each terminal attached to tmux, and return whether any was written to.

    By default, tmux does not pass these escape sequences through.
    """
    sent = False
    for terminal in tmux.attached_terminals():
        if sequence := sequence_for(terminal.description, text):
            with suppress(OSError), os.fdopen(os.open(terminal.device, _OPEN_FLAGS), "wb", 0) as device:
                device.write(sequence.encode())
                sent = True
    return sent
