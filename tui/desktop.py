"""Desktop notices: through the terminal where it has a sequence for them, and else through the system.

Nothing confirms that a notice was shown, so the caller rings the bell as well.
"""

import os
import re
from collections.abc import Callable
from contextlib import suppress

from tipwatch.core.system.notifications import send_notification
from tipwatch.core.words import one_line

from . import tmux

_TO_WRITE = os.O_WRONLY | getattr(os, "O_NOCTTY", 0)
# Each sequence, and the names of the terminals that know it.
_SEQUENCES = {
    "\x1b]99;;tipwatch: {text}\x1b\\": re.compile("kitty"),
    "\x1b]9;tipwatch: {text}\x07": re.compile("iterm|wezterm|ghostty"),
    "\x1b]777;notify;tipwatch;{text}\x07": re.compile("foot|rxvt"),
}


def send_notice(text: str, write: Callable[[str], object]) -> None:
    """`write` reaches this program's own terminal."""
    text = one_line(text, 120).replace(";", ",")
    sent = _send_past_tmux(text) if tmux.is_inside() else _send_directly(text, write)
    if not sent:
        send_notification(text)


def sequence_for(terminal: str, text: str) -> str:
    known = (sequence for sequence, names in _SEQUENCES.items() if names.search(terminal.lower()))
    return next(known, "").replace("{text}", text)


def _send_directly(text: str, write: Callable[[str], object]) -> bool:
    terminal = " ".join(os.environ.get(name, "") for name in ("TERM", "TERM_PROGRAM", "LC_TERMINAL"))
    if sequence := sequence_for(terminal, text):
        write(sequence)
    return bool(sequence)


def _send_past_tmux(text: str) -> bool:
    """By default tmux lets no such sequence through, so it is written to each attached terminal itself."""
    sent = False
    for terminal in tmux.attached_terminals():
        if sequence := sequence_for(terminal.description, text):
            with suppress(OSError), os.fdopen(os.open(terminal.device, _TO_WRITE), "wb", 0) as device:
                device.write(sequence.encode())
                sent = True
    return sent
