"""A branch as people think of it: turn by turn."""

from collections.abc import Iterator
from typing import NamedTuple

from ..reader.columns import NONE
from ..transcript.entry import Call, Flag, Kind
from .index import between
from .session import Session


class Turn(NamedTuple):
    opener: int
    end: int  # its last row on this branch
    line: int
    time: float


def turn_at(session: Session, row: int) -> Turn:
    """The turn that `row` is in, up to that row. Before any prompt, a row is a turn of its own."""
    opener = row if session.tree.opener[row] == NONE else session.tree.opener[row]
    return Turn(opener, row, session.index.line[opener], session.index.time[opener])


def turns_newest_first(session: Session, tip: int, fork: int = NONE) -> Iterator[Turn]:
    """The turns that begin after `fork` on the way to `tip`, newest first."""
    tree = session.tree
    floor = tree.depth[fork] if fork != NONE else 0
    while tip != NONE and (opener := tree.opener[tip]) != NONE and tree.depth[opener] > floor:
        yield turn_at(session, tip)
        tip = tree.up[opener]


def is_answered(session: Session, turn: Turn) -> bool:
    return session.tree.turns[turn.end] > session.tree.turns[turn.opener]


def last_text_reply(session: Session, row: int) -> int:
    """The last reply with text in the turn that `row` is in, or NONE."""
    index, tree = session.index, session.tree
    inside = tree.path(row, tree.opener[row])
    return next((at for at in inside if index.kind[at] == Kind.REPLY and index.flags[at] & Flag.TEXT), NONE)


def calls_on(session: Session, tip: int, fork: int = NONE) -> list[Call]:
    """The calls after `fork` on the way to `tip`, with parallel ones that hang beside the chain."""
    index = session.index
    rows = list(session.tree.path(tip, fork))
    replies = {index.request[row] for row in rows}
    found = between(index.calls, min(rows), max(rows)) if rows else []
    return list({call.id: call for call in found if index.request[call.row] in replies}.values())


def user_prompts_on(session: Session, tip: int) -> list[int]:
    """What a person asked for on the way to `tip`, oldest first: prompts, those typed in mid-turn, and commands
    that the model answered."""
    index = session.index
    rows = [
        turn.opener
        for turn in turns_newest_first(session, tip)
        if index.kind[turn.opener] == Kind.PROMPT
        or (index.kind[turn.opener] == Kind.COMMAND and is_answered(session, turn))
    ]
    tree = session.tree
    queued = index.rows_flagged(Flag.QUEUED_PROMPT)
    rows += [row for row in queued if tree.leads_to(row, tip) or tree.spoken[row] == tip]
    return sorted(rows, key=tree.depth.__getitem__)


def branch_through(session: Session, row: int) -> int:
    """The tip of a branch that holds `row`: the current one if it does, else the latest that was left."""
    tree = session.tree
    if tree.spoken[row] == NONE:
        return row if tree.depth[row] and not tree.leads_to(row, tree.tip) else tree.tip
    anchor = tree.opener[row] if session.index.kind[row] == Kind.RESULT else tree.spoken[row]
    for held in (tree.spoken[row], anchor):
        tips = (tree.tip, *(step.previous for step in reversed(tree.steps)))
        if (tip := next((tip for tip in tips if tree.leads_to(held, tip)), NONE)) != NONE:
            return tip
    return row
