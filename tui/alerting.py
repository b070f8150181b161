"""Gets the user's attention, once for each new warning or alarm."""

import shutil
import subprocess
import sys
from contextlib import suppress

from tipwatch.core.check.health import Health
from tipwatch.core.rules.rule import Finding


class Ringer:
    def __init__(self) -> None:
        self._heard: set[tuple[str, str, str]] = set()

    def news(self, health: Health, has_changed: bool) -> Finding | None:
        """The worst finding not heard before. What was there before the dashboard opened is shown, and is no news."""
        fresh = None
        for incident in reversed(health.incidents):
            for finding in incident.findings:
                if finding.needs_attention and (key := (health.path.name, *finding.key)) not in self._heard:
                    self._heard.add(key)
                    fresh = finding if finding.rule == incident.lead.rule else fresh
        return fresh if has_changed else None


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
