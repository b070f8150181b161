from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Meaning
from ..model.index import any_between
from ..reader.columns import NONE
from ..transcript.entry import Flag, Request
from .rule import Finding, Rule

_LEAST_WITH_CAUSE, _LEAST_WITHOUT = 15_000, 30_000
_RESULTS_BESIDE = 10


def find(analysis: Analysis) -> Iterator[Finding]:
    share = max(0.8, 1 - analysis.limits.context_drop_percent / 100)
    falls = [
        (a, b)
        for a, b in (analysis.requests[place - 1 : place + 1] for place in analysis.irregular)
        if b.tokens <= a.tokens * share
    ]
    shrinkings = sorted([*analysis.compactions, *analysis.session.rows_flagged(Flag.TRIMMED)])
    moves = {answer.row: move for move in analysis.moves if (answer := analysis.request_after(move.step.row))}
    for before, after in falls:
        fall = before.tokens - after.tokens
        if fall < _LEAST_WITH_CAUSE or any_between(shrinkings, before.row, after.row):
            continue
        percents = f"from {analysis.window.percent(before.tokens)}% to {analysis.window.percent(after.tokens)}%"
        sizes = f"{words.tokens(before.tokens)} to {words.tokens(after.tokens)}"
        said = f"Context fell {percents} ({sizes}) with no compaction"
        evidence = {
            "tokens_before": before.tokens,
            "tokens_after": after.tokens,
            "previous_line": analysis.index.line[before.row],
        }
        if move := moves.get(after.row):
            if move.meaning is Meaning.JUMP:
                active, jump = not move.undone, move.first_jump
                yield Finding(after.row, "HISTORY LOST", f"{said}, at the jump.", evidence, active, incident=jump)
        elif analysis.session.request_at(analysis.tree.up[after.row]) is not before:
            continue  # another conversation in the same file
        elif cause := _loss_at_resume(analysis, before, after):
            yield Finding(after.row, "HISTORY LOST", f"{said}: {cause}.", evidence)
        elif fall >= _LEAST_WITHOUT and fall * 100 >= before.tokens * analysis.limits.context_drop_percent:
            yield Finding(after.row, "Context fell", f"{said}. The file shows no cause.", evidence, only_notice=True)


def _loss_at_resume(analysis: Analysis, before: Request, after: Request) -> str:
    index, tree = analysis.index, analysis.tree
    if not any_between(analysis.restarts, before.row, after.row):
        return ""
    root = tree.root[after.row]
    if root in tree.gaps and tree.gaps[root].previous != NONE:
        return f"the resume stopped at the break on line {index.line[root]:,}"
    recent = [row for row, _ in index.results(max(tree.root[before.row], before.row - 5000), before.row)]
    beside = sum(bool(tree.depth[row]) and not tree.leads_to(row, before.row) for row in recent)
    return f"the resume probably left out {beside} parallel tool results" if beside >= _RESULTS_BESIDE else ""


RULE = Rule(
    "context-drop",
    "warning",
    sees="The context fell with no compaction: by a fifth where a jump, a break or lost tool results explain it "
    "(a warning), or by 40% where nothing does (a notice).",
    matters="The model now sees less than it did. The client also clears old tool output silently, which is "
    "harmless as a rule.",
    remedy="For a warning, run `tipwatch repair`; clients from 2.1.87 on keep parallel tool results. For a notice, "
    "have the model read again what it needs.",
    find=find,
)
