"""Which branch a repaired copy holds, and which of its rows in what order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ..model.index import between
from ..model.session import Session
from ..reader.columns import NONE
from ..rules.rule import Finding
from ..transcript.entry import Flag, Kind
from .analysis import Analysis
from .moves import Meaning

_COPIED = (*range(Kind.ERROR), Kind.ATTACHMENT)  # attachments carry loaded tools, skills and queued prompts


class Plan(NamedTuple):
    rows: list[int]
    paired: dict[int, set[int]]  # for a row with calls or results, those that stay
    rejected_images: set[int]
    before_summary: set[int]  # rows whose usage is that of the context before the compaction
    mended: Counter[str]


def good_tip(analysis: Analysis, findings: Sequence[Finding]) -> int:
    """The lost branch with the most finished turns while a jump or a risk is active; else the current one."""
    active = {(finding.rule, finding.row) for finding in findings if finding.active and not finding.subagent}
    jumps = (move.step for move in analysis.moves if move.meaning is Meaning.JUMP)
    tips = [step.previous for step in jumps if ("tip-jump", step.shown) in active]
    if not tips:
        return analysis.tree.tip
    # The current branch counts as lost too if the next resume would leave it for another.
    at_risk = any(rule == "resume-risk" for rule, _ in active) and not analysis.tree.leads_to(
        analysis.tree.tip, analysis.prediction.tip
    )
    return max([*tips, *[analysis.tree.tip] * at_risk], key=lambda tip: analysis.tree.turns[tip])


def plan_copy(analysis: Analysis, tip: int) -> Plan:
    session, index = analysis.session, analysis.index
    mended: Counter[str] = Counter()
    chain, kept = _chain(analysis, tip, mended)
    refusals = _trim_tail(analysis, chain, tip, mended)
    # The boundary stays as the root: it lists the tools that were loaded before it.
    copied = [row for row in chain if index.kind[row] in _COPIED or (row == chain[0] and row in index.compactions)]
    rows, paired = _with_parallel(session, copied, mended)
    images = [row for row in rows if index.flags[row] & Flag.IMAGE] if "image" in refusals else []
    # Images that a real reply followed were accepted, unless it is their number that is refused.
    answered = max((row for row in rows if index.kind[row] == Kind.REPLY), default=NONE)
    in_dropped_prompt = any(
        index.flags[row] & Flag.IMAGE for row in analysis.tree.path(tip, chain[-1] if chain else NONE)
    )
    rejected = [row for row in images if row > answered] or ([] if in_dropped_prompt else images)
    return Plan(rows, paired, set(rejected), set(kept), mended)


def _chain(analysis: Analysis, tip: int, mended: Counter[str]) -> tuple[list[int], list[int]]:
    """The way from the last summary to `tip`, across gaps and through stranded replies, and the rows kept in it."""
    session, index, tree = analysis.session, analysis.index, analysis.tree
    stranded = {move.step.first: move.step.previous for move in analysis.moves if move.meaning is Meaning.STRANDED}
    boundary = session.compaction_over(tip)
    kept = session.kept_by(boundary)
    segment = index.compactions[boundary].kept if kept else None
    summary = index.row_of(segment[1]) if segment else NONE
    if not tree.leads_to(boundary, summary):
        kept = []
    chain: dict[int, None] = {}
    row, summarised = kept[-1] if kept and tip == summary else tip, False
    while row != NONE and row not in chain:
        chain[row] = None
        if summarised and index.kind[row] == Kind.BOUNDARY:
            break
        summarised |= index.kind[row] == Kind.SUMMARY
        mended["broken link"] += row in tree.gaps and tree.up[row] != NONE
        mended["stranded reply"] += row in stranded
        above = stranded.get(row, tree.up[row])
        if kept and row == kept[0]:
            above = summary
        elif kept and above == summary:
            above = kept[-1]
        row = above
    return list(reversed(chain)), kept


def _trim_tail(analysis: Analysis, chain: list[int], tip: int, mended: Counter[str]) -> set[str | None]:
    """Cut off the prompts at the end that only got errors. Gives the kinds of those errors."""
    index, tree = analysis.index, analysis.tree
    while chain and index.kind[chain[-1]] not in (Kind.REPLY, Kind.RESULT, Kind.SUMMARY, Kind.PROMPT, Kind.AUTO_PROMPT):
        chain.pop()
    errors = [row for row in index.failures if tree.depth[row] and tree.reply[row] == tree.reply[tip]]
    mended["error reply"] += len({*errors, *(row for row in chain if index.kind[row] == Kind.ERROR)})
    if errors and any(index.kind[row] in (Kind.REPLY, Kind.SUMMARY) for row in chain):
        while index.kind[chain[-1]] not in (Kind.REPLY, Kind.RESULT, Kind.SUMMARY):
            mended["refused prompt"] += index.kind[chain.pop()] == Kind.PROMPT
    return {index.failures[row].refusal for row in errors}


def _with_parallel(session: Session, chain: list[int], mended: Counter[str]) -> tuple[list[int], dict[int, set[int]]]:
    """Each reply's blocks together and then all of their results, wherever those hung."""
    index, tree, on_chain = session.index, session.tree, set(chain)
    first = min(chain, default=0)
    blocks: dict[int, list[int]] = defaultdict(list)
    for row in chain:
        blocks[index.request[row]].append(row)
    for row in range(first, len(index)):
        group = blocks.get(index.request[row]) if index.request[row] != NONE else None
        if group and row not in on_chain and tree.depth[row] and tree.opener[row] == tree.opener[group[0]]:
            group.append(row)
    calls: dict[int, list[int]] = defaultdict(list)
    for call in between(index.calls, first, len(index)):
        calls[call.row].append(call.id)
    answers: dict[int, int] = {}
    for row, call_id in index.results(first, len(index)):
        if call_id not in answers or (row in on_chain and answers[call_id] not in on_chain):
            answers[call_id] = row
    rows: dict[int, None] = {}
    paired: dict[int, set[int]] = defaultdict(set)
    for row in chain:
        group = blocks.pop(index.request[row], []) if index.kind[row] == Kind.REPLY else [row]
        results = set()
        for block in group:
            rows.setdefault(block)
            for call_id in calls.get(block, ()):
                if (answer := answers.pop(call_id, NONE)) != NONE and answer not in rows:
                    paired[block].add(call_id)
                    paired[answer].add(call_id)
                    results.add(answer)
        rows.update(dict.fromkeys(sorted(results)))
        mended["parallel result"] += len(results - on_chain)
    return list(rows), paired
