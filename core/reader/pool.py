"""Does the same work on many files, on several cores. It is for commands: a Textual app cannot start the pool."""

import gc
import os
import signal
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from .workers import MIN_BYTES_FOR_WORKERS, worker_count

Result = TypeVar("Result")
OnProgress = Callable[[float], object]  # is given the share that is done
Work = Callable[[Path, OnProgress], Iterable[Result]]

MIN_BYTES_FOR_POOL = 24 << 20  # bytes
_FILES_AT_ONCE = 8
_work: Work[Any]  # of this process, if it is in a pool


def ignore_progress(share: float) -> None:
    pass


def map_files(work: Work[Result], paths: list[Path], on_progress: OnProgress) -> Generator[Result]:
    """All the results of `work` on each file, in order. Those of a large file come as they are found.

    `work` must not raise, and it and its results must be able to go to another process.
    """
    sizes = list(map(_size, paths))
    total = max(sum(sizes), 1)
    # A large file keeps all the cores busy by itself.
    small = [path for path, size in zip(paths, sizes, strict=True) if size < MIN_BYTES_FOR_WORKERS]
    is_worth_it = (
        min(worker_count(), len(small)) > 1
        and sum(size for size in sizes if size < MIN_BYTES_FOR_WORKERS) >= MIN_BYTES_FOR_POOL
    )
    pooled = _in_a_pool(work, small if is_worth_it else [])
    done = 0

    def report(size: int, share: float) -> None:
        on_progress((done + size * share) / total)

    try:
        for path, size in zip(paths, sizes, strict=True):
            delivered = next(pooled, None) if size < MIN_BYTES_FOR_WORKERS else None
            yield from work(path, partial(report, size)) if delivered is None else delivered
            report(size, 1.0)
            done += size
    finally:
        pooled.close()


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # the work reports that
        return 0


def _in_a_pool(work: Work[Result], paths: list[Path]) -> Generator[list[Result]]:
    """It ends early if the pool cannot be started or breaks, and the caller then does the rest."""
    if not paths:
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor  # slow to import

    with suppress(OSError, NotImplementedError, BrokenExecutor), ExitStack() as cleanup:
        pool = ProcessPoolExecutor(worker_count(), initializer=_begin, initargs=(work,))
        cleanup.callback(pool.shutdown, cancel_futures=True)
        yield from pool.map(_do, paths, chunksize=max(1, min(_FILES_AT_ONCE, len(paths) // _FILES_AT_ONCE)))


def _begin(work: Work[Any]) -> None:
    import multiprocessing
    import threading

    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()  # or each collection walks all that was imported, and copies its pages
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl+C
    threading.Thread(target=end_with_the_parent, daemon=True).start()


def _do(path: Path) -> list[Any]:
    return list(_work(path, ignore_progress))
