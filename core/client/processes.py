"""Reads Claude Code's lists of processes and background jobs, which give each session's current status."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ..reader.checkpoint import FileStamp
from ..transcript.content import text_in
from ..transcript.decode import Json, load
from .jobs import Job, job_from
from .liveness import is_local_domain, is_running

# "unknown" is for a client in a container or on another machine, and "stopped" for a job whose process has ended.
Liveness = Literal["running", "unknown", "stopped"]

INPUT_NEEDED = "input needed"  # These two are values of Process.waiting_for, as Claude Code writes them.
PERMISSION_PROMPT = "permission prompt"
# The fields of a process entry. `doctor` and the lab's tour report any that is in neither set.
_READ_FIELDS = frozenset(
    {
        *("pid", "pidDomain", "procStart", "startedAt", "sessionId", "cwd", "name", "version", "entrypoint"),
        *(
            "status",
            "waitingFor",
            "statusUpdatedAt",
            "promptedAt",
            "kind",
            "jobId",
            "parkedJobId",
            "spare",
            "unwatched",
        ),
    }
)
_IGNORED_FIELDS = frozenset(
    {
        *("peerProtocol", "peerFeatures", "messagingSocketPath"),  # for messages between clients
        *("nameSource", "nameSince", "formerNames", "sessionSince", "updatedAt", "agent", "asksForConvertedSkills"),
    }
)
_MIN_TIMESTAMP = 1_700_000_000  # before Claude Code's first release, so any earlier time is invalid


class Process(NamedTuple):
    """A Claude Code process that has a session open, or a stopped background job that needs the user."""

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
    entry_point: str = ""
    liveness: Liveness = "running"
    # For a background session.
    job_id: str = ""
    moved_from: str = ""  # the id of the session that was moved to the background
    request: str = ""  # what the job needs from the user
    is_attached: bool = False
    terminal_pid: int = 0  # the terminal from which it was moved, which now only displays it

    @property
    def is_editor(self) -> bool:
        """Whether an editor or another program drives it. Such a client has no /resume."""
        return self.entry_point not in ("", "cli")


class ProcessList:
    """The open Claude Code sessions. The list is polled every second, so a file is reread only if it changed."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._roots = list(roots)
        self.folders = [root / "sessions" for root in self._roots]
        self.moves: dict[str, str] = {}  # Maps a background session's id to the id that it was moved from.
        self._cache: dict[str, tuple[FileStamp, Json]] = {}

    def running(self) -> list[Process]:
        """Return the processes that have a session open. Parked terminals and spare workers have none."""
        known, self._cache = self._cache, {}
        entries = [
            (entry, liveness)
            for root in self._roots
            for _, entry in self._read_each(_process_files(root), known)
            if (liveness := _liveness(entry, is_mounted=root != self._roots[0])) != "stopped"
        ]
        jobs = {
            Path(path).parent.name: (job_from(state), self._cache[path][0].modified)
            for root in self._roots
            for path, state in self._read_each(_job_files(root), known)
        }
        parked = {text_in(entry, "parkedJobId"): entry for entry, _ in entries if text_in(entry, "parkedJobId")}
        found = [
            _in_background(_process(entry, liveness), parked, jobs)
            for entry, liveness in entries
            if not text_in(entry, "parkedJobId") and not entry.get("spare")
        ]
        open_ids = {process.session_id for process in found}
        found += [
            _stopped_job(job_id, job, since)
            for job_id, (job, since) in jobs.items()
            if job.needs_input and job.session_id not in open_ids
        ]
        self.moves = {job.session_id: job.moved_from for job, _ in jobs.values()}
        self.moves |= {process.session_id: process.moved_from for process in found}
        return list(dict.fromkeys(found))

    def unknown_fields(self) -> set[str]:
        """Return the fields of the process entries that tipwatch neither reads nor ignores on purpose."""
        entries = self._read_each((path for root in self._roots for path in _process_files(root)), self._cache)
        return {field for _, entry in entries for field in entry} - _READ_FIELDS - _IGNORED_FIELDS

    def _read_each(self, paths: Iterable[str], known: dict[str, tuple[FileStamp, Json]]) -> Iterator[tuple[str, Json]]:
        for path in paths:
            with suppress(OSError):  # The process has just exited.
                stamp = FileStamp.of(os.stat(path))  # noqa: PTH116
                cached = known.get(path, (FileStamp(), {}))
                # A file that is only partly written does not parse, so its last content is used.
                if stamp != cached[0] and Path(path).is_file() and (entry := load(Path(path).read_bytes())):
                    cached = (stamp, entry)
                self._cache[path] = cached
                yield path, cached[1]


