from collections.abc import Iterator

from ..analysis.analysis import Case
from ..analysis.streaks import find_streaks
from .rule import Finding, Rule


def find(case: Case) -> Iterator[Finding]:
    least = case.limits.cache_misses
    for streak in find_streaks(case):
        if (streak.follows_idle(case) or streak.is_recorded(case)) and case.settings.rules.get(
            "thinking-lost"
        ) != "off":
            continue  # that rule has it, and knows the cause
        if streak.running >= least or len(streak.misses) > least:
            row = streak.misses[0].request.row
            yield Finding(row, "CACHE KEEPS MISSING", streak.cost(), streak.evidence(case), streak.goes_on(case))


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
