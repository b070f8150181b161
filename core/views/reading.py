"""View models for the reader. A branch is read one passage at a time, so a session of any size opens at once."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..model.branches import linked_row_near, other_branches
from ..model.edits import is_edit
from ..model.in_context import InContext, Visibility
from ..model.session import Session
from ..model.turns import branch_through, calls_on
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..transcript.call_body import CallBody, applied_diff, body_of
from ..transcript.decode import load
from ..transcript.effect import Effect
from ..transcript.entry import Call, Flag, Kind

BlockKind = Literal["prompt", "reply", "thinking", "call", "summary", "compaction", "branch", "error", "note"]

_ROWS_EACH_WAY = 120
_MAX_TEXT_CHARS = 200_000
_MAX_DIFF_LINES = 2000
_TEXT_KINDS: dict[int, BlockKind] = {
    Kind.PROMPT: "prompt",
    Kind.COMMAND: "prompt",
    Kind.AUTO_PROMPT: "note",
    Kind.USER_META: "note",
    Kind.REPLY: "reply",
    Kind.SUMMARY: "summary",
    Kind.ERROR: "error",
}


class Block(NamedTuple):
    """One thing that the cursor can be on: a message, a tool call, or a mark between them."""

    kind: BlockKind
    row: int
    time: float = 0.0
    title: str = ""
    text: str = ""
    call: CallBody | None = None
    result: int = NONE  # The row of a call's result, whose text is read only on request.
    has_failed: bool = False
    subagent: str = ""  # The path of the transcript of the subagent that a call started.
    other_tip: int = NONE  # The tip of the branch that leaves here.
    where: Visibility = "in context"
    turn: int = 0  # Its turn's number on this branch.
    position: int = 0  # Distinguishes the blocks of one row.

    @property
    def key(self) -> tuple[int, int]:
        return self.row, self.position


class Passage(NamedTuple):
    blocks: tuple[Block, ...] = ()
    tip: int = NONE
    row: int = NONE  # The row that was asked for, or the nearest one on the branch.
    turns: int = 0
    is_current: bool = True
    has_start: bool = True
    has_end: bool = True


def read_passage(analysis: Analysis, row: int, tip: int = NONE, fork: int = NONE) -> Passage:
    """Return the blocks around a row, on the branch that ends at `tip` or else on one that contains the row.

    With `fork`, the branch begins after that row.
    """
    session, tree = analysis.session, analysis.tree
    if tree.tip == NONE:
        return Passage()
    linked = linked_row_near(session, row)
    linked = tree.ancestor(tree.tip, 1) if linked == NONE else linked
    tip = branch_through(session, linked) if tip == NONE else tip
    end = _with_trailing_rows(session, tip)
    floor = tree.depth[fork] if fork != NONE else 0
    middle = min(max(tree.depth[linked], floor), tree.depth[end])
    first, last = max(middle - _ROWS_EACH_WAY, floor), min(middle + _ROWS_EACH_WAY, tree.depth[end])
    with session.kept_open():
        blocks = _Blocks(analysis, tip).between(tree.ancestor(end, first) if first else NONE, tree.ancestor(end, last))
    return Passage(
        tuple(blocks), tip, linked, tree.turns[tip], tip == tree.tip, first == floor, last == tree.depth[end]
    )


def adjacent_turn(session: Session, row: int, tip: int, direction: int) -> int:
    """Return the row of the prompt that follows or precedes a row on a branch, or NONE."""
    tree = session.tree
    opener = tree.opener[row]
    if direction > 0:
        following = tree.first_turn_after(opener, tip)
        return following if following > opener else NONE
    if opener not in (row, NONE):
        return opener
    return tree.opener[tree.up[row]] if tree.up[row] != NONE else NONE


def _with_trailing_rows(session: Session, tip: int) -> int:
    """Return the last row that follows a tip without moving it, such as an error or a command's output."""
    tree = session.tree
    later = range(min(tip + _ROWS_EACH_WAY, len(session.index) - 1), tip, -1)
    return next((row for row in later if tree.depth[row] and tree.spoken[row] == tip), tip)


class _Blocks:
    def __init__(self, analysis: Analysis, tip: int) -> None:
        self._session = session = analysis.session
        self._in_context = InContext(session, session.tree.tip)
        self._workspace = Workspace(session.folder)
        self._subagents = {row: str(subagent.path) for row, subagent in analysis.family.by_row()}
        self._branches = other_branches(session, tip)

    def between(self, after: int, last: int) -> list[Block]:
        session, tree = self._session, self._session.tree
        rows = list(tree.path(last, after))[::-1]
        calls: dict[int, list[Call]] = {row: [] for row in rows}
        for call in calls_on(session, last, after):  # A parallel call may be off the path.
            calls.setdefault(call.row, []).append(call)
        blocks: list[Block] = []
        for row in sorted(calls, key=lambda row: (tree.depth[row], row)):
            found = [*self._messages(row), *map(self._call, calls[row]), *self._branches_at(row)]
            where = "in context" if session.is_subagent or not found else self._in_context.where(row)
            turn = tree.turns[tree.opener[row]] + 1 if tree.opener[row] != NONE else 0
            time = session.index.time[row]
            blocks += (block._replace(time=time, where=where, turn=turn, position=n) for n, block in enumerate(found))
        return blocks

    def _messages(self, row: int) -> Iterator[Block]:
        index = self._session.index
        if row in index.compactions:
            before = index.compactions[row].before
            yield Block(
                "compaction", row, title=f"Compacted at {words.tokens(before)} tokens" if before else "Compacted"
            )
        kind = "prompt" if index.flags[row] & Flag.QUEUED_PROMPT else _TEXT_KINDS.get(index.kind[row])
        if kind is None:
            return
        content = self._session.content(row)
        if content.thinking.strip():
            yield Block("thinking", row, text=content.thinking[:_MAX_TEXT_CHARS])
        if content.text or index.kind[row] == Kind.PROMPT:
            yield Block(kind, row, text=content.text[:_MAX_TEXT_CHARS] or "(an image or an attachment)")

    def _call(self, call: Call) -> Block:
        use = self._session.tool_use(call)
        body = body_of(use)
        title = f"{use.label} {self._workspace.relative(use.target)}" if use.target else use.summary
        if is_edit(call):
            diff = applied_diff(use, self._session.content(call.result))
            body = body._replace(text="\n".join(diff[:_MAX_DIFF_LINES]))
        return Block(
            "call",
            call.row,
            title=words.one_line(title, 400),
            call=body._replace(text=body.text[:_MAX_TEXT_CHARS]),
            result=call.result,
            has_failed=call.result != NONE and not call.succeeded,
            subagent=self._subagents.get(call.row, "") if call.effect in (Effect.DELEGATE, Effect.MODE) else "",
        )

    def _branches_at(self, row: int) -> Iterator[Block]:
        for branch in (branch for branch in self._branches if branch.fork == row):
            is_current = branch.tip == self._session.tree.tip
            name = "The current branch" if is_current else "A branch that the model cannot see"
            title = f"{name} leaves here, with {words.count(branch.turns, 'turn')}"
            yield Block("branch", row, title=title, other_tip=branch.tip)


def output_of(session: Session, row: int) -> str:
    return session.content(row).output[:_MAX_TEXT_CHARS]


def json_of(session: Session, row: int) -> str:
    """Return a transcript entry's JSON, indented if it can be parsed."""
    data = session.raw(row)
    record = load(data)
    if record is not None:
        with suppress(RecursionError):
            return words.sanitize(json.dumps(record, indent=2, ensure_ascii=False))
    return words.sanitize(data.decode(errors="replace"))
