"""Describes one finding, fork or resume in detail: what was lost, and what has been done since."""

from collections import defaultdict
from typing import Any, NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Move
from ..check.checked_session import CheckedSession
from ..context.size import context_size
from ..model.branches import linked_row_near
from ..model.edits import FileEdit, edits_among, edits_on
from ..model.index import between
from ..model.session import Session
from ..model.turns import Turn, branch_through, is_answered, last_text_reply, turn_at, turns_newest_first
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..rules.rule import Finding
from ..transcript.effect import Effect
from ..transcript.entry import Call

_MAX_ACTIONS = 200
_MOVE_RULES = ("tip-jump", "rewind", "two-writers", "stranded-reply")


class BranchEnd(NamedTuple):
    heading: str
    row: int
    line: int
    time: float
    tokens: int
    prompt: str
    reply: str


class Action(NamedTuple):
    row: int
    verb: str
    what: str
    times: int
    collides: bool  # Whether the lost turns also changed this file.


class Inspection(NamedTuple):
    finding: Finding | None
    headline: str
    message: str
    sides: tuple[BranchEnd, ...]
    advice: str
    evidence: dict[str, Any]
    lost: tuple[Turn, ...] = ()
    lost_heading: str = "Not in context"
    since: tuple[Action, ...] = ()
    spent: str = ""
    tips: tuple[int, int] | None = None  # The ends of the two branches, if it is about a fork.
    repair_tip: int = NONE  # The tip of the branch that a repair from this view restores.


def inspect(checked: CheckedSession, row: int, finding: Finding | None = None) -> Inspection:
    """Return the details of a finding or, if there is none, of the fork or resume at an index row."""
    move = next((move for move in checked.analysis.moves if row in (move.step.shown, move.step.first)), None)
    if finding is None:
        return _inspect_fork(checked.analysis, move) if move else _inspect_resume(checked.analysis, row)
    advice = checked.health.remedy_for(finding)
    inspection = Inspection(
        finding, finding.headline, finding.message, (), advice, finding.evidence, repair_tip=finding.repair_tip
    )
    if move and finding.rule in _MOVE_RULES:
        return _with_move(inspection, checked.analysis, move)
    if finding.rule == "resume-risk" and not checked.analysis.next_resume.prediction.loads_every_turn:
        return _with_next_resume(inspection, checked.analysis)
    here = linked_row_near(checked.session, row)
    if finding.rule == "broken-chain":
        lost = _answered_turns(checked.session, checked.analysis.tree.up[here])
        return inspection._replace(
            sides=_sides_around(checked.analysis, here), lost=lost, lost_heading="Before the break"
        )
    return inspection._replace(sides=(side(checked.session, "Where it happened", here),))


def _inspect_fork(analysis: Analysis, move: Move) -> Inspection:
    message = "The conversation left one branch for another here."
    return _with_move(Inspection(None, "Fork", message, (), "", {}, repair_tip=move.step.previous), analysis, move)


def _inspect_resume(analysis: Analysis, row: int) -> Inspection:
    sides = _sides_around(analysis, linked_row_near(analysis.session, row))
    return Inspection(None, "Resume", "The session resumed where it left off, on the same branch.", sides, "", {})


def _with_next_resume(inspection: Inspection, analysis: Analysis) -> Inspection:
    session = analysis.session
    prediction = analysis.next_resume.prediction
    return inspection._replace(
        sides=(
            side(session, "Where you are", analysis.tree.tip),
            side(session, "Where a resume would start", prediction.tip),
        ),
        lost=tuple(turn_at(session, reply) for reply in reversed(prediction.left_out)),
        lost_heading="At risk",
        tips=(analysis.tree.tip, prediction.tip) if prediction.tip != NONE else None,
    )


def _sides_around(analysis: Analysis, row: int) -> tuple[BranchEnd, BranchEnd]:
    before = analysis.tree.up[row] if row != NONE else NONE
    after = _end_of_turn(analysis, row)
    return side(analysis.session, "Where you were", before), side(analysis.session, "Where it continued", after)


