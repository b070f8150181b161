"""A close look at one finding, fork or resume: what was lost, and what has been done since."""

from typing import Any, NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Meaning, Move
from ..model.index import between
from ..model.session import Session
from ..model.turns import Turn, files_touched_on, is_answered, last_words, turn_at, turns_up
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..rules.registry import RULES
from ..rules.rule import Finding
from ..transcript.entry import Call, Effect

_MOST_ACTIONS = 200
_ACTIONS = (*Effect.FILE_CHANGES, *Effect.COMMANDS, Effect.OVERWRITE, Effect.PATCH, Effect.CREATE)
_REPAIRABLE = ("broken-chain", "stranded-reply", "stuck", "context-drop", "damaged-line")


class Side(NamedTuple):
    heading: str
    row: int
    line: int
    time: float
    tokens: int
    prompt: str
    reply: str


class Action(NamedTuple):
    row: int
    line: int
    verb: str
    what: str
    times: int
    collides: bool  # the lost turns changed this file too


class Inspection(NamedTuple):
    finding: Finding | None
    headline: str
    message: str
    sides: tuple[Side, ...]
    advice: str
    evidence: dict[str, Any]
    lost: tuple[Turn, ...] = ()
    lost_heading: str = "Out of the model's sight"
    since: tuple[Action, ...] = ()
    spent: str = ""
    repair_tip: int = NONE  # the branch that a repair from here restores


def inspect(analysis: Analysis, row: int, finding: Finding | None = None) -> Inspection:
    """With no finding, `row` is a fork or a resume."""
    session, tree = analysis.session, analysis.tree
    rule = finding.rule if finding else ""
    told = Inspection(finding, "Resume", "The session went on from where it was. Nothing was lost here.", (), "", {})
    if finding:
        told = told._replace(
            headline=finding.headline,
            message=finding.message,
            advice=RULES[rule].remedy,
            evidence=finding.evidence,
        )
    if move := next((move for move in analysis.moves if row in (move.step.shown, move.step.first)), None):
        if not finding:
            told = told._replace(headline="Fork", message="The conversation left one branch for another here.")
        if rule in ("", "tip-jump", "rewind", "two-writers", "stranded-reply"):
            return _of_move(analysis, move, told)
    if rule == "resume-risk":
        prediction = analysis.prediction
        sides = (
            side(session, "Where you are", tree.tip),
            side(session, "Where a resume would go on from", prediction.tip),
        )
        lost = tuple(turn_at(session, reply) for reply in reversed(prediction.left_out))
        return told._replace(sides=sides, lost=lost, lost_heading="At risk", repair_tip=tree.tip)
    here = next((at for at in range(row, -1, -1) if tree.depth[at]), NONE)
    if not finding or rule == "broken-chain":
        before = tree.up[here] if here != NONE else NONE
        lost = _answered(session, before) if finding else ()
        told = told._replace(
            sides=(
                side(session, "Where you were", before),
                side(session, "Where it went on", _end_of_turn(analysis, here)),
            ),
            lost=lost,
            lost_heading="Before the break",
        )
    else:
        told = told._replace(sides=(side(session, "Where it happened", here),))
    return told._replace(repair_tip=tree.tip if rule in _REPAIRABLE else NONE)


def side(session: Session, heading: str, row: int) -> Side:
    if row == NONE or not session.tree.depth[row]:
        return Side(heading, NONE, 0, 0.0, 0, "(the very start)", "")
    said = row if session.tree.spoken[row] == NONE else session.tree.spoken[row]
    prompt, reply = turn_at(session, said).prompt.content().text, session.content(last_words(session, said)).text
    line, time = session.index.line[row], session.index.time[row]
    return Side(
        heading, row, line, time, session.tokens_at(row), words.one_line(prompt, 400), words.one_line(reply, 600)
    )


def _answered(session: Session, tip: int, fork: int = NONE) -> tuple[Turn, ...]:
    return tuple(turn for turn in turns_up(session, tip, fork) if is_answered(session, turn))[::-1]


def _end_of_turn(analysis: Analysis, row: int) -> int:
    tree = analysis.tree
    if not tree.leads_to(row, tree.tip):
        return row
    following = tree.first_turn_after(row, tree.tip)
    return tree.tip if following == NONE else tree.up[following]


def _of_move(analysis: Analysis, move: Move, told: Inspection) -> Inspection:
    session, step = analysis.session, move.step
    # What came after, up to a return to the lost branch.
    back = (
        m.step.first
        for m in analysis.moves
        if m.step.row > step.row and analysis.tree.leads_to(step.previous, m.step.row)
    )
    end = next(back, len(analysis.index)) - 1
    requests = between(analysis.requests, step.row, end)
    written, read = sum(r.tokens - r.cache_read for r in requests), sum(r.cache_read for r in requests)
    spent = (
        f"{words.count(len(requests), 'request')} since: {words.tokens(written)} tokens in, "
        f"{words.tokens(read)} more from the cache, {words.tokens(sum(r.output for r in requests))} out"
    )
    return told._replace(
        sides=(side(session, "Where you were", step.previous), side(session, "Where it went on from", step.parent)),
        lost=_answered(session, step.previous, step.fork),
        since=_actions(analysis, step.row, end, files_touched_on(session, step.previous, step.fork)),
        spent=spent,
        repair_tip=analysis.tree.tip if move.meaning is Meaning.STRANDED else step.previous,
    )


def _actions(analysis: Analysis, first: int, last: int, lost_files: set[int]) -> tuple[Action, ...]:
    """Each file once and each command once, with collisions first."""
    workspace = Workspace(analysis.session.folder)
    groups: dict[int, list[Call]] = {}
    for call in between(analysis.index.calls, first, last):
        if call.effect in _ACTIONS and (call.succeeded or call.effect in Effect.COMMANDS):
            groups.setdefault(call.target or call.digest, []).append(call)
    ranked = sorted(
        groups.values(),
        key=lambda calls: (calls[0].target not in lost_files, calls[0].effect not in Effect.FILE_CHANGES),
    )
    actions = []
    for call, *again in ranked[:_MOST_ACTIONS]:
        use, edits = analysis.session.tool_use(call), call.effect in Effect.FILE_CHANGES
        what = (
            workspace.relative(use.target) if edits else use.target if call.effect in Effect.COMMANDS else use.summary
        )
        actions.append(
            Action(
                call.row,
                analysis.index.line[call.row],
                "edited" if edits else "ran",
                words.one_line(what),
                1 + len(again),
                edits and call.target in lost_files,
            )
        )
    return tuple(actions)
