"""Gets the user's attention, once for each new warning or alarm."""

import shutil
import subprocess
import sys
from contextlib import suppress


def notify_desktop(headline: str) -> bool:
    """False where there is no way to. Only a rule's own headline is sent, never transcript text."""
    if sys.platform == "darwin":
        script = (
            "-e",
            "on run argv",
            "-e",
            'display notification (item 1 of argv) with title "tipwatch"',
            "-e",
            "end run",
        )
        command = ["osascript", *script, headline]
    else:
        command = ["notify-send", "tipwatch", headline]
    with suppress(OSError, subprocess.SubprocessError):
        return bool(shutil.which(command[0])) and not subprocess.run(command, capture_output=True, timeout=5).returncode
    return False
