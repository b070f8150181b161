"""Lays out the conversation as a list of turns, with other branches shown at their forks.

Uneventful runs of turns are collapsed, and forks caused by tool calls are omitted.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Move, MoveKind
from ..model.replies import opening_of
from ..model.turns import is_answered, last_text_reply, turn_at, turns_newest_first
from ..reader.columns import NONE
from ..store.journal import last_seen
from ..transcript.entry import Flag, Kind
from .turn_cost import TurnCost, TurnCosts

_MAX_BRANCHES = 12
_MAX_EVENTS = 20
_LAST_TURNS = 40
_LAST_TURNS_AFTER_JUMP = 4  # Small, so that the fork stays in view.
_EVENT_LABELS = {Flag.SCHEDULED: "a scheduled task started"}
_TAGS = {
    MoveKind.JUMP: "LOST",
    MoveKind.REWIND: "rewound",
    MoveKind.RETURN: "left",
    MoveKind.STRANDED: "BYPASSED",
    MoveKind.SECOND_WRITER: "in another window",
}
ChainRowKind = Literal["turn", "tip", "reply", "fold", "event", "break", "branch", "lost"]


class ChainRow(NamedTuple):
    """One display row in the chain of turns."""

    kind: ChainRowKind
    row: int  # The index row to show when the user opens this row.
    line: int = 0
    time: float = 0.0
    note: str = ""
    tag: str = ""
    text: str = ""  # A one-line preview.
    text_row: int = NONE  # The index row that `text` comes from.
    is_typed: bool = True  # Whether the user typed it.
    is_compaction: bool = False
    cost: TurnCost = TurnCost()
    outcome: str = ""  # The start of the turn's last reply.
    is_unseen: bool = False  # Whether the turn began after the user last looked.


def draw_chain(analysis: Analysis, moves: list[Move]) -> tuple[ChainRow, ...]:
    tree = analysis.tree
    if tree.tip == NONE:
        return ()
    by_entry: dict[int, list[ChainRow]] = defaultdict(list)  # Keyed by the current-branch entry that they follow.
    for fork, chain_row in _branches(analysis, moves):
        by_entry[fork].append(chain_row)
    lost_forks = (fork for fork, group in by_entry.items() if any(each.kind == "lost" for each in group))
    lost_at = next(lost_forks, None)
    for chain_row in _events(analysis, with_compactions=lost_at is None):
        by_entry[tree.up[chain_row.row]].append(chain_row)

    chain_rows = by_entry.pop(NONE, [])
    by_turn: dict[int, list[ChainRow]] = defaultdict(list)
    for row in sorted(by_entry, key=tree.depth.__getitem__):
        by_turn[tree.opener[row]] += by_entry[row]
    chain_rows += by_turn.pop(NONE, [])
    costs = TurnCosts(analysis)
    previous = NONE
    for opener in sorted({*by_turn, *_turns_shown(analysis, lost_at)} - {NONE}, key=tree.depth.__getitem__):
        if previous != NONE:
            chain_rows += _fold(analysis, previous, opener)
        chain_rows += [_turn(analysis, opener, costs.of(opener)), *by_turn[opener]]
        previous = opener
    return tuple(chain_rows)


def _turns_shown(analysis: Analysis, lost_at: int | None) -> set[int]:
    """Return the starting rows of the turns to show: the first, the latest, and those just before a lost branch."""
    session = analysis.session
    tree = analysis.tree
    turns = turns_newest_first(session, tree.tip)
    visible = (turn for turn in turns if session.index.kind[turn.opener] != Kind.COMMAND or is_answered(session, turn))
    shown = list(islice(visible, _LAST_TURNS if lost_at is None else _LAST_TURNS_AFTER_JUMP))
    if lost_at is not None:
        shown += islice(turns_newest_first(session, lost_at), _LAST_TURNS_AFTER_JUMP)
    return {tree.opener[tree.tip], tree.first_turn_after(NONE, tree.tip), *(turn.opener for turn in shown)}


def _turn(analysis: Analysis, opener: int, cost: TurnCost) -> ChainRow:
    session, index, tree = analysis.session, analysis.index, analysis.tree
    text = session.preview(opener)
    following = tree.first_turn_after(opener, tree.tip)
    reply = last_text_reply(session, tree.up[following] if following > opener else tree.tip)
    chain_row = ChainRow(
        "turn",
        opener,
        index.line[opener],
        index.time[opener],
        text=text,
        text_row=opener,
        is_typed=index.kind[opener] in Kind.TYPED,
        cost=cost,
        outcome=session.cached(("opening", reply), lambda: opening_of(session.content(reply).text)),
        is_unseen=0 < last_seen(analysis.inputs.events) < index.time[opener],
    )
    is_last = opener == analysis.tree.opener[analysis.tree.tip]
    return chain_row._replace(kind="tip", tag="NOW") if is_last else chain_row


def _fold(analysis: Analysis, upper: int, lower: int) -> Iterator[ChainRow]:
    above = analysis.tree.up[lower]
    turns = analysis.tree.turns_after(upper, above)
    if not turns:
        return
    note = words.count(turns, "turn")
    if compactions := bisect_right(analysis.compactions, above) - bisect_right(analysis.compactions, upper):
        note += f", {words.count(compactions, 'compaction')}"
    yield ChainRow("fold", above, analysis.index.line[above], note=note)


def _branches(analysis: Analysis, moves: list[Move]) -> Iterator[tuple[int, ChainRow]]:
    """Yield the fork and the display row of the largest lost branches and the latest other branches.

    A branch that is contained in another is omitted.
    """
    tree = analysis.tree

    def importance(move: Move) -> tuple[int, int]:
        return move.step.turns_lost if _is_lost(move) else 0, move.step.row

    abandoned = [move for move in moves if not move.waiting and not tree.leads_to(move.step.previous, tree.tip)]
    shown = sorted(abandoned, key=importance)[-_MAX_BRANCHES:]
    for move in sorted(shown, key=lambda move: move.step.row):
        if not any(other is not move and tree.leads_to(move.step.previous, other.step.previous) for other in shown):
            fork = tree.fork(move.step.previous, tree.tip)
            yield fork, _branch(analysis, move, fork)


def _is_lost(move: Move) -> bool:
    return move.kind is MoveKind.JUMP and not move.undone


def _branch(analysis: Analysis, move: Move, fork: int) -> ChainRow:
    last = turn_at(analysis.session, move.step.previous)
    turns = analysis.tree.turns_after(fork, last.end)
    text_row = last.opener if turns else last.end
    return ChainRow(
        "lost" if _is_lost(move) else "branch",
        move.step.shown,
        analysis.index.line[last.end],
        analysis.index.time[last.end],
        note=words.count(turns, "turn") if turns else "1 reply",
        tag="left" if move.undone else _TAGS[move.kind],
        text=analysis.session.preview(text_row),
        text_row=text_row,
    )


def _events(analysis: Analysis, *, with_compactions: bool) -> Iterator[ChainRow]:
    index = analysis.index
    tree = analysis.tree

    def recent(rows: list[int]) -> list[int]:
        """Return the rows that are in recent turns. Older events are collapsed with their turns."""
        return [row for row in rows[-_MAX_EVENTS:] if tree.turns[row] > tree.turns[tree.tip] - _LAST_TURNS]

    breaks = [row for row, gap in tree.gaps.items() if gap.splits_history and not analysis.awaits_parent(row)]
    resumes = {tree.spoken[row]: row for row in recent(index.rows_flagged(Flag.RESUMED))}  # One per message.
    events: dict[int, tuple[ChainRowKind, str]] = dict.fromkeys(breaks[-_MAX_EVENTS:], ("break", "link missing"))
    events |= dict.fromkeys(resumes.values(), ("event", "resumed"))
    for flag, label in _EVENT_LABELS.items():
        events |= dict.fromkeys(recent(index.rows_flagged(flag)), ("event", label))
    for row, (kind, note) in events.items():
        follows_the_tip = kind == "event" and note != "resumed" and tree.spoken[row] == tree.tip
        if tree.leads_to(row, tree.tip) or follows_the_tip:
            yield ChainRow(kind, row, index.line[row], index.time[row], note)
    compactions = recent(analysis.compactions) if with_compactions else []
    for row in compactions:
        if tree.leads_to(row, tree.tip):
            audit = analysis.audit(row)
            note = f"Compacted {audit.sizes}. {audit.finding}"
            yield ChainRow("event", row, index.line[row], index.time[row], note, is_compaction=True)
    for row in recent(index.rows_flagged(Flag.QUEUED_PROMPT)):
        if tree.leads_to(row, tree.tip) or tree.spoken[row] == tree.tip:
            text = analysis.session.preview(row)
            yield ChainRow("event", row, index.line[row], index.time[row], "typed in mid-turn", text=text, text_row=row)
