"""The result of one of the doctor's checks."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

UPGRADE = "Upgrade tipwatch. If this remains, report it with the output of `tipwatch doctor`."


class Diagnosis(NamedTuple):
    id: str
    status: Literal["ok", "warning", "error"]
    message: str
    fix: str = ""  # Empty only if the status is "ok".


def shown(text: Path | str) -> str:
    """Return a path or a message with ~ for the home folder, which would reveal the user's name in a bug report."""
    return str(text).replace(f"{Path.home()}{os.sep}", f"~{os.sep}")
