"""Finds a session's prompt cache misses, and estimates when its cache expires."""

from typing import NamedTuple

from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Request
from .index import any_between, between
from .requests import Requests
from .session import Session

_MIN_REWRITTEN_TOKENS = 5_000
_MAX_REQUESTS_SEARCHED = 20
_SHORT_TTL_SECONDS = 300
_LONG_TTL_SECONDS = 3600


class CacheMiss(NamedTuple):
    """Describes a request that read less than half of what the previous one had cached, and rewrote it."""

    position: int  # The position among the session's requests.
    request: Request
    idle: float
    expected: bool  # The cache had expired, or something changed that always invalidates it.
    wasted: int


def lifetime(requests: Requests | list[Request], position: int) -> int:
    """Return how many seconds the prompt cache stays valid after a request.

    Only a request that writes to the cache records the lifetime, so the most recent such request is used.
    """
    recent = reversed(requests[max(0, position - _MAX_REQUESTS_SEARCHED) : position + 1])
    is_long = next((request.long_cache for request in recent if request.cache_write), False)
    return _LONG_TTL_SECONDS if is_long else _SHORT_TTL_SECONDS


def expiry_after(session: Session, requests: Requests) -> float:
    """Return the time at which the prompt cache expires, or 0 if the last request did not use the cache."""
    if not requests or not requests[-1].cache_read + requests[-1].cache_write:
        return 0.0
    row = requests[-1].row
    # The lifetime counts from the start of the request, which is best approximated by the entry before the reply.
    sent = session.index.time[session.tree.up[row]] if session.tree.up[row] != NONE else 0.0
    answered = session.index.time[row]
    started = sent if 0 < answered - sent < _SHORT_TTL_SECONDS else answered
    return started + lifetime(requests, len(requests) - 1)


def find_misses(session: Session, requests: Requests, discontinuities: list[int]) -> list[CacheMiss]:
    if requests.is_constant:
        return []
    index = session.index
    invalidating_rows = sorted(
        {*index.compactions, *session.restarts(), *session.index.rows_flagged(Flag.TRIMMED | Flag.TOOLS_CHANGED)}
    )
    misses = []
    for position in discontinuities:
        before, request = requests[position - 1], requests[position]
        cached = before.cache_read + before.cache_write  # Some gateways cache only a small part of the context.
        wasted = min(request.cache_write, cached - request.cache_read)
        if request.cache_read * 2 >= cached or wasted < _MIN_REWRITTEN_TOKENS:
            continue
        idle = index.time[request.row] - index.time[before.row]
        expected = (
            idle > lifetime(requests, position - 1)
            or (before.model, before.effort) != (request.model, request.effort)
            or any_between(invalidating_rows, before.row, request.row)
            or session.request_at(session.tree.up[request.row]) != before  # The tip moved.
            or any(call.effect == Effect.LOAD_TOOLS for call in between(index.calls, before.row, request.row - 1))
        )
        misses.append(CacheMiss(position, request, idle, expected, wasted))
    return misses
