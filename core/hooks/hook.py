"""Provides the hook's only entry point. If anything fails here, Claude Code continues as if there were no hook."""

from collections.abc import Callable

from .deadline import run_with_timeout
from .fast_path import can_skip, record_run

_INPUT_TIMEOUT_SECONDS = 2


def answer(read_input: Callable[[], bytes], *, heals: bool = False) -> bytes:
    """Return the hook's output, which is empty for a healthy session.

    The caller must exit without waiting for threads, because one that timed out may still be running.
    """
    data = run_with_timeout(_INPUT_TIMEOUT_SECONDS, read_input)
    if data is None:
        return b""
    if can_skip(data):
        record_run()
        return b""
    from .dispatch import respond  # This import takes several times as long as the whole fast path.

    return respond(data, heals=heals)
