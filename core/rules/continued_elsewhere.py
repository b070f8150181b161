from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from .rule import Finding, Rule

_KEEP_BOTH = "To keep both as separate conversations, acknowledge this."


def find(analysis: Analysis) -> Iterator[Finding]:
    yield from _broken_links(analysis)
    superseded = analysis.superseded
    if superseded is None:
        return
    current = superseded.current.session_id
    evidence = {"session_id": current, "how": superseded.link.kind, "has_later_turns": superseded.has_later_turns}
    if superseded.resumed_at == NONE:
        yield Finding(
            superseded.row,
            "Continued in another session",
            f"The conversation {superseded.how}, and continues as session {{session_id}}.",
            evidence,
            only_notice=True,
            remedy=f"Resume that session instead of this one: `claude --resume {current}`.",
        )
    elif analysis.has_diverged:
        yield Finding(
            superseded.resumed_at,
            "OLD TRANSCRIPT RESUMED",
            f"This transcript was resumed after the conversation {superseded.how}. "
            "The model cannot see the later turns, which are in session {session_id}.",
            evidence,
            remedy=f"Type `/resume {current}` in Claude Code. {_KEEP_BOTH}",
        )


def _broken_links(analysis: Analysis) -> Iterator[Finding]:
    lineage = analysis.inputs.lineage
    row = next(reversed(analysis.index.continuations), analysis.tree.tip)
    if row == NONE or analysis.session.is_subagent:
        return
    if lineage.is_circular:
        message = "The transcripts that continue this conversation link to each other in a cycle, so none is current."
        yield Finding(row, "Circular link", message, only_notice=True, remedy="Compare the files before you resume.")
    elif lineage.missing and row > analysis.tree.tip and not lineage.later:
        yield Finding(
            row,
            "Later transcript not found",
            "The conversation was moved to the background as session {session_id}, whose transcript was not found. "
            "Either it never got a prompt, or it was deleted.",
            {"session_id": lineage.missing, "how": "background", "has_later_turns": None},
            only_notice=True,
            remedy="This is the latest transcript that exists, so resume this one.",
        )


RULE = Rule(
    "continued-elsewhere",
    "warning",
    expected="A conversation is resumed from its current transcript.",
    description="The conversation continues in another transcript, after a move to the background or a repair. It is a "
    "notice until the old transcript is resumed without the later turns. A missing or circular link is also a notice.",
    impact="Claude Code resumes the old transcript without any warning, and the model then lacks every later turn.",
    remedy=f"Resume the session that the finding names. {_KEEP_BOTH}",
    find=find,
)