def side(session: Session, heading: str, row: int) -> BranchEnd:
    if row == NONE or not session.tree.depth[row]:
        return BranchEnd(heading, NONE, 0, 0.0, 0, "(the very start)", "")
    message = row if session.tree.spoken[row] == NONE else session.tree.spoken[row]
    return BranchEnd(
        heading,
        row,
        session.index.line[row],
        session.index.time[row],
        context_size(session, row),
        prompt=words.one_line(session.content(turn_at(session, message).opener).text, 400),
        reply=words.one_line(session.content(last_text_reply(session, message)).text, 600),
    )


def _answered_turns(session: Session, tip: int, fork: int = NONE) -> tuple[Turn, ...]:
    return tuple(turn for turn in turns_newest_first(session, tip, fork) if is_answered(session, turn))[::-1]


def _end_of_turn(analysis: Analysis, row: int) -> int:
    tree = analysis.tree
    if not tree.leads_to(row, tree.tip):
        return row
    following = tree.first_turn_after(row, tree.tip)
    return tree.tip if following == NONE else tree.up[following]


def _with_move(inspection: Inspection, analysis: Analysis, move: Move) -> Inspection:
    session = analysis.session
    step = move.step
    # Count the work done after the move, up to the first return to the lost branch.
    returns = (
        later.step.first
        for later in analysis.moves
        if later.step.row > step.row and analysis.tree.leads_to(step.previous, later.step.row)
    )
    end = next(returns, len(analysis.index)) - 1
    requests = analysis.requests.between(step.row, end)
    uncached = sum(request.tokens - request.cache_read for request in requests)
    cached = sum(request.cache_read for request in requests)
    output = sum(request.output for request in requests)
    spent = (
        f"{words.count(len(requests), 'request')} since: {words.tokens(uncached)} tokens in, "
        f"{words.tokens(cached)} more from the cache, {words.tokens(output)} out"
    )
    lost_files = {edit.call.target for edit in edits_on(analysis.family, step.previous, step.fork)}
    return inspection._replace(
        sides=(side(session, "Where you were", step.previous), side(session, "Where it continued from", step.parent)),
        lost=_answered_turns(session, step.previous, step.fork),
        since=_actions(analysis, step.row, end, lost_files),
        spent=spent,
        tips=(step.previous, branch_through(session, step.row)),
    )


def _actions(analysis: Analysis, first: int, last: int, lost_files: set[int]) -> tuple[Action, ...]:
    """Return the files edited and the commands run in a range of index rows, each listed once.

    Files that the lost turns also changed come first.
    """
    session = analysis.session
    workspace = Workspace(session.folder)
    calls = between(session.index.calls, first, last)
    subagents = (pair for pair in analysis.family.by_row() if first <= pair[0] <= last)
    edits: dict[int, list[FileEdit]] = defaultdict(list)
    for edit in edits_among(analysis.family, calls, subagents):
        edits[edit.call.target].append(edit)
    commands: dict[int, list[Call]] = defaultdict(list)
    for call in calls:
        if call.effect == Effect.SHELL or (call.effect in Effect.MCP_WRITES and call.succeeded):
            commands[call.target or call.digest].append(call)

    actions = []
    for target in sorted(edits, key=lambda target: target not in lost_files)[:_MAX_ACTIONS]:
        edit = edits[target][0]
        name = words.one_line(workspace.relative(edit.use.target))
        actions.append(Action(edit.row, "edited", name, len(edits[target]), collides=target in lost_files))
    for repeats in list(commands.values())[: _MAX_ACTIONS - len(actions)]:
        use = session.tool_use(repeats[0])
        what = use.target if repeats[0].effect == Effect.SHELL else use.summary
        actions.append(Action(repeats[0].row, "ran", words.one_line(what), len(repeats), collides=False))
    return tuple(actions)
