"""Desktop notices: through the terminal where it has a sequence for them, and else through the system.

Nothing confirms that a notice was shown, so the caller rings the bell as well.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress

from tipwatch.core.words import one_line

from . import tmux

_PATIENCE = 5  # seconds
_TO_WRITE = os.O_WRONLY | getattr(os, "O_NOCTTY", 0)
# Each sequence, and the names of the terminals that know it.
_SEQUENCES = {
    "\x1b]99;;tipwatch: {text}\x1b\\": re.compile("kitty"),
    "\x1b]9;tipwatch: {text}\x07": re.compile("iterm|wezterm|ghostty"),
    "\x1b]777;notify;tipwatch;{text}\x07": re.compile("foot|rxvt"),
}
_APPLESCRIPT = ("on run argv", 'display notification (item 1 of argv) with title "tipwatch"', "end run")
_POWERSHELL = (
    "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, "
    "ContentType = WindowsRuntime]",
    "$toast = $manager::GetTemplateContent('ToastText01')",
    "$toast.GetElementsByTagName('text').Item(0).InnerText = $env:TIPWATCH_NOTICE",
    r"$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'",
    "$manager::CreateToastNotifier($app).Show([Windows.UI.Notifications.ToastNotification]::new($toast))",
)


def send_notice(text: str, write: Callable[[str], object]) -> None:
    """`write` reaches this program's own terminal."""
    text = one_line(text, 120).replace(";", ",")
    sent = _send_past_tmux(text) if tmux.is_inside() else _send_directly(text, write)
    if not sent:
        _send_to_the_system(text)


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


def _send_to_the_system(text: str) -> None:
    """The text is only ever data: an argument, or a variable."""
    commands = {
        "darwin": ["osascript", *(part for line in _APPLESCRIPT for part in ("-e", line)), "--", text],
        "win32": ["powershell", "-NoProfile", "-NonInteractive", "-Command", "; ".join(_POWERSHELL)],
    }
    command = commands.get(sys.platform, ["notify-send", "--", "tipwatch", text])
    variables = os.environ | {"TIPWATCH_NOTICE": f"tipwatch: {text}"}
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE, env=variables)
