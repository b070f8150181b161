from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..context.compaction_audit import summary_of
from ..reader.columns import NONE
from ..transcript.entry import Flag
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    tree = analysis.tree
    for compaction in analysis.compactions:
        summary = summary_of(analysis.session, compaction)
        if summary == NONE or not analysis.index.flags[summary] & (Flag.FAILED | Flag.BLANK):
            continue
        stored = "an error" if analysis.index.flags[summary] & Flag.FAILED else "nothing"
        before = tree.spoken[compaction]
        turns = tree.turns[compaction]
        active = analysis.in_context.compaction == compaction
        yield Finding(
            summary,
            "COMPACTION SUMMARY IS INVALID",
            f"The compaction stored {stored} as its summary: the model has no record of {words.count(turns, 'turn')}.",
            {"turns_lost": turns},
            active=active,
            remedy="`{repair}` writes a copy from before the compaction. Resume that, and compact again.",
            repair_tip=before if active and not analysis.session.is_subagent else NONE,
            branch_is_lost=True,
        )


RULE = Rule(
    "bad-summary",
    "alarm",
    expected="A compaction stores a summary of the conversation.",
    description="A compaction stored an error message, or nothing, as its summary.",
    impact="The summary is all that the model keeps of the earlier turns.",
    remedy="`tipwatch repair {target}` writes a copy from before the compaction. Resume that, and compact again.",
    find=find,
    means_missing_history=True,
)
