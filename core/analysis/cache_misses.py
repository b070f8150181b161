"""Finds streaks of prompt cache misses, which the `cache-churn` and `thinking-lost` rules interpret differently."""

from itertools import pairwise
from typing import Any, NamedTuple

from .. import words
from ..model.prompt_cache import CacheMiss
from .analysis import Analysis


class MissStreak(NamedTuple):
    """A series of unexplained cache misses, on consecutive requests or at the starts of consecutive turns."""

    misses: list[CacheMiss]
    running: int  # the longest run of misses on consecutive requests
    idle_before: float  # seconds of idle time before the streak
    since: int  # the position of the first request after that idle time

    def evidence(self, analysis: Analysis) -> dict[str, Any]:
        reason = next((miss.request.miss_reason for miss in reversed(self.misses) if miss.request.miss_reason), None)
        return {
            "misses": len(self.misses),
            "tokens_wasted": sum(miss.wasted for miss in self.misses),
            "last_line": analysis.index.line[self.misses[-1].request.row],
            "api_reason": reason,
        }

    def cost(self) -> str:
        wasted = words.tokens(sum(miss.wasted for miss in self.misses))
        reason = " The API's reason: {api_reason}." if any(miss.request.miss_reason for miss in self.misses) else ""
        return f"{len(self.misses)} requests wrote {wasted} tokens to the cache again.{reason}"

    def is_ongoing(self, analysis: Analysis) -> bool:
        last = self.misses[-1]
        if last.position >= len(analysis.requests) - 2:
            return True
        opener = analysis.tree.opener
        return self.running < len(self.misses) and opener[last.request.row] == opener[analysis.requests[-1].row]

    def is_recorded(self, analysis: Analysis) -> bool:
        """Return whether the transcript records that thinking was dropped during this streak of cache misses."""
        return any(
            self.misses[0].request.row <= row <= self.misses[-1].request.row for row in analysis.index.thinking_drops
        )

    def follows_idle(self, analysis: Analysis) -> bool:
        """Return whether this streak of cache misses follows a long idle period and suggests lost thinking.

        It does if the context has shrunk, or if the model used thinking earlier and no request has hit the cache since.
        """
        if self.idle_before < analysis.limits.idle_minutes * 60 or len(self.misses) < 2:
            return False
        requests = analysis.requests[max(self.since - 1, 0) : self.misses[-1].position + 1]
        has_shrunk = any(after.tokens < before.tokens + before.output for before, after in pairwise(requests))
        never_recovered = self.misses[0].position == self.since + 1 and self.running >= analysis.limits.cache_misses
        used_thinking = any(request.thinking for request in analysis.requests[: self.since])
        return has_shrunk or (never_recovered and used_thinking)

    def turns(self, analysis: Analysis) -> int:
        return len({analysis.tree.opener[miss.request.row] for miss in self.misses})


def find_streaks(analysis: Analysis) -> list[MissStreak]:
    streaks: list[MissStreak] = []
    previous: CacheMiss | None = None
    consecutive = 0
    for miss in analysis.misses:
        if miss.expected:
            consecutive = 0
        else:
            consecutive = consecutive + 1 if previous and previous.position + 1 == miss.position else 1
            predecessor = previous if previous and _continues_streak(analysis, previous, miss) else None
            if predecessor is None:
                streaks.append(MissStreak([], 0, 0, miss.position))
            elif predecessor.expected:
                streaks.append(MissStreak([], 0, predecessor.idle, predecessor.position))
            streaks[-1].misses.append(miss)
            streaks[-1] = streaks[-1]._replace(running=max(streaks[-1].running, consecutive))
        previous = miss
    return streaks


def _continues_streak(analysis: Analysis, earlier: CacheMiss, later: CacheMiss) -> bool:
    """Return whether a cache miss continues a streak: it is on the next request or at the start of the next turn.

    Right after a long idle period, one turn without a miss may come between the two.
    """
    turns = analysis.tree.turns
    requests = analysis.requests
    if later.position == earlier.position + 1:
        return True
    starts_turn = turns[later.request.row] != turns[requests[later.position - 1].row]
    allowed = 2 if earlier.idle >= analysis.limits.idle_minutes * 60 else 1
    return starts_turn and 0 < turns[later.request.row] - turns[earlier.request.row] <= allowed
