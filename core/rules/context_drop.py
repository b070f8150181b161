from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.context_drops import cause_of_drop
from ..analysis.moves import Move, MoveKind
from ..model.index import any_between
from ..reader.columns import NONE
from ..resume.clients import client_for
from ..transcript.entry import Flag, Request
from .rule import Finding, Rule

_LEAST_WITH_CAUSE = 15_000  # tokens
_LEAST_WITHOUT_CAUSE = 30_000
_LEAST_AFTER_A_PAUSE = 30_000
_SHARE_WITH_CAUSE = 0.2
_LEAST_RESULTS_BESIDE = 10
_ROWS_SEARCHED_FOR_RESULTS = 5000
_READ_AGAIN = "Have the model read again what it needs."


class _Loss(NamedTuple):
    cause: str
    row: int  # the latest entry that was left out


def find(analysis: Analysis) -> Iterator[Finding]:
    moves = {answer.row: move for move in analysis.moves if (answer := analysis.request_after(move.step.row))}
    for before, after in _falls(analysis):
        fall = _describe(analysis, before, after)
        if after.row in moves:
            if moves[after.row].kind is MoveKind.JUMP:
                yield _at_a_jump(fall, moves[after.row])
        elif analysis.session.request_at(analysis.tree.up[after.row]) != before:
            continue  # another conversation in the same file
        elif loss := _loss_at_resume(analysis, before, after):
            yield _at_a_resume(analysis, fall, loss)
        elif _is_large(analysis, before, after) or _follows_a_pause(analysis, before, after):
            cause = cause_of_drop(analysis.session, analysis.restarts, before, after)
            template = f"{fall.template}: {cause}." if cause else f"{fall.template}. The file shows no cause."
            yield replace(fall, headline="Context fell", template=template, only_notice=True, remedy=_READ_AGAIN)


def _falls(analysis: Analysis) -> Iterator[tuple[Request, Request]]:
    """The requests before and after each fall that no compaction or recorded clearing explains."""
    least_share = min(_SHARE_WITH_CAUSE, analysis.limits.context_drop_percent / 100)
    shrinkings = sorted([*analysis.compactions, *analysis.index.rows_flagged(Flag.TRIMMED)])
    for position in analysis.discontinuities:
        before, after = analysis.requests[position - 1 : position + 1]
        fall = before.tokens - after.tokens
        is_a_fall = fall >= max(_LEAST_WITH_CAUSE, before.tokens * least_share)
        if is_a_fall and not any_between(shrinkings, before.row, after.row):
            yield before, after


def _is_large(analysis: Analysis, before: Request, after: Request) -> bool:
    fall = before.tokens - after.tokens
    return fall >= _LEAST_WITHOUT_CAUSE and fall * 100 >= before.tokens * analysis.limits.context_drop_percent


def _follows_a_pause(analysis: Analysis, before: Request, after: Request) -> bool:
    pause = analysis.index.time[after.row] - analysis.index.time[before.row]
    return pause >= analysis.limits.idle_minutes * 60 and before.tokens - after.tokens >= _LEAST_AFTER_A_PAUSE


def _describe(analysis: Analysis, before: Request, after: Request) -> Finding:
    percents = f"from {analysis.window.percent(before.tokens)}% to {analysis.window.percent(after.tokens)}%"
    sizes = f"{words.tokens(before.tokens)} to {words.tokens(after.tokens)}"
    evidence = {
        "tokens_before": before.tokens,
        "tokens_after": after.tokens,
        "previous_line": analysis.index.line[before.row],
    }
    return Finding(after.row, "HISTORY LOST", f"Context fell {percents} ({sizes}) with no compaction", evidence)


def _at_a_jump(fall: Finding, jump: Move) -> Finding:
    return replace(
        fall,
        template=f"{fall.template}, at the jump.",
        active=not jump.undone,
        incident=jump.first_jump,
        remedy="`{repair}` writes a copy with the lost branch.",
        repair_tip=NONE if jump.undone else jump.step.previous,
    )


def _at_a_resume(analysis: Analysis, fall: Finding, loss: _Loss) -> Finding:
    """Once a compaction has summed up what was left, the loss is history, and nothing can be done about it."""
    still_missed = analysis.in_context.where(fall.row) == "in context"
    finding = replace(fall, template=f"{fall.template}: {loss.cause}.", active=still_missed, remedy=_READ_AGAIN)
    if not still_missed:
        return finding
    if analysis.repair_restores(loss.row):
        return replace(finding, remedy="`{repair}` writes a copy with what was left out.", repair_tip=analysis.tree.tip)
    if analysis.next_resume.reaches(loss.row):
        return replace(
            finding, remedy=f"Resume with {analysis.inputs.next_client.name}, which loads what was left out."
        )
    return finding


def _loss_at_resume(analysis: Analysis, before: Request, after: Request) -> _Loss | None:
    index = analysis.index
    tree = analysis.tree
    if not analysis.restarts.between(before.row, after.row):
        return None
    root = tree.root[after.row]
    if root in tree.gaps and tree.gaps[root].previous != NONE:
        return _Loss(f"the resume stopped at the break on line {index.line[root]:,}", tree.gaps[root].previous)
    first = max(tree.root[before.row], before.row - _ROWS_SEARCHED_FOR_RESULTS)
    results = (row for row, _ in index.results(first, before.row))
    beside = [row for row in results if tree.depth[row] and not tree.leads_to(row, before.row)]
    # A token takes a byte at the very least.
    could_be_the_fall = sum(index.size[row] for row in beside) >= before.tokens - after.tokens
    drops_them = not client_for(index.version_at(after.row)).restores_parallel
    if len(beside) >= _LEAST_RESULTS_BESIDE or (could_be_the_fall and drops_them):
        return _Loss(f"the resume probably left out {words.count(len(beside), 'parallel tool result')}", beside[-1])
    return None


RULE = Rule(
    "context-drop",
    "warning",
    expected="The context gets smaller only at a compaction.",
    sees="The context fell with no compaction: by a fifth where a jump, a break or lost tool results explain it "
    "(a warning), and else by a fifth after an idle hour, or by 40% (a notice).",
    matters="The model now sees less than it did. The client also clears old tool output silently, which is "
    "harmless as a rule.",
    remedy="The finding says whether `tipwatch repair {target}`, or a resume with a newer client, brings back what was left "
    "out. If neither does, have the model read again what it needs.",
    find=find,
)
