"""The hook's one entry point. Whatever goes wrong in here, the client carries on as if there were no hook."""

from collections.abc import Callable

from .deadline import within
from .fast_path import is_of_no_concern

_SECONDS_FOR_INPUT = 2


def answer(read_input: Callable[[], bytes], *, heals: bool = False) -> bytes:
    """What to print, which on a healthy session is nothing. The caller must exit without waiting for threads."""
    data = within(_SECONDS_FOR_INPUT, read_input)
    if data is None or is_of_no_concern(data):
        return b""
    from .dispatch import respond  # it takes several times as long to import as all of the above takes to run

    return respond(data, heals=heals)
