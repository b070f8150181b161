"""Scans a large file on several cores. When run as a module, it acts as one worker.

The workers are plain child processes with pipes, because multiprocessing fails to start inside a Textual app.
If the parent dies, a worker exits at its next write.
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

MIN_BYTES_FOR_WORKERS = 48 << 20  # For less, starting workers costs more time than it saves.
_MAX_WORKERS = 4  # A single parent process has to merge the output of all the workers.


def worker_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return min(len(os.sched_getaffinity(0)), _MAX_WORKERS)
    return min(os.cpu_count() or 1, _MAX_WORKERS)


def batches(file: BinaryIO, start: int, stop: int) -> Generator[Batch]:
    """Yield the batches between two offsets, in order. If a worker fails, scan its ranges in this process."""
    with ExitStack() as cleanup:
        pipes = _start_workers(file, start, stop, cleanup) if stop - start >= MIN_BYTES_FOR_WORKERS else []
        for number, offset in enumerate(range(start, stop, RANGE)):
            batch = _receive(pipes[number % len(pipes)]) if pipes else None
            yield batch or scan(file, offset, min(offset + RANGE, stop))


def _start_workers(file: BinaryIO, start: int, stop: int, cleanup: ExitStack) -> list[BufferedReader]:
    count = worker_count()
    if count < 2:
        return []
    pipes = []
    with suppress(OSError):  # If the workers cannot start, the caller scans the file itself.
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
    gc.disable()  # Scanning creates no reference cycles.
    # After freeing one allocation this large, glibc stops returning each block's memory to the system.
    bytes(RANGE)
    if hasattr(os, "nice"):
        os.nice(5)  # Keep the dashboard responsive to key presses.
    with open_shared(path) as file:
        if os.fstat(file.fileno()).st_ino != inode:
            return  # The file was replaced after the parent opened it.
        for offset in range(start, stop, step):
            batch = scan(file, offset, min(offset + RANGE, stop))
            output.write(b"".join(pack(batch)))  # Write once, because each write wakes the parent.
            output.flush()


if __name__ == "__main__":
    _work(Path(sys.argv[1]), map(int, sys.argv[2:]), sys.stdout.buffer)
