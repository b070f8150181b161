"""Starts child processes that write to a pipe. Each child is killed when its context manager exits."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import BinaryIO, cast

_PIPE_SIZE = 1 << 20  # large, so that a child seldom blocks on a write


def can_fork() -> bool:
    """Return whether forking is safe: only on Linux, and with no other thread. A fork saves the cost of imports."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def forked(work: Callable[[BinaryIO], None]) -> Iterator[BufferedReader]:
    if sys.platform != "linux":
        raise NotImplementedError
    import fcntl
    import signal

    read_fd, write_fd = os.pipe()
    with os.fdopen(read_fd, "rb") as pipe:
        with os.fdopen(write_fd, "wb") as output:
            fcntl.fcntl(output, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
            if not (pid := os.fork()):
                try:
                    pipe.close()
                    work(output)
                finally:
                    os._exit(0)  # The child must never return into the parent's code.
        try:
            yield pipe
        finally:
            # A program that embeds tipwatch may already have reaped the child.
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


@contextmanager
def spawned(module: str, *arguments: str) -> Iterator[BufferedReader]:
    """Run a module in a new Python process, and yield a pipe from its standard output."""
    from subprocess import DEVNULL, PIPE, Popen  # slow to import

    command = [sys.executable, "-P", "-m", module, *arguments]
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, pipesize=_PIPE_SIZE) as child:
        try:
            yield cast(BufferedReader, child.stdout)
        finally:
            child.kill()
