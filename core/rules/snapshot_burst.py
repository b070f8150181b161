from collections.abc import Iterator

from ..analysis.analysis import Analysis
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    line = analysis.index.line
    for first, last in analysis.restarts.bursts:
        count = last - first + 1
        evidence = {"first_line": line[first], "last_line": line[last], "snapshots": count}
        yield Finding(
            first,
            "Snapshot burst",
            f"{count:,} file snapshots in a row: probably a restart.",
            evidence,
            needs_no_action=True,
        )


RULE = Rule(
    "snapshot-burst",
    "notice",
    expected="One file snapshot is written per prompt.",
    description="Ten or more file snapshots in a row.",
    impact="Some Claude Code versions write a snapshot for each prompt when they resume, so a burst marks a restart. "
    "Bursts have been seen near bad resumes, but measurements do not show that they cause them.",
    remedy="No action is needed. Use the burst to find where a restart happened.",
    find=find,
)
