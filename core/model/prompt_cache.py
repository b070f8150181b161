"""How the prompt cache served a session."""

from typing import NamedTuple

from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Request
from .index import any_between, between
from .requests import Requests
from .session import Session

_WORTH_CACHING = 10_000
_REQUESTS_SEARCHED = 20
_SHORT_LIFETIME, _LONG_LIFETIME = 300, 3600  # seconds


class CacheMiss(NamedTuple):
    """A request that read under half of the context before it from the cache, and wrote it there again."""

    position: int  # among the session's requests
    request: Request
    idle: float
    expected: bool  # the cache had expired, or something changed that always empties it
    wasted: int


def lifetime(requests: Requests | list[Request], position: int) -> int:
    """For how many seconds the cache outlives a request. One that writes nothing does not say, so look back."""
    recent = reversed(requests[max(0, position - _REQUESTS_SEARCHED) : position + 1])
    is_long = next((request.long_cache for request in recent if request.cache_write), False)
    return _LONG_LIFETIME if is_long else _SHORT_LIFETIME


def expiry_after(session: Session, requests: Requests) -> float:
    """0 if the last of the requests made no use of the cache."""
    if not requests or not requests[-1].cache_read + requests[-1].cache_write:
        return 0.0
    row = requests[-1].row
    # The lifetime counts from the start of the request, and the entry before the reply is the nearest sign of that.
    sent = session.index.time[session.tree.up[row]] if session.tree.up[row] != NONE else 0.0
    answered = session.index.time[row]
    return (sent if 0 < answered - sent < _SHORT_LIFETIME else answered) + lifetime(requests, len(requests) - 1)


def find_misses(session: Session, requests: Requests, discontinuities: list[int]) -> list[CacheMiss]:
    index = session.index
    causes = sorted(
        {*index.compactions, *session.restarts(), *session.index.rows_flagged(Flag.TRIMMED | Flag.TOOLS_CHANGED)}
    )
    misses = []
    for position in discontinuities:
        before, request = requests[position - 1], requests[position]
        if request.cache_read * 2 >= before.tokens or not request.cache_write or before.tokens < _WORTH_CACHING:
            continue
        idle = index.time[request.row] - index.time[before.row]
        expected = (
            idle > lifetime(requests, position - 1)
            or (before.model, before.effort) != (request.model, request.effort)
            or any_between(causes, before.row, request.row)
            or session.request_at(session.tree.up[request.row]) != before  # the tip moved
            or not before.cache_read + before.cache_write
            or any(call.effect == Effect.LOAD_TOOLS for call in between(index.calls, before.row, request.row - 1))
        )
        wasted = max(0, min(request.cache_write, before.tokens - request.cache_read))
        misses.append(CacheMiss(position, request, idle, expected, wasted))
    return misses
