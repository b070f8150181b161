from collections.abc import Iterator

from ..analysis.analysis import Analysis
from .rule import Finding, Rule, runs_of


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    for first, last in runs_of(index.repeats):
        original = index.repeats[first]
        moved = any(index.parent[row] != index.parent[index.repeats[row]] for row in range(first, last + 1))
        what = f"{last - first + 1:,} entries from line" if last > first else "The entry on line"
        yield Finding(
            first,
            "Entry written twice",
            f"{what} {index.line[original]:,} {'were' if last > first else 'was'} written again"
            f"{', under another parent' if moved else ''}.",
            {"uuid": index.uuid(first), "first_line": index.line[original], "entries": last - first + 1},
        )


RULE = Rule(
    "duplicate-entry",
    "notice",
    expected="Each entry is written once.",
    sees="An entry appears twice with one id.",
    matters="It is usually harmless. The client takes the later copy, so one with another parent can change what a "
    "resume loads; `resume-risk` says if it does.",
    remedy="Nothing, unless `resume-risk` or `broken-chain` shows too.",
    find=find,
)
