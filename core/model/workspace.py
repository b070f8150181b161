"""Inspects the current state of the folder that a session worked in, without ever modifying it."""

import math
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

from ..client.folders import is_client_note
from ..transcript.file_names import normalize_path, pure_path


class GitState(NamedTuple):
    branch: str  # Empty if none is checked out.
    uncommitted: list[str]
    unpushed: int | None  # The commits that no remote branch had at the last fetch. None if there is no remote.


class Workspace:
    """Represents a session's project folder, which may not exist on this machine."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.present = bool(folder) and _is_local(folder) and os.path.isdir(folder)  # noqa: PTH112 (never raises)

    def relative(self, path: str) -> str:
        """Return a path relative to the project, with forward slashes as in git. An outside path is unchanged."""
        inside = self.folder and pure_path(path).is_relative_to(self.folder)
        return pure_path(path).relative_to(self.folder).as_posix() if inside else path

    def is_lasting(self, path: str) -> bool:
        """Return whether a file is part of this project or of another, and not a note or a temporary file."""
        return self.relative(path) != path or not (is_client_note(path) or is_scratch_path(path) or path[:1] == "$")

    def normalize(self, path: str) -> str:
        """Return a normalized path that is the same for relative and absolute paths to one file."""
        return normalize_path(str(pure_path(self.folder) / path))

    def has_file(self, path: str) -> bool | None:
        return os.path.lexists(Path(self.folder, path)) if self.present and _is_local(path) else None

    def has_commit(self, commit: str) -> bool | None:
        """Return whether the project's git repository contains a commit, or None if that cannot be determined.

        The git command is fixed, and the hash is already known to be hexadecimal.
        """
        output = self._git("cat-file", "--batch-check", stdin=commit.encode())
        return None if output is None else b" commit " in output

    def refs_containing(self, commit: str) -> list[str]:
        """Return the branches, remote branches and tags that contain a commit."""
        return self._lines("for-each-ref", "--format=%(refname)", f"--contains={commit}") or []

    def git_state(self) -> GitState | None:
        """Return the state of the project's repository, or None if it has none here."""
        changes = self._lines("-c", "core.quotePath=false", "status", "--porcelain", "--ignore-submodules")
        if changes is None:
            return None
        branch = self._lines("symbolic-ref", "--quiet", "--short", "HEAD") or [""]
        unpushed = self._lines("rev-list", "--count", "HEAD", "--not", "--remotes") if self._lines("remote") else None
        return GitState(branch[0], [change[3:] for change in changes], int(unpushed[0]) if unpushed else None)

    def _lines(self, *arguments: str) -> list[str] | None:
        output = self._git(*arguments)
        return None if output is None else output.decode(errors="replace").splitlines()

    def committed_content(self, path: Path, when: float) -> bytes | None:
        """Return a file's content in the commit that was checked out at a given time, or None if that is unknown."""
        name = self.relative(str(path))
        return self._git("cat-file", "blob", f"HEAD@{{@{math.ceil(when)}}}:./{name}")

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes | None:
        """Run a git command that only reads, and return its output, or None if it failed."""
        if not self.present:
            return None
        command = ["git", "-C", self.folder, "-c", "protocol.allow=never", "-c", "core.fsmonitor=false", *arguments]
        try:
            environment = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
            result = subprocess.run(command, input=stdin, capture_output=True, timeout=5, env=environment)
        except (OSError, ValueError, subprocess.SubprocessError):
            return None
        return result.stdout if result.returncode == 0 else None


def _is_local(path: str) -> bool:
    return not path.startswith(("\\\\", "//")) and "\0" not in path  # Accessing a network share would use the network.


def is_scratch_path(path: str) -> bool:
    """Return whether a path is in a folder for temporary files."""
    return (
        re.search(r"\A(?:/private)?/(?:tmp|var/folders)/|[/\\](?:scratchpad|Temp)\b|\bmktemp\b|\$\{?TMP", path)
        is not None
    )
