from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.cache_misses import find_streaks
from .rule import Finding, Rule

_DROP_MESSAGES = {
    "cleared": "The API is clearing earlier reasoning",
    "limited": "Claude Code asks the API to clear earlier reasoning",
    "dropped": "Claude Code recorded that earlier reasoning was dropped",
    "stripped": "After an error, Claude Code removed all earlier reasoning",
}


def find(analysis: Analysis) -> Iterator[Finding]:
    for rows in _recorded_runs(analysis):
        yield _from_records(analysis, rows)
    for streak in find_streaks(analysis):
        if streak.follows_idle(analysis) and not streak.is_recorded(analysis):
            yield Finding(
                streak.misses[0].request.row,
                "THINKING LIKELY LOST",
                f"Earlier reasoning is likely being dropped since a pause of {words.duration(streak.idle_before)}: "
                + streak.cost(),
                streak.evidence(analysis) | {"recorded": False, "idle_seconds": round(streak.idle_before)},
                streak.is_ongoing(analysis),
            )


def _recorded_runs(analysis: Analysis) -> list[list[int]]:
    """Return the index rows that record dropped thinking, grouped into runs with no unaffected turn in between."""
    runs: list[list[int]] = []
    for row in analysis.index.thinking_drops:
        if runs and _turn_at(analysis, row) - _turn_at(analysis, runs[-1][-1]) <= 1:
            runs[-1].append(row)
        else:
            runs.append([row])
    return runs


def _turn_at(analysis: Analysis, row: int) -> int:
    request = analysis.request_after(row)
    return analysis.tree.turns[request.row if request else analysis.tree.tip]


def _from_records(analysis: Analysis, rows: list[int]) -> Finding:
    index = analysis.index
    drop = index.thinking_drops[rows[-1]]
    if drop.how == "stripped":  # Stripped thinking stays removed until the process exits.
        later = [row for row in (*analysis.restarts.rows, *analysis.compactions) if row > rows[-1]]
        active = not later or not analysis.requests.between(min(later), len(index))
    else:
        active = _turn_at(analysis, rows[-1]) >= analysis.tree.turns[analysis.tree.tip]
    last = analysis.request_after(rows[-1])
    misses = [miss for miss in analysis.misses if rows[0] <= miss.request.row <= (last.row if last else len(index))]
    wasted = sum(miss.wasted for miss in misses)
    reason = next((miss.request.miss_reason for miss in misses if miss.request.miss_reason), None)
    cost = f", and {words.tokens(wasted)} tokens were written to the cache again" if wasted else ""
    message = f"{_DROP_MESSAGES[drop.how]}{cost}."
    evidence = {"recorded": True, "tokens_cleared": drop.tokens or None, "tokens_wasted": wasted, "api_reason": reason}
    because = " The API's reason: {api_reason}." if reason else ""
    return Finding(rows[0], "THINKING LOST", message + because, evidence, active)


RULE = Rule(
    "thinking-lost",
    "warning",
    expected="Earlier reasoning stays in the context.",
    description="Claude Code or the API recorded that earlier reasoning was dropped. If neither records it, it is "
    "inferred from cache misses that continue after an idle hour, either uninterrupted or while the context shrinks.",
    impact="The model keeps its answers but forgets why it gave them. It repeats itself and redoes work, and each "
    "request pays for the context again.",
    remedy="Restart Claude Code and resume; /clear does not help.",
    find=find,
    affects_whole_session=True,
)
