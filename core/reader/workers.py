"""Scans a large file on several cores. Run as a module, this is one worker.

Plain child processes on pipes: multiprocessing fails to start inside a Textual app, and a worker whose
parent has gone ends by itself at its next write.
"""

import gc
import os
import sys
from collections.abc import Generator
from contextlib import ExitStack, suppress
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from ..system.files import open_to_read
from .batch import Batch
from .columns import pack, unpack
from .scan import RANGE, scan

if TYPE_CHECKING:
    from subprocess import Popen

WORTH_WORKERS = 48 << 20  # below this, starting them costs more than they save
_MOST = 4  # one process takes in what they all find
# Or glibc hands each block's memory back to the system, and faults it in again for the next.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(RANGE), "MALLOC_MMAP_THRESHOLD_": str(RANGE)}


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST)


def batches(file: BinaryIO, start: int, stop: int) -> Generator[Batch]:
    """The batches between two offsets, in order. Whatever a worker fails to deliver is scanned here."""
    with ExitStack() as cleanup:
        workers = _start(file, start, stop, cleanup) if stop - start >= WORTH_WORKERS else []
        for number, offset in enumerate(range(start, stop, RANGE)):
            batch = _receive(workers[number % len(workers)]) if workers else None
            yield batch or scan(file, offset, min(offset + RANGE, stop))


def _start(file: BinaryIO, start: int, stop: int, cleanup: ExitStack) -> list["Popen[bytes]"]:
    import subprocess  # neither a small file nor a worker needs it

    count = worker_count()
    if count < 2:
        return []
    workers = []
    with suppress(OSError):  # the caller scans for itself if they cannot be started
        for number in range(count):
            plan = (os.fstat(file.fileno()).st_ino, start + number * RANGE, stop, count * RANGE)
            worker = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, file.name, *map(str, plan)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                pipesize=1 << 20,
                env=os.environ | _KEEP_MEMORY,
            )
            cleanup.enter_context(worker)
            cleanup.callback(worker.kill)
            workers.append(worker)
    return workers if len(workers) == count else []


def _receive(worker: "Popen[bytes]") -> Batch | None:
    try:
        return unpack(cast(BufferedReader, worker.stdout), Batch)
    except EOFError:
        return None


def _work(path: Path, inode: int, start: int, stop: int, step: int) -> None:
    gc.disable()  # nothing here makes a cycle
    if hasattr(os, "nice"):
        os.nice(5)  # keys come first
    with open_to_read(path) as file:
        if os.fstat(file.fileno()).st_ino != inode:
            return  # replaced since the parent opened it
        for offset in range(start, stop, step):
            sys.stdout.buffer.writelines(pack(scan(file, offset, min(offset + RANGE, stop))))
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _work(Path(sys.argv[1]), *map(int, sys.argv[2:]))
