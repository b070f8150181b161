from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Case
from ..analysis.streaks import find_streaks
from ..model.index import between
from .rule import Finding, Rule

_RECORDS = {
    "cleared": "The API is clearing earlier reasoning",
    "limited": "The client asks the API to clear earlier reasoning",
    "dropped": "The client recorded that earlier reasoning was dropped",
    "stripped": "After an error, the client removed all earlier reasoning",
}


def find(case: Case) -> Iterator[Finding]:
    for rows in _recorded_runs(case):
        yield _from_records(case, rows)
    for streak in find_streaks(case):
        if streak.follows_idle(case) and not streak.is_recorded(case):
            yield Finding(
                streak.misses[0].request.row,
                "THINKING LIKELY LOST",
                f"Earlier reasoning is likely being dropped since a pause of {words.span(streak.idle_before)}: "
                + streak.cost(),
                streak.evidence(case) | {"recorded": False, "idle_seconds": round(streak.idle_before)},
                streak.goes_on(case),
            )


def _recorded_runs(case: Case) -> list[list[int]]:
    """The rows that record a loss, in runs with no sound turn between."""
    runs: list[list[int]] = []
    for row in case.index.thinking_drops:
        if runs and _turn_at(case, row) - _turn_at(case, runs[-1][-1]) <= 1:
            runs[-1].append(row)
        else:
            runs.append([row])
    return runs


def _turn_at(case: Case, row: int) -> int:
    request = case.request_after(row)
    return case.tree.turns[request.row if request else case.tree.tip]


def _from_records(case: Case, rows: list[int]) -> Finding:
    index = case.index
    drop = index.thinking_drops[rows[-1]]
    if drop.how == "stripped":  # it stays removed for as long as the process lives
        later = [row for row in (*case.restarts, *case.compactions) if row > rows[-1]]
        active = not later or not between(case.requests, min(later), len(index))
    else:
        active = _turn_at(case, rows[-1]) >= case.tree.turns[case.tree.tip]
    last = case.request_after(rows[-1])
    misses = [miss for miss in case.misses if rows[0] <= miss.request.row <= (last.row if last else len(index))]
    wasted = sum(miss.wasted for miss in misses)
    reason = next((miss.request.miss_reason for miss in misses if miss.request.miss_reason), None)
    cost = f", and {words.tokens(wasted)} tokens were written to the cache again" if wasted else ""
    message = f"{_RECORDS[drop.how]}{cost}."
    evidence = {"recorded": True, "tokens_cleared": drop.tokens or None, "tokens_wasted": wasted, "api_reason": reason}
    because = " The API's reason: {api_reason}." if reason else ""
    return Finding(rows[0], "THINKING LOST", message + because, evidence, active)


RULE = Rule(
    "thinking-lost",
    "warning",
    sees="The client or the API recorded that earlier reasoning was dropped. Where neither records it: cache misses "
    "that go on after an idle hour, which is the only trace that it leaves.",
    matters="The model keeps its answers but forgets why it gave them. It repeats itself and redoes work, and each "
    "request pays for the context again.",
    remedy="Restart the process and resume; /clear does not help.",
    find=find,
)
