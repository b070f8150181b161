"""Runs one function on many files in a process pool. Only commands may use the pool: a Textual app cannot start it."""

import gc
import os
import signal
from collections.abc import Callable, Generator, Iterable
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .workers import MIN_BYTES_FOR_WORKERS, worker_count

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

Result = TypeVar("Result")
OnProgress = Callable[[float], object]  # called with the fraction completed
Work = Callable[[Path, OnProgress], Iterable[Result]]

MIN_BYTES_FOR_POOL = 24 << 20
_MAX_FILES_PER_TASK = 8
_work: Work[Any]  # set only in a pool's worker process


def ignore_progress(fraction: float) -> None:
    pass


def map_files(
    work: Work[Result], paths: list[Path], on_progress: OnProgress, *, parallel: bool = True
) -> Generator[Result]:
    """Run `work` on each file, and yield all the results in order. A large file's results are streamed.

    `work` must not raise, and both it and its results must be picklable.
    """
    sizes = list(map(_size, paths))
    total = max(sum(sizes), 1)
    # A large file keeps all the cores busy by itself.
    small = [path for path, size in zip(paths, sizes, strict=True) if size < MIN_BYTES_FOR_WORKERS]
    small_bytes = sum(size for size in sizes if size < MIN_BYTES_FOR_WORKERS)
    use_pool = parallel and min(worker_count(), len(small)) > 1 and small_bytes >= MIN_BYTES_FOR_POOL
    pooled = _map_in_pool(work, small if use_pool else [])
    done = 0

    def report(size: int, fraction: float) -> None:
        on_progress((done + size * fraction) / total)

    try:
        for path, size in zip(paths, sizes, strict=True):
            results = next(pooled, None) if size < MIN_BYTES_FOR_WORKERS else None
            if results is None:
                yield from work(path, partial(report, size))
            else:
                yield from results
            report(size, 1.0)
            done += size
    finally:
        pooled.close()


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:  # The work function reports the error.
        return 0


def _map_in_pool(work: Work[Result], paths: list[Path]) -> Generator[list[Result]]:
    """Yield each file's results from a process pool.

    Stop early if the pool cannot start or breaks. The caller then processes the remaining files itself.
    """
    if not paths:
        return
    import multiprocessing  # These two are slow to import.
    from concurrent.futures import ProcessPoolExecutor

    # RuntimeError covers a broken pool, a system without semaphores, and a thread that cannot start.
    with suppress(OSError, RuntimeError), ExitStack() as cleanup:
        cleanup.callback(_stop_workers, multiprocessing.active_children())
        pool = ProcessPoolExecutor(worker_count(), initializer=_init_worker, initargs=(work,))
        cleanup.callback(pool.shutdown, cancel_futures=True)
        yield from pool.map(
            _process_file, paths, chunksize=max(1, min(_MAX_FILES_PER_TASK, len(paths) // _MAX_FILES_PER_TASK))
        )


def _stop_workers(others: "list[BaseProcess]") -> None:
    """Stop the workers of a pool that failed to start them all. They wait for work, and Python would wait for them."""
    import multiprocessing

    for worker in multiprocessing.active_children():
        if worker not in others:
            worker.kill()


def _init_worker(work: Work[Any]) -> None:
    import multiprocessing
    import threading

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.freeze()  # Otherwise every garbage collection walks the imported objects and copies their memory pages.
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent handles Ctrl+C.
    threading.Thread(target=exit_with_parent, daemon=True).start()


def _process_file(path: Path) -> list[Any]:
    return list(_work(path, ignore_progress))
