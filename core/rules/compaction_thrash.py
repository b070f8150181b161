from collections.abc import Iterator
from itertools import pairwise

from ..analysis.analysis import Analysis
from .rule import Finding, Rule, runs_of


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    max_requests = analysis.limits.thrash_requests
    rows = [row for row in analysis.compactions if index.compactions[row].automatic]
    close_pairs = [
        position for position, pair in enumerate(pairwise(rows)) if index.requests.count_between(*pair) <= max_requests
    ]
    for first, last in runs_of(close_pairs):
        if last > first:
            largest = max(range(rows[first], rows[last + 1]), key=index.size.__getitem__)
            count = last - first + 2
            yield Finding(
                rows[first + 2],
                "COMPACTION LOOP",
                f"{count} compactions ran with almost no work between them. "
                f"The largest entry in that span is on line {index.line[largest]:,}.",
                {"compactions": count, "first_line": index.line[rows[first]], "largest_line": index.line[largest]},
            )


RULE = Rule(
    "compaction-thrash",
    "warning",
    expected="A compaction leaves room to work.",
    description="Three automatic compactions, each within five requests of the last.",
    impact="Something refills the context immediately. Each compaction costs a full request and loses more detail.",
    remedy="Look at the largest entry: a huge file, tool output or set of instructions. Make it smaller, or start a "
    "new session from `tipwatch handoff {target}`.",
    find=find,
    affects_whole_session=True,
)
