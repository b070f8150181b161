"""Why the context was smaller at a request than at the one before, where no compaction came between."""

from .. import words
from ..model.index import any_between
from ..model.session import Session
from ..transcript.entry import Flag, Request
from .restarts import Restarts

_LONG_PAUSE = 3600  # seconds, after which clients have been seen to clear old results or thinking


def cause_of_drop(session: Session, restarts: Restarts, before: Request, after: Request) -> str:
    """What the transcript shows at that point, or "". Only a recorded clearing is certain."""
    index = session.index
    if any_between(index.rows_flagged(Flag.TRIMMED), before.row, after.row):
        return "old tool results were cleared"
    if any_between(list(index.thinking_drops), before.row, after.row):
        return "earlier thinking was dropped"
    if restarts.between(before.row, after.row):
        return "after a resume"
    if (pause := index.time[after.row] - index.time[before.row]) >= _LONG_PAUSE:
        return f"after a pause of {words.duration(pause)}, when the client may clear old results or thinking"
    if before.model != after.model:
        return "another model counted it"
    opener = session.tree.opener[before.row]
    thought = sum(request.thinking for request in index.requests.between(opener, before.row))
    if opener != session.tree.opener[after.row] and thought >= before.tokens - after.tokens:
        return "at a new turn, when some models drop the last turn's thinking"
    return ""
