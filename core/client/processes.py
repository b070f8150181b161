"""Reads Claude Code's list of running processes, which gives each one's session and current status."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..reader.checkpoint import FileStamp
from ..transcript.content import text_in
from ..transcript.decode import Json, load

_CLOCK_TOLERANCE_SECONDS = 120
_MIN_TIMESTAMP = 1_700_000_000  # before Claude Code's first release, so any earlier time is invalid
_HAS_PROC = Path("/proc/self/stat").exists()


class Process(NamedTuple):
    pid: int
    session_id: str
    version: str = ""
    folder: str = ""
    name: str = ""
    started: float = 0.0
    # Older clients record none of these.
    status: str = ""  # busy, waiting, idle or shell
    waiting_for: str = ""
    status_since: float = 0.0
    prompted: float = 0.0  # when the user last typed a prompt


class ProcessList:
    """The running Claude Code processes. The list is polled every second, so a file is reread only if it changed."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self.folders = [root / "sessions" for root in roots]
        self._cache: dict[str, tuple[FileStamp, Json]] = {}

    def running(self) -> list[Process]:
        """Return the listed processes that are still alive. A process stays listed after a kill or a power failure."""
        self._cache = dict(self._entries())
        found = (_process(entry) for _, entry in self._cache.values() if _is_alive(entry))
        return list(dict.fromkeys(found))

    def _entries(self) -> Iterator[tuple[str, tuple[FileStamp, Json]]]:
        for folder in self.folders:
            try:
                names = sorted(os.listdir(folder))  # noqa: PTH208 (several times as fast)
            except OSError:  # Claude Code has never run with this config folder.
                continue
            # Read only *.json, because the key files in the same folder contain secrets.
            for path in (f"{folder}{os.sep}{name}" for name in names if name.endswith(".json")):
                with suppress(OSError):  # The process has just exited.
                    yield path, self._read(path)

    def _read(self, path: str) -> tuple[FileStamp, Json]:
        stamp = FileStamp.of(os.stat(path))  # noqa: PTH116
        cached_stamp, cached = self._cache.get(path, (FileStamp(), {}))
        if stamp == cached_stamp or not Path(path).is_file():
            return stamp, cached
        entry = load(Path(path).read_bytes())
        return (stamp, entry) if entry else (cached_stamp, cached)  # The file may be partly written.


def calling_client_pid(running: Callable[[], Iterable[Process]]) -> int:
    """Return the pid of the Claude Code process that is running this hook, or 0 if it is unknown.

    The nearest ancestor is chosen, because one Claude Code process may run inside another's shell.
    """
    if (pid_text := os.environ.get("CLAUDE_PID", "")).isdecimal():
        return int(pid_text)
    listed = {process.pid for process in running()}
    if not listed:
        return 0
    return next((pid for pid in ancestors_of(os.getpid()) if pid in listed), 0)


def arguments_of(pid: int) -> list[str]:
    """Return a process's command line, with each `--flag=value` split into two words."""
    import psutil

    try:
        words = psutil.Process(pid).cmdline() if pid else []
    except (psutil.Error, OSError):
        return []
    arguments = []
    for word in words:
        if word.startswith("--"):
            arguments += word.split("=", 1)
        else:
            arguments.append(word)
    return arguments


def ancestors_of(pid: int) -> list[int]:
    """Return the pids of a process's ancestors, nearest first."""
    import psutil

    try:
        return [parent.pid for parent in psutil.Process(pid).parents()]
    except (psutil.Error, OSError):
        return []


def _process(entry: Json) -> Process:
    return Process(
        pid=entry["pid"],
        session_id=text_in(entry, "sessionId"),
        version=text_in(entry, "version"),
        folder=text_in(entry, "cwd"),
        name=text_in(entry, "name"),
        started=_seconds(entry.get("startedAt")),
        status=text_in(entry, "status"),
        waiting_for=text_in(entry, "waitingFor"),
        status_since=_seconds(entry.get("statusUpdatedAt")),
        prompted=_seconds(entry.get("promptedAt")),
    )


def _seconds(milliseconds: Any) -> float:
    is_valid = isinstance(milliseconds, int | float) and _MIN_TIMESTAMP < milliseconds / 1000 < 4 * _MIN_TIMESTAMP
    return milliseconds / 1000 if is_valid else 0.0


def _is_alive(entry: Json) -> bool:
    """Return whether a listed process is running. Its start time must match, because a pid can be reused."""
    pid = entry.get("pid")
    if type(pid) is not int:
        return False
    ticks = str(entry.get("procStart", ""))
    if _HAS_PROC and ticks.isdigit():
        return _has_start_ticks(pid, ticks)
    import psutil  # It is slow to import, and not needed while no client is running.

    try:
        process = psutil.Process(pid)  # This only reads, and never sends a signal.
        if psutil.POSIX and process.status() == psutil.STATUS_ZOMBIE:
            return False
        created = process.create_time()
    except (psutil.AccessDenied, OSError):
        return True
    except (psutil.Error, ValueError, OverflowError):
        return False
    started = _seconds(entry.get("startedAt"))
    return not started or created <= started + _CLOCK_TOLERANCE_SECONDS


def _has_start_ticks(pid: int, ticks: str) -> bool:
    """Return whether a live process started at the given tick since boot. Clock changes do not affect ticks."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return False
    return state != b"Z" and fields[18:19] == [ticks.encode()]
