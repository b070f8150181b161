"""Builds the report that is printed when tipwatch crashes."""

from tipwatch.core.errors import stack_frames
from tipwatch.core.store.debug_log import log_failure


def crash_report(error: BaseException) -> str:
    """Log an exception and return a report of its type and stack. Its text or variables could quote a transcript."""
    log_failure("tipwatch", error)
    heading = f"tipwatch stopped on a bug of its own ({type(error).__name__}). No transcript was changed."
    return "\n  ".join([heading, *stack_frames(error)])
