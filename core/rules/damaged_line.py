from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.next_resume import Risk
from ..reader.scan import LINE_LIMIT
from ..transcript.entry import DamageKind
from .rule import Finding, Rule, runs_of

_DAMAGE: dict[DamageKind, str] = {
    "torn": "is truncated",
    "glued": "has records joined without a line break",
    "nul": "contains NUL bytes, typical of a power failure",
    "foreign": "is not a transcript record",
    "oversize": f"is longer than {LINE_LIMIT >> 20} MiB, and was skipped",
}


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    for first, last in runs_of(index.damage):
        damage = index.damage[first]
        line = index.line[first]
        more = f" The damage extends to line {index.line[last]:,}." if last > first else ""
        saved = f" {words.count(damage.salvaged, 'record')} on it could be read." if damage.salvaged else ""
        evidence = {"damage": damage.kind, "last_line": index.line[last], "records_salvaged": damage.salvaged}
        message = f"Line {line:,} {_DAMAGE[damage.kind]}.{saved}{more}"
        if analysis.next_resume.risk is Risk.LOSES_TURNS:
            remedy = "Run `{repair}`. It writes a copy with every record that can be read."
            yield Finding(first, "DAMAGED LINE", message, evidence, remedy=remedy, repair_tip=analysis.tree.tip)
        else:
            remedy = "At most the contents of that line are lost. Acknowledge the finding."
            yield Finding(first, "DAMAGED LINE", message, evidence, remedy=remedy)


RULE = Rule(
    "damaged-line",
    "warning",
    expected="Every line of the transcript is a complete JSON record.",
    description="A line is truncated, joined to the next, filled with NUL bytes, or not a record at all.",
    impact="Claude Code silently skips such a line. If the conversation links through it, a resume loses everything "
    "before it.",
    remedy="If `resume-risk` is also reported, run `tipwatch repair {target}`, which keeps every record that can be "
    "read. If not, at most that line is lost: acknowledge the finding.",
    find=find,
)
