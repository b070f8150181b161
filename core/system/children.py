"""Child processes that write to a pipe. Each is killed when its pipe is no longer wanted."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import BinaryIO, cast

_PIPE_SIZE = 1 << 20  # so that a child seldom waits


def can_fork() -> bool:
    """A fork has nothing to import, but it is safe only on Linux and with no other thread."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def forked(work: Callable[[BinaryIO], None]) -> Iterator[BufferedReader]:
    if sys.platform != "linux":
        raise NotImplementedError
    import fcntl
    import signal

    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe:
        with os.fdopen(writing, "wb") as output:
            fcntl.fcntl(output, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
            if not (pid := os.fork()):
                try:
                    pipe.close()
                    work(output)
                finally:
                    os._exit(0)  # never back into the parent's code
        try:
            yield pipe
        finally:
            with suppress(ProcessLookupError, ChildProcessError):  # a program that embeds us may reap its children
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


@contextmanager
def spawned(module: str, *arguments: str) -> Iterator[BufferedReader]:
    """A new Python that runs a module. The pipe is its standard output."""
    from subprocess import DEVNULL, PIPE, Popen  # slow to import

    command = [sys.executable, "-P", "-m", module, *arguments]
    with Popen(command, stdin=DEVNULL, stdout=PIPE, stderr=DEVNULL, pipesize=_PIPE_SIZE) as child:
        try:
            yield cast(BufferedReader, child.stdout)
        finally:
            child.kill()
