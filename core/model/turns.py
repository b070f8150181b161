"""Divides a branch of the conversation into turns."""

from collections.abc import Iterator
from typing import NamedTuple

from ..reader.columns import NONE
from ..transcript.entry import Call, Flag, Kind, Outcome, StopReason
from ..transcript.phrases import NOT_RUN
from .index import between
from .session import Session

STOP_REASONS: dict[StopReason, str] = {
    "shutdown": "Claude Code shut down during the turn",
    "aborted": "the reply was cut off",
    "turn limit": "it reached its maximum number of turns",
}


class Turn(NamedTuple):
    opener: int
    end: int  # The turn's last row on this branch.
    line: int
    time: float


def turn_at(session: Session, row: int) -> Turn:
    """Return the turn that contains `row`, ending at that row. A row before any prompt is a turn of its own."""
    opener = row if session.tree.opener[row] == NONE else session.tree.opener[row]
    return Turn(opener, row, session.index.line[opener], session.index.time[opener])


def turns_newest_first(session: Session, tip: int, fork: int = NONE) -> Iterator[Turn]:
    """Yield the turns that begin after `fork` on the path to `tip`, newest first."""
    tree = session.tree
    fork_depth = tree.depth[fork] if fork != NONE else 0
    while tip != NONE and (opener := tree.opener[tip]) != NONE and tree.depth[opener] > fork_depth:
        yield turn_at(session, tip)
        tip = tree.up[opener]


def is_answered(session: Session, turn: Turn) -> bool:
    return session.tree.turns[turn.end] > session.tree.turns[turn.opener]


def last_text_reply(session: Session, row: int) -> int:
    """Return the last reply with text at or before `row` in the same turn, or NONE."""
    index, tree = session.index, session.tree
    inside = tree.path(row, tree.opener[row])
    return next((at for at in inside if index.kind[at] == Kind.REPLY and index.flags[at] & Flag.TEXT), NONE)


def cut_short_at(session: Session, last_message: int) -> StopReason | None:
    """Return the recorded reason why the file's last turn stopped early, given its last message, or None."""
    index = session.index
    row = next(reversed(index.cut_short), NONE)
    if row < last_message:
        return None
    is_by_user = index.cut_short[row] == "aborted" and any(flags & Flag.INTERRUPT for flags in index.flags[row:])
    return None if is_by_user else index.cut_short[row]


def calls_on(session: Session, tip: int, fork: int = NONE) -> list[Call]:
    """Return the tool calls after `fork` on the path to `tip`, including parallel calls that branch off that path."""
    index = session.index
    rows = list(session.tree.path(tip, fork))
    replies = {index.request[row] for row in rows}
    found = between(index.calls, min(rows), max(rows)) if rows else []
    return list({call.id: call for call in found if index.request[call.row] in replies}.values())


def user_prompts_on(session: Session, tip: int, fork: int = NONE) -> list[int]:
    """Return the rows of the user's requests after `fork` on the path to `tip`, oldest first.

    These are prompts, prompts queued during a turn, and commands that the model answered.
    """
    index = session.index
    rows = [
        turn.opener
        for turn in turns_newest_first(session, tip, fork)
        if index.kind[turn.opener] == Kind.PROMPT
        or (index.kind[turn.opener] == Kind.COMMAND and is_answered(session, turn))
    ]
    tree = session.tree
    queued = index.rows_flagged(Flag.QUEUED_PROMPT)
    rows += [row for row in queued if row > fork and (tree.leads_to(row, tip) or tree.spoken[row] == tip)]
    return sorted(rows, key=tree.depth.__getitem__)


def branch_through(session: Session, row: int) -> int:
    """Return the tip of a branch that contains `row`: the current branch if possible, else the last one abandoned."""
    tree = session.tree
    if tree.spoken[row] == NONE:
        return row if tree.depth[row] and not tree.leads_to(row, tree.tip) else tree.tip
    anchor = tree.opener[row] if session.index.kind[row] == Kind.RESULT else tree.spoken[row]
    tips = (tree.tip, *(step.previous for step in reversed(tree.steps)))
    for ancestor in (tree.spoken[row], anchor):
        for tip in tips:
            if tree.leads_to(ancestor, tip):
                return tip
    return row


def was_run(session: Session, call: Call) -> bool:
    """Return whether a call was started, and not refused, blocked or cancelled first."""
    if call.succeeded or call.result == NONE:
        return True
    return not call.outcome & Outcome.DENIED and not NOT_RUN.match(session.content(call.result).output)


def texts_since(session: Session, start: int, tip: int) -> list[int]:
    """Return the rows of the replies with text after `start` on the path to `tip`, newest first."""
    index = session.index
    return [
        row for row in session.tree.path(tip, start) if index.kind[row] == Kind.REPLY and index.flags[row] & Flag.TEXT
    ]
