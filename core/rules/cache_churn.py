from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..analysis.streaks import find_streaks
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    least = analysis.limits.cache_misses
    thinking_is_checked = analysis.settings.level_of("thinking-lost") != "off"
    for streak in find_streaks(analysis):
        if thinking_is_checked and (streak.follows_idle(analysis) or streak.is_recorded(analysis)):
            continue  # that rule has it, and knows the cause
        if streak.running >= least or len(streak.misses) > least:
            row = streak.misses[0].request.row
            yield Finding(
                row, "CACHE KEEPS MISSING", streak.cost(), streak.evidence(analysis), streak.goes_on(analysis)
            )


RULE = Rule(
    "cache-churn",
    "warning",
    sees="Three requests in a row, or four turns in a row, wrote the context to the cache again, though it had "
    "not expired and nothing had changed.",
    matters="A cache write costs over ten times as much as a read, so the quota drains fast.",
    remedy="Restart the process and resume; /clear does not help. If it goes on, pin the last client version that "
    "worked, or try CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1.",
    find=find,
)
