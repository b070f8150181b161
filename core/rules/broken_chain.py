from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from .. import words
from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from ..resume.clients import BRIDGE_SECONDS, client_for
from .rule import Finding, Rule

_REPAIR_REMEDY = "Before you resume, run `{repair}`. It writes a copy with the link fixed."


def find(analysis: Analysis) -> Iterator[Finding]:
    if not analysis.session.is_subagent:
        yield from _missing_start(analysis)
        yield from _merge_gaps(_gaps(analysis))
        yield from _cycles_from_duplicates(analysis)


def _missing_start(analysis: Analysis) -> Iterator[Finding]:
    """Yield a finding if the transcript starts mid-conversation, as when it was deleted while Claude Code was running.

    Older clients also start healthy files this way, so their files are not reported.
    """
    for row, gap in analysis.tree.gaps.items():
        writer = client_for(analysis.index.version_at(row))
        if gap.cuts and gap.previous == NONE and not gap.cycle and writer.begins_at_a_root:
            yield Finding(
                row,
                "HISTORY CUT OFF",
                "The file begins in the middle of a conversation, so a resume cannot load the earlier turns.",
                {"uuid": analysis.index.uuid(row), "previous_tip_line": None, "turns_lost": None},
                active=analysis.in_context.depends_on_link(row),
                provisional=analysis.awaits_parent(row),
                remedy="If the session is still running, it has the whole conversation: /compact saves a summary, "
                "and /export saves the text. No repair can restore what is not in the file.",
            )


def _merge_gaps(gaps: Iterable[Finding]) -> Iterator[Finding]:
    """Merge the findings for gaps that share a remedy into one finding, on the line of the first gap."""
    groups: dict[tuple[bool, ...], list[Finding]] = {}
    for gap in gaps:
        groups.setdefault((gap.active, gap.only_notice, gap.provisional, gap.is_repairable), []).append(gap)
    for first, *later in groups.values():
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
        cause = "is part of a cycle of parent links" if gap.cycle else "continues from an entry that is not in the file"
        affects_context = analysis.in_context.depends_on_link(row)
        is_bridged = not gap.cycle and _is_bridged(analysis, row, gap.previous)
        is_bridged |= affects_context and analysis.next_resume.loads(gap.previous)
        cost = f"{analysis.inputs.next_client.name} bridges the gap" if is_bridged else _describe_loss(turns)
        repairable = affects_context and not is_bridged and analysis.repair_restores(gap.previous)
        yield Finding(
            row,
            "HISTORY CUT OFF",
            f"Line {index.line[row]:,} {cause}. {cost}.",
            {"uuid": index.uuid(row), "previous_tip_line": index.line[gap.previous], "turns_lost": turns},
            active=affects_context,
            only_notice=is_bridged,
            needs_no_action=is_bridged,
            provisional=analysis.awaits_parent(row),
            remedy=_REPAIR_REMEDY if repairable else "No action is needed: the next resume loses no turns here.",
            repair_tip=analysis.tree.tip if repairable else NONE,
        )


def _cycles_from_duplicates(analysis: Analysis) -> Iterator[Finding]:
    """Yield a finding for each duplicate entry whose parent link forms a cycle.

    Claude Code uses the parent of the later copy.
    """
    index = analysis.index
    tree = analysis.tree
    for row, original in index.repeats.items():
        if not tree.depth[original] or not tree.leads_to(original, index.parent[row]):
            continue
        affects_context = analysis.in_context.depends_on_link(original)
        # What the later copy cuts off: the turns before the original or, if the session went on from it, those after.
        is_continued = any(move.is_replay and move.step.parent == original for move in analysis.moves)
        last_lost = index.parent[row] if is_continued else tree.up[original]
        turns = tree.turns[last_lost] if last_lost != NONE else 0
        repairable = affects_context and last_lost != NONE and analysis.repair_plan(tree.tip).contains(last_lost)
        repairable &= is_continued or not analysis.next_resume.loads(last_lost)
        yield Finding(
            row,
            "HISTORY CUT OFF",
            f"Line {index.line[row]:,} repeats line {index.line[original]:,} and creates a cycle of parent links. "
            f"{_describe_loss(turns)}.",
            {"uuid": index.uuid(row), "first_line": index.line[original], "turns_lost": turns},
            active=affects_context,
            remedy=_REPAIR_REMEDY if repairable else "Old clients hang on this file, so resume it with a current one.",
            repair_tip=tree.tip if repairable else NONE,
        )


def _describe_loss(turns: int) -> str:
    history = f"the {words.count(turns, 'turn')}" if turns > 1 else "the history"
    return f"A resume cannot reach {history} before it"


def _is_bridged(analysis: Analysis, row: int, previous: int) -> bool:
    time = analysis.index.time
    is_short = time[row] > 0 and 0 <= time[row] - time[previous] <= BRIDGE_SECONDS
    return is_short and analysis.inputs.next_client.bridges_gaps


RULE = Rule(
    "broken-chain",
    "alarm",
    expected="Every entry in the transcript links to a parent that is in the file.",
    description="An entry's parent is not in the file, or the parent links form a cycle. It is only a notice if the "
    "Claude Code version that will resume the session bridges the gap.",
    impact="The running session is unaffected, but a resume stops at the break and silently drops all earlier turns.",
    remedy="Before you resume, run `tipwatch repair {target}`. It writes a copy with the link fixed.",
    find=find,
    means_missing_history=True,
)
