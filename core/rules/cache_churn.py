from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..analysis.cache_misses import MissStreak, find_streaks
from ..model.prompt_cache import CacheMiss
from .rule import Finding, Rule

_MIN_SCATTERED_MISSES = 5
_MIN_MISS_RATE = 0.2
_MIN_COSTLY_MISSES = 3
_COSTLY_TOKENS = 1_000_000


def find(analysis: Analysis) -> Iterator[Finding]:
    min_misses = analysis.limits.cache_misses
    thinking_is_checked = analysis.settings.level_of("thinking-lost") != "off"
    reported: set[int] = set()
    for streak in find_streaks(analysis):
        if thinking_is_checked and (streak.follows_idle(analysis) or streak.is_recorded(analysis)):
            reported.update(miss.position for miss in streak.misses)  # `thinking-lost` reports these, with the cause.
        elif streak.running >= min_misses or streak.turns(analysis) > min_misses:
            reported.update(miss.position for miss in streak.misses)
            row = streak.misses[0].request.row
            yield Finding(
                row, "CACHE KEEPS MISSING", streak.cost(), streak.evidence(analysis), streak.is_ongoing(analysis)
            )
    yield from _scattered(
        analysis, [miss for miss in analysis.misses if not miss.expected and miss.position not in reported]
    )


def _scattered(analysis: Analysis, misses: list[CacheMiss]) -> Iterator[Finding]:
    """Yield a finding for cache misses that form no streak: a warning if they are costly, or a notice if frequent."""
    if len(misses) < _MIN_COSTLY_MISSES:
        return
    requests = misses[-1].position - misses[0].position + 1
    is_costly = sum(miss.wasted for miss in misses) > _COSTLY_TOKENS
    if is_costly or len(misses) >= max(_MIN_SCATTERED_MISSES, requests * _MIN_MISS_RATE):
        combined = MissStreak(misses, 1, 0, misses[0].position)
        is_recent = len(analysis.requests) - misses[-1].position <= _MIN_SCATTERED_MISSES / _MIN_MISS_RATE
        yield Finding(
            misses[0].request.row,
            "CACHE MISSES ADD UP" if is_costly else "Cache often misses",
            f"Of {requests:,} in a row, {combined.cost()}",
            combined.evidence(analysis),
            active=is_recent,
            only_notice=not (is_costly and is_recent),
        )


RULE = Rule(
    "cache-churn",
    "warning",
    expected="Each request reads the earlier context from the cache.",
    description="Three requests in a row, or four turns in a row, wrote the context to the cache again, though the "
    "cache had not expired and nothing had changed. Scattered misses are a warning while they go on, once three "
    "have rewritten over 1M tokens, and a notice once at least five make up a fifth of the requests. A context that a "
    "gateway caches only in part does not count.",
    impact="A cache write costs over ten times as much as a read, so the quota drains fast.",
    remedy="Restart Claude Code and resume; /clear does not help. If the misses continue, pin the last Claude Code "
    "version that worked, or try CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1.",
    find=find,
    affects_whole_session=True,
)
