from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.next_resume import Risk
from ..reader.scan import LINE_LIMIT
from ..transcript.entry import DamageKind
from .rule import Finding, Rule, runs_of

_DAMAGE: dict[DamageKind, str] = {
    "torn": "is cut short",
    "glued": "runs one record into the next",
    "nul": "holds NUL bytes, as a power cut leaves them",
    "foreign": "is not a transcript record",
    "oversize": f"is longer than {LINE_LIMIT >> 20} MiB, and was skipped",
}


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    for first, last in runs_of(index.damage):
        damage, line = index.damage[first], index.line[first]
        more = f" The damage runs to line {index.line[last]:,}." if last > first else ""
        saved = f" {words.count(damage.salvaged, 'record')} on it could be read." if damage.salvaged else ""
        evidence = {"damage": damage.kind, "last_line": index.line[last], "records_salvaged": damage.salvaged}
        message = f"Line {line:,} {_DAMAGE[damage.kind]}.{saved}{more}"
        if analysis.next_resume.risk is Risk.LOSES_TURNS:
            remedy = "Run `{repair}`. It writes a copy with every record that can be read."
            yield Finding(first, "DAMAGED LINE", message, evidence, remedy=remedy, repair_tip=analysis.tree.tip)
        else:
            remedy = "The damage costs at most what was on that line: acknowledge it."
            yield Finding(first, "DAMAGED LINE", message, evidence, remedy=remedy)


RULE = Rule(
    "damaged-line",
    "warning",
    expected="Every line of the transcript is whole JSON.",
    sees="A line is torn, glued to the next, filled with NUL bytes, or not a record at all.",
    matters="The client skips such a line without a word. If the conversation runs through it, a resume loses all "
    "that came before.",
    remedy="If `resume-risk` shows too, run `tipwatch repair {target}`, which keeps every record that can be read. If not, "
    "the damage costs at most that line: acknowledge it.",
    find=find,
)
