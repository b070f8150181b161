"""What is printed when tipwatch itself fails."""

from tipwatch.core.errors import stack_frames
from tipwatch.core.store.debug_log import log_failure


def crash_report(error: BaseException) -> str:
    """Where it happened and nothing more: an exception's text or variables could quote a transcript."""
    log_failure("tipwatch", error)
    heading = f"tipwatch stopped on a bug of its own ({type(error).__name__}). No transcript was changed."
    return "\n  ".join([heading, *stack_frames(error)])
