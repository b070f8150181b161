"""Cache misses that go on, which two rules read in different ways."""

from itertools import pairwise
from typing import Any, NamedTuple

from .. import words
from ..model.prompt_cache import CacheMiss
from .analysis import Analysis


class MissStreak(NamedTuple):
    """Misses that nothing explains, on requests in a row or at the starts of turns in a row."""

    misses: list[CacheMiss]
    running: int  # the most on requests in a row
    idle_before: float  # the pause that it followed
    since: int  # the position of the first request after that pause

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

    def goes_on(self, analysis: Analysis) -> bool:
        last = self.misses[-1]
        if last.position >= len(analysis.requests) - 2:
            return True
        opener = analysis.tree.opener
        return self.running < len(self.misses) and opener[last.request.row] == opener[analysis.requests[-1].row]

    def is_recorded(self, analysis: Analysis) -> bool:
        """Whether the transcript itself says that reasoning was dropped during these misses."""
        return any(
            self.misses[0].request.row <= row <= self.misses[-1].request.row for row in analysis.index.thinking_drops
        )

    def follows_idle(self, analysis: Analysis) -> bool:
        """After an idle hour. Either the context has lost something, or no request has hit the cache since."""
        if self.idle_before < analysis.limits.idle_minutes * 60 or len(self.misses) < 2:
            return False
        requests = analysis.requests[max(self.since - 1, 0) : self.misses[-1].position + 1]
        has_shrunk = any(after.tokens < before.tokens + before.output for before, after in pairwise(requests))
        never_recovered = self.misses[0].position == self.since + 1 and self.running >= analysis.limits.cache_misses
        had_thought = any(request.thinking for request in analysis.requests[: self.since])
        return has_shrunk or (never_recovered and had_thought)

    def turns(self, analysis: Analysis) -> int:
        return len({analysis.tree.opener[miss.request.row] for miss in self.misses})


def find_streaks(analysis: Analysis) -> list[MissStreak]:
    streaks: list[MissStreak] = []
    previous: CacheMiss | None = None
    running = 0
    for miss in analysis.misses:
        if miss.expected:
            running = 0
        else:
            running = running + 1 if previous and previous.position + 1 == miss.position else 1
            follows = previous if previous and _follows(analysis, previous, miss) else None
            if follows is None or follows.expected:
                streaks.append(MissStreak([], 0, follows.idle if follows else 0, (follows or miss).position))
            streaks[-1].misses.append(miss)
            streaks[-1] = streaks[-1]._replace(running=max(streaks[-1].running, running))
        previous = miss
    return streaks


def _follows(analysis: Analysis, earlier: CacheMiss, later: CacheMiss) -> bool:
    """On the very next request, or at the start of the next turn. Soon after an idle hour, one turn may be spared."""
    turns, requests = analysis.tree.turns, analysis.requests
    if later.position == earlier.position + 1:
        return True
    starts_turn = turns[later.request.row] != turns[requests[later.position - 1].row]
    allowed = 2 if earlier.idle >= analysis.limits.idle_minutes * 60 else 1
    return starts_turn and 0 < turns[later.request.row] - turns[earlier.request.row] <= allowed
