"""How the prompt cache served a session."""

from typing import NamedTuple

from ..transcript.entry import Flag, Request
from .index import any_between
from .session import Session

_WORTH_CACHING = 10_000
_REQUESTS_SEARCHED = 20
_SHORT_LIFETIME, _LONG_LIFETIME = 300, 3600  # seconds


class Miss(NamedTuple):
    """A request that read under half of the context before it from the cache, and wrote it there again."""

    position: int  # among the session's requests
    request: Request
    idle: float
    expected: bool  # the cache had expired, or something changed that always empties it
    wasted: int


def lifetime(requests: list[Request], position: int) -> int:
    """For how many seconds the cache outlives a request. One that writes nothing does not say, so look back."""
    recent = reversed(requests[max(0, position - _REQUESTS_SEARCHED) : position + 1])
    is_long = next((request.long_cache for request in recent if request.cache_write), False)
    return _LONG_LIFETIME if is_long else _SHORT_LIFETIME


def find_misses(session: Session, requests: list[Request], irregular: list[int]) -> list[Miss]:
    index = session.index
    causes = sorted({*index.compactions, *session.restarts(), *session.index.rows_flagged(Flag.TRIMMED)})
    misses = []
    for position in irregular:
        before, request = requests[position - 1], requests[position]
        if request.cache_read * 2 >= before.tokens or not request.cache_write or before.tokens < _WORTH_CACHING:
            continue
        idle = index.time[request.row] - index.time[before.row]
        expected = (
            idle > lifetime(requests, position - 1)
            or (before.model, before.effort) != (request.model, request.effort)
            or any_between(causes, before.row, request.row)
            or session.request_at(session.tree.up[request.row]) is not before  # the tip moved
            or not before.cache_read + before.cache_write
        )
        wasted = max(0, min(request.cache_write, before.tokens - request.cache_read))
        misses.append(Miss(position, request, idle, expected, wasted))
    return misses
