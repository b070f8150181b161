"""Makes hook code fail open: it runs with a timeout, and a failure is only logged."""

import threading
from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")


def run_with_timeout(seconds: float, work: Callable[[], Result]) -> Result | None:
    """Return the result of `work`, or None if it raises or times out.

    After a timeout its thread keeps running, so the caller must exit without waiting for threads.
    """
    results: list[Result] = []
    errors: list[Exception] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if results:
        return results[0]
    from ..store import debug_log, paths  # Imported lazily, because they are slow to import.

    if errors:
        debug_log.log_failure("the hook", errors[0], paths.hook_log())
    else:
        debug_log.write_to_log(f"gave up after {seconds:g} s", paths.hook_log())
    return None
