"""A branch to read turn by turn, and a turn to read entry by entry."""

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
_LONGEST = 200_000  # characters shown of one entry


class EntryRow(NamedTuple):
    row: int
    line: int
    uuid: str
    speaker: str


class BranchView(NamedTuple):
    name: str
    turns: tuple[Turn, ...]
    position: int  # of the turn asked for
    row: int
    next_branch: int  # the tip of the next branch to look at, or NONE


def read_branch(session: Session, row: int) -> BranchView:
    """The branch that holds `row`."""
    tree = session.tree
    if (linked := linked_row_near(session, row)) == NONE:
        linked = tree.ancestor(tree.tip, 1) if tree.tip != NONE else row
    tip = branch_through(session, linked) if tree.depth[linked] else linked
    turns = tuple(turns_newest_first(session, tip))[::-1] or (turn_at(session, tip),)
    position = next((at for at in reversed(range(len(turns))) if tree.depth[turns[at].opener] <= tree.depth[linked]), 0)
    tips = [tree.tip, *(branch.tip for branch in other_branches(session, tree.tip))] if tree.tip != NONE else [tip]
    following = tips[(tips.index(tip) + 1) % len(tips)] if tip in tips else tips[0]
    name = (
        "The current branch"
        if tip == tree.tip
        else f"A branch out of sight, ending on line {session.index.line[tip]:,}"
    )
    return BranchView(name, turns, position, row, following if following != tip else NONE)


def read_turn(session: Session, turn: Turn, also: int = NONE) -> tuple[EntryRow, ...]:
    """Its messages, with results that hang beside the chain. `also` is shown too, whatever it is."""
    index, tree = session.index, session.tree
    rows = {row for row in tree.path(turn.end, tree.up[turn.opener]) if _is_shown(index, row)}
    rows |= {call.result for call in between(index.calls, turn.opener, turn.end) if call.row in rows} | {also}
    return tuple(item_at(session, row) for row in sorted(rows - {NONE}))


def _is_shown(index: Index, row: int) -> bool:
    return index.kind[row] <= Kind.BOUNDARY or bool(index.flags[row] & (Flag.QUEUED_PROMPT | Flag.SCHEDULED))


def item_at(session: Session, row: int) -> EntryRow:
    index = session.index
    speaker = "you" if index.flags[row] & Flag.QUEUED_PROMPT else _SPEAKERS.get(index.kind[row], "client")
    return EntryRow(row, index.line[row], words.one_line(index.uuid(row)), speaker)


def text_of(session: Session, row: int) -> str:
    """All that an entry says."""
    content = session.content(row)
    thinking = f"(thinking) {content.thinking}" if content.thinking else ""
    host_text = content.prompt.host_text
    from_the_host = f"\n(put before it by the host app) {host_text}" if host_text else ""
    parts = (thinking, content.text, from_the_host, content.output, *(f"→ {use.summary}" for use in content.calls))
    text = "\n".join(filter(None, parts)) or f"({content.type or 'unreadable'})"
    return words.sanitize(text[:_LONGEST])


def json_of(session: Session, row: int) -> str:
    """An entry's record, indented if it can be parsed."""
    data = session.raw(row)
    record = load(data)
    if record is not None:
        with suppress(RecursionError):
            return words.sanitize(json.dumps(record, indent=2, ensure_ascii=False))
    return words.sanitize(data.decode(errors="replace"))
