from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..analysis.cache_misses import MissStreak, find_streaks
from ..model.prompt_cache import CacheMiss
from .rule import Finding, Rule

_LEAST_SCATTERED = 5
_HIGH_SHARE = 0.2


def find(analysis: Analysis) -> Iterator[Finding]:
    least = analysis.limits.cache_misses
    thinking_is_checked = analysis.settings.level_of("thinking-lost") != "off"
    told: set[int] = set()
    for streak in find_streaks(analysis):
        if thinking_is_checked and (streak.follows_idle(analysis) or streak.is_recorded(analysis)):
            told.update(miss.position for miss in streak.misses)  # that rule has it, and knows the cause
        elif streak.running >= least or streak.turns(analysis) > least:
            told.update(miss.position for miss in streak.misses)
            row = streak.misses[0].request.row
            yield Finding(
                row, "CACHE KEEPS MISSING", streak.cost(), streak.evidence(analysis), streak.goes_on(analysis)
            )
    yield from _scattered(
        analysis, [miss for miss in analysis.misses if not miss.expected and miss.position not in told]
    )


def _scattered(analysis: Analysis, misses: list[CacheMiss]) -> Iterator[Finding]:
    """Many misses that never come in a row."""
    if len(misses) < _LEAST_SCATTERED:
        return
    requests = misses[-1].position - misses[0].position + 1
    if len(misses) >= requests * _HIGH_SHARE:
        all_of_them = MissStreak(misses, 1, 0, misses[0].position)
        yield Finding(
            misses[0].request.row,
            "Cache often misses",
            f"Of {requests:,} in a row, {all_of_them.cost()}",
            all_of_them.evidence(analysis),
            active=len(analysis.requests) - misses[-1].position <= _LEAST_SCATTERED / _HIGH_SHARE,
            only_notice=True,
        )


RULE = Rule(
    "cache-churn",
    "warning",
    expected="Each request reads the earlier context from the cache.",
    sees="Three requests in a row, or four turns in a row, wrote the context to the cache again, though it had "
    "not expired and nothing had changed. Scattered misses are a notice once they are five, and a fifth of "
    "the requests.",
    matters="A cache write costs over ten times as much as a read, so the quota drains fast.",
    remedy="Restart the process and resume; /clear does not help. If it goes on, pin the last client version that "
    "worked, or try CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1.",
    find=find,
)
