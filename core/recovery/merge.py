"""Merges two versions of a file with `git merge-file`, which needs no repository."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..errors import TipwatchError, describe_error

_LABELS = ("restored", "base", "changed by others")
_MAX_CONFLICTS = 127  # The exit status counts the conflicts up to this number. A higher one is an error.
_TIMEOUT_SECONDS = 30


class Merged(NamedTuple):
    content: bytes
    has_conflicts: bool = False  # If so, the content shows both sides between conflict markers.


def merge(base: bytes, restored: bytes, others: bytes) -> Merged:
    """Combine the changes from `base` to `restored` with those from `base` to `others`."""
    if base in (restored, others) or restored == others:
        return Merged(restored if base == others else others)
    labels = (word for label in _LABELS for word in ("-L", label))
    command = ["git", "-c", "merge.conflictStyle=merge", "merge-file", "--stdout", *labels, "0", "1", "2"]
    try:
        with tempfile.TemporaryDirectory() as folder:
            for number, content in enumerate((restored, base, others)):
                Path(folder, str(number)).write_bytes(content)
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=_TIMEOUT_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        raise TipwatchError(f"git could not be run to merge it: {describe_error(error)}") from None
    if not 0 <= done.returncode <= _MAX_CONFLICTS:
        raise TipwatchError("git cannot merge this kind of file")
    return Merged(done.stdout, done.returncode > 0)
