from collections.abc import Iterator

from ..analysis.analysis import Analysis
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    line = analysis.index.line
    for first, last in analysis.restarts.bursts:
        count = last - first + 1
        evidence = {"first_line": line[first], "last_line": line[last], "snapshots": count}
        yield Finding(first, "Snapshot burst", f"{count:,} file snapshots in a row: probably a restart.", evidence)


RULE = Rule(
    "snapshot-burst",
    "notice",
    expected="File snapshots come one to a prompt.",
    sees="Ten or more file snapshots in a row.",
    matters="Some clients write one for each prompt when they resume, so a burst marks a restart. Bursts have stood "
    "beside bad resumes, but measurement does not show them to be a cause.",
    remedy="Nothing. Use it to find where a restart happened.",
    find=find,
)