def _process_files(root: Path) -> list[str]:
    """Return the paths of the process entries. The key files in the same folder contain secrets, and are skipped."""
    return [path for path in _paths_in(root / "sessions") if path.endswith(".json")]


def _job_files(root: Path) -> list[str]:
    return [f"{folder}{os.sep}state.json" for folder in _paths_in(root / "jobs")]


def _paths_in(folder: Path) -> list[str]:
    try:
        return [f"{folder}{os.sep}{name}" for name in sorted(os.listdir(folder))]  # noqa: PTH208 (several times as fast)
    except OSError:  # Claude Code has not created the folder yet.
        return []


def _liveness(entry: Json, *, is_mounted: bool) -> Liveness:
    pid = entry.get("pid")
    if type(pid) is not int:
        return "stopped"
    if domain := text_in(entry, "pidDomain"):
        is_foreign = not is_local_domain(domain)
    else:  # Older clients record no domain. In another config folder, an unknown project suggests another machine.
        folder = text_in(entry, "cwd")
        is_foreign = is_mounted and bool(folder) and not os.path.isdir(folder)  # noqa: PTH112 (never raises)
    if is_foreign:
        return "unknown"
    return (
        "running" if is_running(pid, str(entry.get("procStart", "")), _seconds(entry.get("startedAt"))) else "stopped"
    )


def _process(entry: Json, liveness: Liveness) -> Process:
    is_background = entry.get("kind") == "bg"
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
        entry_point=text_in(entry, "entrypoint"),
        liveness=liveness,
        job_id=text_in(entry, "jobId") if is_background else "",
        is_attached=is_background and not entry.get("unwatched"),
    )


def _in_background(process: Process, parked: dict[str, Json], jobs: dict[str, tuple[Job, float]]) -> Process:
    """Add what a background process's parked terminal and job state say about it."""
    if terminal := parked.get(process.job_id):
        process = process._replace(moved_from=text_in(terminal, "sessionId"), terminal_pid=terminal["pid"])
    if process.job_id not in jobs:
        return process
    job, since = jobs[process.job_id]
    process = process._replace(moved_from=job.moved_from or process.moved_from)
    return _waiting(process, job, since) if job.needs_input and process.status == "idle" else process


def _stopped_job(job_id: str, job: Job, since: float) -> Process:
    process = Process(0, job.session_id, folder=job.folder, name=job.name, liveness="stopped", job_id=job_id)
    return _waiting(process._replace(moved_from=job.moved_from), job, since)


def _waiting(process: Process, job: Job, since: float) -> Process:
    return process._replace(
        status="waiting", waiting_for=INPUT_NEEDED, request=job.request, status_since=process.status_since or since
    )


def _seconds(milliseconds: Any) -> float:
    is_valid = isinstance(milliseconds, int | float) and _MIN_TIMESTAMP < milliseconds / 1000 < 4 * _MIN_TIMESTAMP
    return milliseconds / 1000 if is_valid else 0.0


def calling_client_pid(running: Callable[[], Iterable[Process]]) -> int:
    """Return the pid of the Claude Code process that is running this hook, or 0 if it is unknown.

    The nearest ancestor is chosen, because one Claude Code process may run inside another's shell.
    """
    if (pid_text := os.environ.get("CLAUDE_PID", "")).isdecimal():
        return int(pid_text)
    listed = {process.pid for process in running() if process.liveness == "running"}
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


def flag_value(flag: str, arguments: list[str]) -> str:
    return next((value for name, value in pairwise(arguments) if name == flag), "")


def foreground_terminal_of(pid: int) -> str:
    """Return the terminal device of a process, or "" if it has none or is suspended."""
    import psutil

    if sys.platform != "win32":
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if process.status() != psutil.STATUS_STOPPED:
                return process.terminal() or ""
    return ""


def ancestors_of(pid: int) -> list[int]:
    """Return the pids of a process's ancestors, nearest first."""
    import psutil

    try:
        return [parent.pid for parent in psutil.Process(pid).parents()]
    except (psutil.Error, OSError):
        return []
