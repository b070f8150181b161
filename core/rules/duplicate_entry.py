from collections.abc import Iterator

from ..analysis.analysis import Analysis
from .rule import Finding, Rule, runs_of


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    for first, last in runs_of(index.repeats):
        original = index.repeats[first]
        moved = any(index.parent[row] != index.parent[index.repeats[row]] for row in range(first, last + 1))
        if last > first:
            message = f"{last - first + 1:,} entries from line {index.line[original]:,} were written again"
        else:
            message = f"The entry on line {index.line[original]:,} was written again"
        message += ", under another parent." if moved else "."
        yield Finding(
            first,
            "Entry written twice",
            message,
            {"uuid": index.uuid(first), "first_line": index.line[original], "entries": last - first + 1},
            needs_no_action=True,
        )


RULE = Rule(
    "duplicate-entry",
    "notice",
    expected="Each entry is written once.",
    description="An entry appears twice with the same id.",
    impact="It is usually harmless. Claude Code uses the later copy, so a copy with a different parent can change "
    "what a resume loads; `resume-risk` reports it if so.",
    remedy="No action is needed, unless `resume-risk` or `broken-chain` is also reported.",
    find=find,
)
