"""Scans a large file on several cores. Run as a module, this is one worker.

Plain child processes on pipes: multiprocessing fails to start inside a Textual app, and a worker whose
parent has gone ends by itself at its next write.
"""

import gc
import os
import sys
from collections.abc import Generator, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from ..system.children import can_fork, forked, spawned
from ..system.files import open_shared
from .batch import Batch
from .columns import pack, unpack
from .scan import RANGE, scan

MIN_BYTES_FOR_WORKERS = 48 << 20  # below this, starting them costs more than they save
_MOST = 4  # one process takes in what they all find


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST)


def batches(file: BinaryIO, start: int, stop: int) -> Generator[Batch]:
    """The batches between two offsets, in order. Whatever a worker fails to deliver is scanned here."""
    with ExitStack() as cleanup:
        pipes = _start(file, start, stop, cleanup) if stop - start >= MIN_BYTES_FOR_WORKERS else []
        for number, offset in enumerate(range(start, stop, RANGE)):
            batch = _receive(pipes[number % len(pipes)]) if pipes else None
            yield batch or scan(file, offset, min(offset + RANGE, stop))


def _start(file: BinaryIO, start: int, stop: int, cleanup: ExitStack) -> list[BufferedReader]:
    count = worker_count()
    if count < 2:
        return []
    pipes = []
    with suppress(OSError):  # the caller scans for itself if they cannot be started
        for number in range(count):
            plan = (os.fstat(file.fileno()).st_ino, start + number * RANGE, stop, count * RANGE)
            if can_fork():
                worker = forked(partial(_work, Path(file.name), plan))
            else:
                worker = spawned(__name__, file.name, *map(str, plan))
            pipes.append(cleanup.enter_context(worker))
    return pipes if len(pipes) == count else []


def _receive(pipe: BufferedReader) -> Batch | None:
    try:
        return unpack(pipe, Batch)
    except EOFError:
        return None


def _work(path: Path, plan: Iterable[int], output: BinaryIO) -> None:
    inode, start, stop, step = plan
    gc.disable()  # nothing here makes a cycle
    bytes(RANGE)  # once it has freed so much at once, glibc no longer hands each block's memory back to the system
    if hasattr(os, "nice"):
        os.nice(5)  # keys come first
    with open_shared(path) as file:
        if os.fstat(file.fileno()).st_ino != inode:
            return  # replaced since the parent opened it
        for offset in range(start, stop, step):
            batch = scan(file, offset, min(offset + RANGE, stop))
            output.write(b"".join(pack(batch)))  # at once, as each write wakes the parent
            output.flush()


if __name__ == "__main__":
    _work(Path(sys.argv[1]), map(int, sys.argv[2:]), sys.stdout.buffer)
