from collections.abc import Iterator
from itertools import pairwise

from ..analysis.analysis import Analysis
from .rule import Finding, Rule, runs_of


def find(analysis: Analysis) -> Iterator[Finding]:
    index, most = analysis.index, analysis.limits.thrash_requests
    rows = [row for row in analysis.compactions if index.compactions[row].automatic]
    close = [at for at, pair in enumerate(pairwise(rows)) if index.requests.count_between(*pair) <= most]
    for first, last in runs_of(close):
        if last > first:
            largest = max(range(rows[first], rows[last + 1]), key=index.size.__getitem__)
            count = last - first + 2
            yield Finding(
                rows[first + 2],
                "COMPACTING IN CIRCLES",
                f"{count} compactions came with almost no work between. "
                f"The largest entry among them is on line {index.line[largest]:,}.",
                {"compactions": count, "first_line": index.line[rows[first]], "largest_line": index.line[largest]},
            )


RULE = Rule(
    "compaction-thrash",
    "warning",
    expected="A compaction leaves room to work.",
    sees="Three automatic compactions, each within five requests of the last.",
    matters="Something refills the context at once. Each round costs a full request and blurs the summary further.",
    remedy="Look at the largest entry: a huge file, tool output or set of instructions. Make it smaller, or start "
    "afresh from `tipwatch handoff {target}`.",
    find=find,
)
