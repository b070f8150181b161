"""Which processes have which sessions open, and what each says that it is doing, from the client's own list."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..reader.checkpoint import FileStamp
from ..transcript.content import text_in
from ..transcript.decode import Json, load

_CLOCK_SLACK = 120  # seconds
_FIRST_RELEASE = 1_700_000_000  # an earlier time is no real one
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
    prompted: float = 0.0  # when a person last typed a prompt


class ProcessList:
    """It is asked every second, so it reads a file again only when that has changed."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self.folders = [root / "sessions" for root in roots]
        self._known: dict[str, tuple[FileStamp, Json]] = {}

    def running(self) -> list[Process]:
        """The listed processes that are really alive: an entry outlasts a kill or a power cut."""
        self._known = dict(self._entries())
        found = (_process(entry) for _, entry in self._known.values() if _is_alive(entry))
        return list(dict.fromkeys(found))

    def _entries(self) -> Iterator[tuple[str, tuple[FileStamp, Json]]]:
        for folder in self.folders:
            try:
                names = sorted(os.listdir(folder))  # noqa: PTH208 (several times as fast)
            except OSError:  # no client has run here
                continue
            # Only *.json: the key files beside them are secrets.
            for path in (f"{folder}{os.sep}{name}" for name in names if name.endswith(".json")):
                with suppress(OSError):  # its process has just exited
                    yield path, self._read(path)

    def _read(self, path: str) -> tuple[FileStamp, Json]:
        stamp = FileStamp.of(os.stat(path))  # noqa: PTH116
        known_stamp, known = self._known.get(path, (FileStamp(), {}))
        if stamp == known_stamp or not Path(path).is_file():
            return stamp, known
        entry = load(Path(path).read_bytes())
        return (stamp, entry) if entry else (known_stamp, known)  # it may be half written


def own_client(running: Callable[[], Iterable[Process]]) -> int:
    """In a hook, the pid of the client that runs it, or 0. A client may run inside another's shell."""
    if (stated := os.environ.get("CLAUDE_PID", "")).isdecimal():
        return int(stated)
    listed = {process.pid for process in running()}
    return next((pid for pid in ancestors_of(os.getpid()) if pid in listed), 0) if listed else 0


def arguments_of(pid: int) -> list[str]:
    """Its command line, with `--flag=value` as two words."""
    import psutil

    try:
        words = psutil.Process(pid).cmdline() if pid else []
    except (psutil.Error, OSError):
        return []
    return [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]


def ancestors_of(pid: int) -> list[int]:
    """The nearest first."""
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
    is_a_time = isinstance(milliseconds, int | float) and _FIRST_RELEASE < milliseconds / 1000 < 4 * _FIRST_RELEASE
    return milliseconds / 1000 if is_a_time else 0.0


def _is_alive(entry: Json) -> bool:
    """After a restart another program may have the number, so the time of its birth must agree."""
    pid = entry.get("pid")
    if type(pid) is not int:
        return False
    ticks = str(entry.get("procStart", ""))
    if _HAS_PROC and ticks.isdigit():
        return _has_start_ticks(pid, ticks)
    import psutil  # slow to import, and not needed while nothing runs

    try:
        process = psutil.Process(pid)  # reads, and never signals
        if psutil.POSIX and process.status() == psutil.STATUS_ZOMBIE:
            return False
        born = process.create_time()
    except (psutil.AccessDenied, OSError):
        return True
    except (psutil.Error, ValueError, OverflowError):
        return False
    started = _seconds(entry.get("startedAt"))
    return not started or born <= started + _CLOCK_SLACK


def _has_start_ticks(pid: int, ticks: str) -> bool:
    """Ticks since boot tell even if the clock has moved."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return False
    return state != b"Z" and fields[18:19] == [ticks.encode()]
