"""Sends desktop notifications through each operating system's own program."""

import os
import subprocess
import sys
from contextlib import suppress

_TIMEOUT_SECONDS = 5
_APPLESCRIPT = ("on run argv", 'display notification (item 1 of argv) with title "tipwatch"', "end run")
_POWERSHELL = (
    "$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, "
    "ContentType = WindowsRuntime]",
    "$toast = $manager::GetTemplateContent('ToastText01')",
    "$toast.GetElementsByTagName('text').Item(0).InnerText = $env:TIPWATCH_NOTICE",
    r"$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'",
    "$manager::CreateToastNotifier($app).Show([Windows.UI.Notifications.ToastNotification]::new($toast))",
)


def send_notification(text: str) -> None:
    """Show a desktop notification. The text is passed as an argument or environment variable, never as code."""
    commands = {
        "darwin": ["osascript", *(part for line in _APPLESCRIPT for part in ("-e", line)), "--", text],
        "win32": ["powershell", "-NoProfile", "-NonInteractive", "-Command", "; ".join(_POWERSHELL)],
    }
    command = commands.get(sys.platform, ["notify-send", "--", "tipwatch", text])
    env = os.environ | {"TIPWATCH_NOTICE": f"tipwatch: {text}"}
    with suppress(OSError, subprocess.SubprocessError):
        subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS, env=env)
