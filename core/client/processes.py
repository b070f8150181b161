"""Which processes have which sessions open, from the client's own list of them."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..transcript.content import text_in
from ..transcript.decode import Json, load

_CLOCK_SLACK = 120
_FIRST_RELEASE_MS = 1_700_000_000_000


class Process(NamedTuple):
    pid: int
    session_id: str
    version: str


def running(roots: Iterable[Path]) -> list[Process]:
    """The listed processes that are really alive: an entry outlasts a kill or a power cut."""
    found = []
    # Only *.json: the key files beside them are secrets.
    for path in (path for root in roots for path in sorted(root.glob("sessions/*.json"))):
        with suppress(OSError):
            listed = (load(path.read_bytes()) if path.is_file() else None) or {}
            if isinstance(pid := listed.get("pid"), int) and _alive(pid, listed):
                found.append(Process(pid, text_in(listed, "sessionId"), text_in(listed, "version")))
    return found


def own_ancestors() -> set[int]:
    """The processes that started this one. In a hook, the client is among them."""
    import psutil

    return {parent.pid for parent in psutil.Process().parents()}


def _alive(pid: int, listed: Json) -> bool:
    import psutil  # slow to import, and not needed while nothing runs

    try:
        process = psutil.Process(pid)  # reads, and never signals
        if process.status() == psutil.STATUS_ZOMBIE:
            return False
        born = process.create_time()
    except psutil.AccessDenied:
        return True
    except (psutil.Error, ValueError, OverflowError):
        return False
    # After a restart another program may have the number. Ticks since boot tell even if the clock has moved.
    if (ticks := str(listed.get("procStart", ""))).isdigit():
        with suppress(OSError, IndexError):
            return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19] == ticks.encode()
    started = listed.get("startedAt")
    return not isinstance(started, int) or started < _FIRST_RELEASE_MS or born <= started / 1000 + _CLOCK_SLACK
