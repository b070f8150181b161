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

_MIN_DROP_WITH_CAUSE = 15_000  # tokens
_MIN_DROP_WITHOUT_CAUSE = 30_000
_MIN_DROP_AFTER_PAUSE = 30_000
_MIN_SHARE_WITH_CAUSE = 0.2
_MIN_OFF_CHAIN_RESULTS = 10
_MAX_ROWS_SEARCHED = 5000
_REREAD_REMEDY = "Ask the model to reread what it needs."


class _Loss(NamedTuple):
    cause: str
    row: int  # the latest entry that was left out


def find(analysis: Analysis) -> Iterator[Finding]:
    moves = {answer.row: move for move in analysis.moves if (answer := analysis.request_after(move.step.row))}
    for before, after in _drops(analysis):
        drop = _describe(analysis, before, after)
        if after.row in moves:
            if moves[after.row].kind is MoveKind.JUMP:
                yield _at_a_jump(drop, moves[after.row])
        elif analysis.session.request_at(analysis.tree.up[after.row]) != before:
            continue  # The requests belong to different conversations in the same file.
        elif loss := _loss_at_resume(analysis, before, after):
            yield _at_a_resume(analysis, drop, loss)
        elif _is_large(analysis, before, after) or _follows_a_pause(analysis, before, after):
            cause = cause_of_drop(analysis.session, analysis.restarts, before, after)
            template = f"{drop.template}: {cause}." if cause else f"{drop.template}. The transcript shows no cause."
            yield replace(drop, headline="Context fell", template=template, only_notice=True, remedy=_REREAD_REMEDY)


def _drops(analysis: Analysis) -> Iterator[tuple[Request, Request]]:
    """Yield the requests before and after each context drop that no compaction or recorded clearing explains."""
    min_share = min(_MIN_SHARE_WITH_CAUSE, analysis.limits.context_drop_percent / 100)
    known_reductions = sorted([*analysis.compactions, *analysis.index.rows_flagged(Flag.TRIMMED)])
    for position in analysis.discontinuities:
        before, after = analysis.requests[position - 1 : position + 1]
        drop = before.tokens - after.tokens
        is_significant = drop >= max(_MIN_DROP_WITH_CAUSE, before.tokens * min_share)
        if is_significant and not any_between(known_reductions, before.row, after.row):
            yield before, after


def _is_large(analysis: Analysis, before: Request, after: Request) -> bool:
    drop = before.tokens - after.tokens
    return drop >= _MIN_DROP_WITHOUT_CAUSE and drop * 100 >= before.tokens * analysis.limits.context_drop_percent


def _follows_a_pause(analysis: Analysis, before: Request, after: Request) -> bool:
    pause = analysis.index.time[after.row] - analysis.index.time[before.row]
    return pause >= analysis.limits.idle_minutes * 60 and before.tokens - after.tokens >= _MIN_DROP_AFTER_PAUSE


def _describe(analysis: Analysis, before: Request, after: Request) -> Finding:
    percents = f"from {analysis.window.percent(before.tokens)}% to {analysis.window.percent(after.tokens)}%"
    sizes = f"{words.tokens(before.tokens)} to {words.tokens(after.tokens)}"
    evidence = {
        "tokens_before": before.tokens,
        "tokens_after": after.tokens,
        "previous_line": analysis.index.line[before.row],
    }
    return Finding(after.row, "HISTORY LOST", f"Context fell {percents} ({sizes}) with no compaction", evidence)


def _at_a_jump(drop: Finding, jump: Move) -> Finding:
    return replace(
        drop,
        template=f"{drop.template}, when the tip jumped back.",
        active=not jump.undone,
        incident=jump.first_jump,
        remedy="`{repair}` writes a copy with the lost branch.",
        repair_tip=NONE if jump.undone else jump.step.previous,
    )


def _at_a_resume(analysis: Analysis, drop: Finding, loss: _Loss) -> Finding:
    """Return the finding for a context drop caused by a resume, with the remedy that applies.

    After a later compaction the loss can no longer be repaired, so the finding is inactive.
    """
    still_missing = analysis.in_context.where(drop.row) == "in context"
    finding = replace(drop, template=f"{drop.template}: {loss.cause}.", active=still_missing, remedy=_REREAD_REMEDY)
    if not still_missing:
        return finding
    if analysis.repair_restores(loss.row):
        return replace(finding, remedy="`{repair}` writes a copy with what was left out.", repair_tip=analysis.tree.tip)
    if analysis.next_resume.loads(loss.row):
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
    first = max(tree.root[before.row], before.row - _MAX_ROWS_SEARCHED)
    results = (row for row, _ in index.results(first, before.row))
    off_chain = [row for row in results if tree.depth[row] and not tree.leads_to(row, before.row)]
    # A token takes at least one byte, so the size in bytes is an upper bound on the tokens lost.
    could_explain_drop = sum(index.size[row] for row in off_chain) >= before.tokens - after.tokens
    drops_them = not client_for(index.version_at(after.row)).restores_parallel
    if len(off_chain) >= _MIN_OFF_CHAIN_RESULTS or (could_explain_drop and drops_them):
        return _Loss(
            f"the resume probably left out {words.count(len(off_chain), 'parallel tool result')}", off_chain[-1]
        )
    return None


RULE = Rule(
    "context-drop",
    "warning",
    expected="The context gets smaller only at a compaction.",
    description="The context shrank with no compaction. It is a warning if it shrank by 20% and a jump, a broken link "
    "or lost tool results explain it. Otherwise it is a notice, at 20% after an idle hour or at 40% at any time.",
    impact="The model now has less context than before. Claude Code also clears old tool output silently, which is "
    "usually harmless.",
    remedy="The finding says whether `tipwatch repair {target}`, or a resume with a newer Claude Code, restores what "
    "was left out. If neither does, ask the model to reread what it needs.",
    find=find,
)
