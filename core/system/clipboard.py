"""Copies text through the operating system, for terminals that ignore the clipboard escape sequence."""

import os
import subprocess
import sys
from contextlib import suppress

_TIMEOUT_SECONDS = 3


def copy_on_macos(text: str) -> bool:
    """Copy text with pbcopy, and return whether that succeeded. Over SSH it would fill the wrong Mac's clipboard."""
    if sys.platform == "darwin" and "SSH_CONNECTION" not in os.environ:
        env = os.environ | {"LC_ALL": "en_US.UTF-8"}  # pbcopy takes its input's encoding from the locale.
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(["pbcopy"], input=text.encode(), env=env, timeout=_TIMEOUT_SECONDS, check=True)
            return True
    return False
