from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from .. import words
from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from ..resume.clients import BRIDGE_SECONDS, client_for
from .rule import Finding, Rule

_MEND = "Before you resume, run `{repair}`. It writes a copy with the link mended."


def find(analysis: Analysis) -> Iterator[Finding]:
    if not analysis.session.is_subagent:
        yield from _missing_start(analysis)
        yield from _merged(_gaps(analysis))
        yield from _repeats_that_close_a_circle(analysis)


def _missing_start(analysis: Analysis) -> Iterator[Finding]:
    """As when a transcript is deleted under its client. Older clients begin healthy files this way too."""
    for row, gap in analysis.tree.gaps.items():
        writer = client_for(analysis.index.version_at(row))
        if gap.cuts and gap.previous == NONE and not gap.cycle and writer.begins_at_a_root:
            yield Finding(
                row,
                "HISTORY CUT OFF",
                "The file begins in the middle of a conversation, so a resume lacks all that came before.",
                {"uuid": analysis.index.uuid(row), "previous_tip_line": None, "turns_lost": None},
                active=analysis.in_context.depends_on_link(row),
                provisional=analysis.awaits_parent(row),
                remedy="If the session still runs, it has the whole conversation: /compact saves a summary of it, "
                "and /export the text. No repair can bring back what is not in the file.",
            )


def _merged(gaps: Iterable[Finding]) -> Iterator[Finding]:
    """Gaps that one remedy mends are one finding, on the line of the first."""
    alike: dict[tuple[bool, ...], list[Finding]] = {}
    for gap in gaps:
        alike.setdefault((gap.active, gap.only_notice, gap.provisional, gap.is_repairable), []).append(gap)
    for first, *later in alike.values():
        if later:
            turns = later[-1].evidence["turns_lost"]
            more = f" {words.count(len(later), 'later link is', 'later links are')} broken too"
            more += "." if first.only_notice else f", which cuts off {words.count(turns, 'turn')} in all."
            evidence = first.evidence | {"gaps": len(later) + 1, "turns_lost": turns}
            yield replace(first, template=first.template + more, evidence=evidence)
        else:
            yield first


def _gaps(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    for row, gap in analysis.tree.gaps.items():
        if not gap.splits_history:
            continue
        turns = analysis.tree.turns[gap.previous]
        cause = "is linked in a circle" if gap.cycle else "goes on from an entry that is not in the file"
        in_the_way = analysis.in_context.depends_on_link(row)
        is_bridged = not gap.cycle and _is_bridged(analysis, row, gap.previous)
        is_bridged |= in_the_way and analysis.next_resume.reaches(gap.previous)
        cost = f"{analysis.inputs.next_client.name} bridges the gap" if is_bridged else _cost(turns)
        repairable = in_the_way and not is_bridged and analysis.repair_restores(gap.previous)
        yield Finding(
            row,
            "HISTORY CUT OFF",
            f"Line {index.line[row]:,} {cause}. {cost}.",
            {"uuid": index.uuid(row), "previous_tip_line": index.line[gap.previous], "turns_lost": turns},
            active=in_the_way,
            only_notice=is_bridged,
            provisional=analysis.awaits_parent(row),
            remedy=_MEND if repairable else "Nothing: the next resume loses no turn over it.",
            repair_tip=analysis.tree.tip if repairable else NONE,
        )


def _repeats_that_close_a_circle(analysis: Analysis) -> Iterator[Finding]:
    """The client takes a repeated entry's later parent."""
    index = analysis.index
    tree = analysis.tree
    for row, original in index.repeats.items():
        if not tree.depth[original] or not tree.leads_to(original, index.parent[row]):
            continue
        turns = tree.turns[original]
        in_the_way = analysis.in_context.depends_on_link(original)
        above = tree.up[original]
        repairable = in_the_way and above != NONE and analysis.repair_restores(above)
        yield Finding(
            row,
            "HISTORY CUT OFF",
            f"Line {index.line[row]:,} repeats line {index.line[original]:,} and links it in a circle. {_cost(turns)}.",
            {"uuid": index.uuid(row), "first_line": index.line[original], "turns_lost": turns},
            active=in_the_way,
            remedy=_MEND if repairable else "The next resume still loads what came before it: acknowledge it.",
            repair_tip=tree.tip if repairable else NONE,
        )


def _cost(turns: int) -> str:
    history = f"the {words.count(turns, 'turn')}" if turns > 1 else "what came"
    return f"A resume cannot reach {history} before it"


def _is_bridged(analysis: Analysis, row: int, previous: int) -> bool:
    time = analysis.index.time
    is_short = time[row] > 0 and 0 <= time[row] - time[previous] <= BRIDGE_SECONDS
    return is_short and analysis.inputs.next_client.bridges_gaps


RULE = Rule(
    "broken-chain",
    "alarm",
    expected="Every entry in the transcript links to one that is there.",
    sees="An entry goes on from one that is not in the file, or the links run in a circle. It is only a notice "
    "where the client that will resume bridges the gap.",
    matters="The running session is unharmed, but a resume stops at the break and silently drops all that came before.",
    remedy="Before you resume, run `tipwatch repair {target}`. It writes a copy with the link mended.",
    find=find,
)
