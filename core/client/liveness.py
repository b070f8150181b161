"""Decides whether a process in Claude Code's list is still running. Its entry remains after a kill or a power cut."""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_CLOCK_TOLERANCE_SECONDS = 120
_HAS_PROC = Path("/proc/self/stat").exists()


def is_local_domain(domain: str) -> bool:
    """Return whether the pids of a `pidDomain` refer to this system's processes.

    They do not if the client runs on another system, on another machine, or in a container's own pid namespace.
    """
    system, _, rest = domain.partition(":")
    if system[:3] != sys.platform[:3]:
        return False
    machine, _, namespace = rest.partition(":")
    own_machine, own_namespace = _own_linux_domain()
    if namespace and own_namespace and namespace != own_namespace:
        return False
    return not (machine and own_machine) or machine == own_machine


@cache
def _own_linux_domain() -> tuple[str, str]:
    """Return this system's machine id and pid namespace. Each is "" if the system has none."""
    machine = namespace = ""
    with suppress(OSError):
        machine = Path("/etc/machine-id").read_text().strip()
    with suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")  # noqa: PTH115 (the target is not a path)
    return machine, namespace


def is_running(pid: int, start_ticks: str, started: float) -> bool:
    """Return whether a local process is running. Its start time must match, because a pid can be reused."""
    if _HAS_PROC and start_ticks.isdigit():
        return _has_start_ticks(pid, start_ticks)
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
    return not started or created <= started + _CLOCK_TOLERANCE_SECONDS


def _has_start_ticks(pid: int, ticks: str) -> bool:
    """Return whether a live process started at the given tick since boot. Clock changes do not affect ticks."""
    try:
        state, *fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except (OSError, ValueError):
        return False
    return state != b"Z" and fields[18:19] == [ticks.encode()]
