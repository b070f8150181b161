"""A close look at one finding, fork or resume: what was lost, and what has been done since."""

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
from ..model.turns import Turn, is_answered, last_text_reply, turn_at, turns_newest_first
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..rules.rule import Finding
from ..transcript.effect import Effect
from ..transcript.entry import Call

_MOST_ACTIONS = 200
_ABOUT_MOVES = ("tip-jump", "rewind", "two-writers", "stranded-reply")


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
    collides: bool  # the lost turns changed this file too


class Inspection(NamedTuple):
    finding: Finding | None
    headline: str
    message: str
    sides: tuple[BranchEnd, ...]
    advice: str
    evidence: dict[str, Any]
    lost: tuple[Turn, ...] = ()
    lost_heading: str = "Out of the model's sight"
    since: tuple[Action, ...] = ()
    spent: str = ""
    repair_tip: int = NONE  # the branch that a repair from here restores


def inspect(checked: CheckedSession, row: int, finding: Finding | None = None) -> Inspection:
    """With no finding, `row` is a fork or a resume."""
    move = next((move for move in checked.analysis.moves if row in (move.step.shown, move.step.first)), None)
    if finding is None:
        return _of_a_fork(checked.analysis, move) if move else _of_a_resume(checked.analysis, row)
    advice = checked.health.remedy_for(finding)
    inspection = Inspection(
        finding, finding.headline, finding.message, (), advice, finding.evidence, repair_tip=finding.repair_tip
    )
    if move and finding.rule in _ABOUT_MOVES:
        return _with_move(inspection, checked.analysis, move)
    if finding.rule == "resume-risk" and not checked.analysis.next_resume.prediction.loads_every_turn:
        return _with_next_resume(inspection, checked.analysis)
    here = linked_row_near(checked.session, row)
    if finding.rule == "broken-chain":
        lost = _answered(checked.session, checked.analysis.tree.up[here])
        return inspection._replace(sides=_around(checked.analysis, here), lost=lost, lost_heading="Before the break")
    return inspection._replace(sides=(side(checked.session, "Where it happened", here),))


def _of_a_fork(analysis: Analysis, move: Move) -> Inspection:
    message = "The conversation left one branch for another here."
    return _with_move(Inspection(None, "Fork", message, (), "", {}, repair_tip=move.step.previous), analysis, move)


def _of_a_resume(analysis: Analysis, row: int) -> Inspection:
    sides = _around(analysis, linked_row_near(analysis.session, row))
    return Inspection(None, "Resume", "The session went on from where it was, on the same branch.", sides, "", {})


def _with_next_resume(inspection: Inspection, analysis: Analysis) -> Inspection:
    session = analysis.session
    prediction = analysis.next_resume.prediction
    return inspection._replace(
        sides=(
            side(session, "Where you are", analysis.tree.tip),
            side(session, "Where a resume would go on from", prediction.tip),
        ),
        lost=tuple(turn_at(session, reply) for reply in reversed(prediction.left_out)),
        lost_heading="At risk",
    )


def _around(analysis: Analysis, row: int) -> tuple[BranchEnd, BranchEnd]:
    before = analysis.tree.up[row] if row != NONE else NONE
    after = _end_of_turn(analysis, row)
    return side(analysis.session, "Where you were", before), side(analysis.session, "Where it went on", after)


def side(session: Session, heading: str, row: int) -> BranchEnd:
    if row == NONE or not session.tree.depth[row]:
        return BranchEnd(heading, NONE, 0, 0.0, 0, "(the very start)", "")
    spoken = row if session.tree.spoken[row] == NONE else session.tree.spoken[row]
    return BranchEnd(
        heading,
        row,
        session.index.line[row],
        session.index.time[row],
        context_size(session, row),
        prompt=words.one_line(session.content(turn_at(session, spoken).opener).text, 400),
        reply=words.one_line(session.content(last_text_reply(session, spoken)).text, 600),
    )


def _answered(session: Session, tip: int, fork: int = NONE) -> tuple[Turn, ...]:
    return tuple(turn for turn in turns_newest_first(session, tip, fork) if is_answered(session, turn))[::-1]


def _end_of_turn(analysis: Analysis, row: int) -> int:
    tree = analysis.tree
    if not tree.leads_to(row, tree.tip):
        return row
    following = tree.first_turn_after(row, tree.tip)
    return tree.tip if following == NONE else tree.up[following]


def _with_move(inspection: Inspection, analysis: Analysis, move: Move) -> Inspection:
    session, step = analysis.session, move.step
    # What came after, up to a return to the lost branch.
    back = (
        m.step.first
        for m in analysis.moves
        if m.step.row > step.row and analysis.tree.leads_to(step.previous, m.step.row)
    )
    end = next(back, len(analysis.index)) - 1
    requests = analysis.requests.between(step.row, end)
    written, read = sum(r.tokens - r.cache_read for r in requests), sum(r.cache_read for r in requests)
    spent = (
        f"{words.count(len(requests), 'request')} since: {words.tokens(written)} tokens in, "
        f"{words.tokens(read)} more from the cache, {words.tokens(sum(r.output for r in requests))} out"
    )
    lost_files = {edit.call.target for edit in edits_on(analysis.family, step.previous, step.fork)}
    return inspection._replace(
        sides=(side(session, "Where you were", step.previous), side(session, "Where it went on from", step.parent)),
        lost=_answered(session, step.previous, step.fork),
        since=_actions(analysis, step.row, end, lost_files),
        spent=spent,
    )


def _actions(analysis: Analysis, first: int, last: int, lost_files: set[int]) -> tuple[Action, ...]:
    """Each file once and each command once, with collisions first."""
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
    for target in sorted(edits, key=lambda target: target not in lost_files)[:_MOST_ACTIONS]:
        edit = edits[target][0]
        name = words.one_line(workspace.relative(edit.use.target))
        actions.append(Action(edit.row, "edited", name, len(edits[target]), collides=target in lost_files))
    for same in list(commands.values())[: _MOST_ACTIONS - len(actions)]:
        use = session.tool_use(same[0])
        what = use.target if same[0].effect == Effect.SHELL else use.summary
        actions.append(Action(same[0].row, "ran", words.one_line(what), len(same), collides=False))
    return tuple(actions)
