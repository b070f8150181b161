"""Explains why the context shrank between two consecutive requests with no compaction between them."""

from .. import words
from ..model.index import any_between
from ..model.session import Session
from ..transcript.entry import Flag, Request
from .restarts import Restarts

_LONG_PAUSE_SECONDS = 3600  # Claude Code has been observed to clear old tool results or thinking after this long.


def cause_of_drop(session: Session, restarts: Restarts, before: Request, after: Request) -> str:
    """Return the likely cause of a drop in context size between two requests, or "" if the transcript shows none.

    The cause is certain only when the transcript records that something was cleared.
    """
    index = session.index
    if any_between(index.rows_flagged(Flag.TRIMMED), before.row, after.row):
        return "old tool results were cleared"
    if any_between(list(index.thinking_drops), before.row, after.row):
        return "earlier thinking was dropped"
    if restarts.between(before.row, after.row):
        return "after a resume"
    if (pause := index.time[after.row] - index.time[before.row]) >= _LONG_PAUSE_SECONDS:
        return f"after a pause of {words.duration(pause)}, when Claude Code may clear old results or thinking"
    if before.model != after.model:
        return "a different model counted the tokens"
    opener = session.tree.opener[before.row]
    thinking_tokens = sum(request.thinking for request in index.requests.between(opener, before.row))
    if opener != session.tree.opener[after.row] and thinking_tokens >= before.tokens - after.tokens:
        return "at a new turn, when some models drop the last turn's thinking"
    return ""
