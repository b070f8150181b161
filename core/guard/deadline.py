"""Work inside Claude Code fails open: it gets a deadline, and a failure costs only a line in the log."""

import threading
from collections.abc import Callable
from typing import TypeVar

from ..store import paths
from ..store.debug_log import log_failure, write_to_log

Result = TypeVar("Result")


def within(seconds: float, work: Callable[[], Result]) -> Result | None:
    """The result of `work`, or None if it fails or takes too long. The caller must exit without waiting for threads."""
    results: list[Result] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            log_failure("the hook", error, paths.hook_log())

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        write_to_log(f"gave up after {seconds:g} s", paths.hook_log())
    return results[0] if results else None
