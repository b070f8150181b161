from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..resume.clients import BRIDGE_SECONDS, client_for
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    index, tree = analysis.index, analysis.tree
    if analysis.session.is_subagent:
        return
    for row, gap in tree.gaps.items():
        if not gap.splits_history:
            continue
        turns = tree.turns[gap.previous]
        cause = "is linked in a circle" if gap.cycle else "goes on from an entry that is not in the file"
        bridged = not gap.cycle and _bridged(analysis, row, gap.previous)
        cost = "This client bridges so short a gap" if bridged else f"A resume cannot reach {_history(turns)} before it"
        yield Finding(
            row,
            "HISTORY CUT OFF",
            f"Line {index.line[row]:,} {cause}. {cost}.",
            {"uuid": index.uuid(row), "previous_tip_line": index.line[gap.previous], "turns_lost": turns},
            active=analysis.at_stake(row),
            only_notice=bridged,
            provisional=analysis.may_be_explained(row),
        )
    for row, original in index.repeats.items():
        # The client takes a repeated entry's later parent.
        if tree.depth[original] and tree.leads_to(original, index.parent[row]):
            turns = tree.turns[original]
            yield Finding(
                row,
                "HISTORY CUT OFF",
                f"Line {index.line[row]:,} repeats line {index.line[original]:,} and links it in a circle. "
                f"A resume cannot reach {_history(turns)} before it.",
                {"uuid": index.uuid(row), "first_line": index.line[original], "turns_lost": turns},
                active=analysis.at_stake(original),
            )


def _history(turns: int) -> str:
    return f"the {words.count(turns, 'turn')}" if turns > 1 else "what came"


def _bridged(analysis: Analysis, row: int, previous: int) -> bool:
    index = analysis.index
    close = index.time[row] and 0 <= index.time[row] - index.time[previous] <= BRIDGE_SECONDS
    return bool(close) and client_for(index.version_at(row)).bridges_gaps


RULE = Rule(
    "broken-chain",
    "alarm",
    sees="An entry goes on from one that is not in the file, or the links run in a circle. It is only a notice "
    "where the client that wrote the file bridges the gap.",
    matters="The running session is unharmed, but a resume stops at the break and silently drops all that came before.",
    remedy="Before you resume, run `tipwatch repair`. It writes a copy with the link mended.",
    find=find,
)
