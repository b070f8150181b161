"""The folder that a session worked in, as it is now. It is only ever read."""

import os
import subprocess
from pathlib import Path

from ..transcript.file_names import normalize_path, pure_path


class Workspace:
    """The project's folder, if it is on this machine."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.present = bool(folder) and _is_local(folder) and os.path.isdir(folder)  # noqa: PTH112 (never raises)

    def relative(self, path: str) -> str:
        """With forward slashes, as git has them. A path outside the folder stays as it is."""
        inside = self.folder and pure_path(path).is_relative_to(self.folder)
        return pure_path(path).relative_to(self.folder).as_posix() if inside else path

    def normalize(self, path: str) -> str:
        """Equal for all paths to one file, also relative ones."""
        return normalize_path(str(pure_path(self.folder) / path))

    def has_file(self, path: str) -> bool | None:
        return os.path.lexists(Path(self.folder, path)) if self.present and _is_local(path) else None

    def has_commit(self, commit: str) -> bool | None:
        """Asks git, with a fixed command and a hash that is known to be hexadecimal."""
        if not self.present:
            return None
        command = ["git", "-C", self.folder, "-c", "protocol.allow=never", "cat-file", "--batch-check"]
        try:
            environment = os.environ | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
            done = subprocess.run(command, input=commit.encode(), capture_output=True, timeout=5, env=environment)
        except (OSError, subprocess.SubprocessError):
            return None
        return b" commit " in done.stdout if done.returncode == 0 else None


def _is_local(path: str) -> bool:
    return not path.startswith(("\\\\", "//")) and "\0" not in path  # looking at a share would use the network
