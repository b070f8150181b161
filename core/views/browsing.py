"""View models for browsing a branch turn by turn, and a turn entry by entry."""

import json
from contextlib import suppress
from typing import NamedTuple

from .. import words
from ..model.branches import linked_row_near, other_branches
from ..model.index import Index, between
from ..model.session import Session
from ..model.turns import Turn, branch_through, turn_at, turns_newest_first
from ..reader.columns import NONE
from ..transcript.decode import load
from ..transcript.entry import Flag, Kind

_SPEAKERS = {
    Kind.PROMPT: "you",
    Kind.COMMAND: "you",
    Kind.REPLY: "model",
    Kind.RESULT: "result",
    Kind.SUMMARY: "summary",
    Kind.ERROR: "error",
}
_MAX_ENTRY_CHARS = 200_000


class EntryRow(NamedTuple):
    row: int
    line: int
    uuid: str
    speaker: str


class BranchView(NamedTuple):
    name: str
    turns: tuple[Turn, ...]
    position: int  # The position of the requested turn in `turns`.
    row: int
    next_branch: int  # The tip of the next branch to browse, or NONE.


def read_branch(session: Session, row: int) -> BranchView:
    """Return a view of the branch that contains an index row."""
    tree = session.tree
    if (linked := linked_row_near(session, row)) == NONE:
        linked = tree.ancestor(tree.tip, 1) if tree.tip != NONE else row
    tip = branch_through(session, linked) if tree.depth[linked] else linked
    turns = tuple(turns_newest_first(session, tip))[::-1] or (turn_at(session, tip),)
    started = (at for at in reversed(range(len(turns))) if tree.depth[turns[at].opener] <= tree.depth[linked])
    position = next(started, 0)
    if tip == tree.tip:
        name = "The current branch"
    else:
        name = f"A branch not in context, ending on line {session.index.line[tip]:,}"
    return BranchView(name, turns, position, row, _next_branch(session, tip))


def _next_branch(session: Session, tip: int) -> int:
    """Return the tip of the branch after the given one, wrapping around, or NONE if there is no other branch."""
    current = session.tree.tip
    if current == NONE:
        return NONE
    tips = [current, *(branch.tip for branch in other_branches(session, current))]
    following = tips[(tips.index(tip) + 1) % len(tips)] if tip in tips else current
    return following if following != tip else NONE


def read_turn(session: Session, turn: Turn, extra_row: int = NONE) -> tuple[EntryRow, ...]:
    """Return a turn's messages, including tool results that are off the parent chain.

    The index row `extra_row` is always included, whatever its kind.
    """
    index, tree = session.index, session.tree
    rows = {row for row in tree.path(turn.end, tree.up[turn.opener]) if _is_shown(index, row)}
    rows |= {call.result for call in between(index.calls, turn.opener, turn.end) if call.row in rows} | {extra_row}
    return tuple(item_at(session, row) for row in sorted(rows - {NONE}))


def _is_shown(index: Index, row: int) -> bool:
    return index.kind[row] <= Kind.BOUNDARY or bool(index.flags[row] & (Flag.QUEUED_PROMPT | Flag.SCHEDULED))


def item_at(session: Session, row: int) -> EntryRow:
    index = session.index
    speaker = "you" if index.flags[row] & Flag.QUEUED_PROMPT else _SPEAKERS.get(index.kind[row], "system")
    return EntryRow(row, index.line[row], words.one_line(index.uuid(row)), speaker)


def text_of(session: Session, row: int) -> str:
    """Return the text of a transcript entry, including its thinking, tool calls and tool output."""
    content = session.content(row)
    thinking = f"(thinking) {content.thinking}" if content.thinking else ""
    host_text = content.prompt.host_text
    host_note = f"\n(prepended by the host app) {host_text}" if host_text else ""
    parts = (thinking, content.text, host_note, content.output, *(f"→ {use.summary}" for use in content.calls))
    text = "\n".join(filter(None, parts)) or f"({content.type or 'unreadable'})"
    return words.sanitize(text[:_MAX_ENTRY_CHARS])


def json_of(session: Session, row: int) -> str:
    """Return a transcript entry's JSON, indented if it can be parsed."""
    data = session.raw(row)
    record = load(data)
    if record is not None:
        with suppress(RecursionError):
            return words.sanitize(json.dumps(record, indent=2, ensure_ascii=False))
    return words.sanitize(data.decode(errors="replace"))
