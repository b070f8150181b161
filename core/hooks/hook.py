"""The hook's one entry point. Whatever goes wrong in here, the client carries on as if there were no hook."""

from collections.abc import Callable

from .deadline import run_with_timeout
from .fast_path import can_skip

_SECONDS_FOR_INPUT = 2


def answer(read_input: Callable[[], bytes], *, heals: bool = False) -> bytes:
    """What to print, which on a healthy session is nothing. The caller must exit without waiting for threads."""
    data = run_with_timeout(_SECONDS_FOR_INPUT, read_input)
    if data is None or can_skip(data):
        return b""
    from .dispatch import respond  # it takes several times as long to import as all of the above takes to run

    return respond(data, heals=heals)
