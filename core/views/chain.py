"""The conversation drawn in turns: straight runs folded, other branches beside it, tool forks left out."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Move, MoveKind
from ..model.turns import is_answered, turn_at, turns_newest_first
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind
from .turn_cost import TurnCost, TurnCosts

_MOST_BRANCHES = 12
_MOST_EVENTS = 20
_LAST_TURNS = 40
_LAST_TURNS_AFTER_A_JUMP = 4  # few, so that the fork stays in view
_TAGS = {
    MoveKind.JUMP: "LOST",
    MoveKind.REWIND: "rewound",
    MoveKind.RETURN: "left",
    MoveKind.STRANDED: "BYPASSED",
    MoveKind.SECOND_WRITER: "other window",
}
ChainRowKind = Literal["turn", "tip", "fold", "event", "break", "branch", "lost"]


class ChainRow(NamedTuple):
    """One row of the drawing."""

    kind: ChainRowKind
    row: int  # what opening it shows
    line: int = 0
    time: float = 0.0
    note: str = ""
    tag: str = ""
    text: str = ""  # on one line
    text_row: int = NONE  # where that text is
    is_typed: bool = True  # by a person
    is_compaction: bool = False
    cost: TurnCost = TurnCost()


def draw_chain(analysis: Analysis, moves: list[Move]) -> tuple[ChainRow, ...]:
    tree = analysis.tree
    if tree.tip == NONE:
        return ()
    beside: dict[int, list[ChainRow]] = defaultdict(list)  # by the entry of the current branch that they follow
    for fork, link in _branches(analysis, moves):
        beside[fork].append(link)
    lost_at = next((fork for fork, links in beside.items() if any(link.kind == "lost" for link in links)), None)
    for link in _events(analysis, with_compactions=lost_at is None):
        beside[tree.up[link.row]].append(link)

    links = beside.pop(NONE, [])
    by_turn: dict[int, list[ChainRow]] = defaultdict(list)
    for row in sorted(beside, key=tree.depth.__getitem__):
        by_turn[tree.opener[row]] += beside[row]
    links += by_turn.pop(NONE, [])
    costs = TurnCosts(analysis)
    previous = NONE
    for opener in sorted({*by_turn, *_turns_shown(analysis, lost_at)} - {NONE}, key=tree.depth.__getitem__):
        if previous != NONE:
            links += _fold(analysis, previous, opener)
        links += [_turn(analysis, opener, costs.of(opener)), *by_turn[opener]]
        previous = opener
    return tuple(links)


def _turns_shown(analysis: Analysis, lost_at: int | None) -> set[int]:
    """The openers of the first turn, the last ones, and those that lead up to a lost branch."""
    session = analysis.session
    tree = analysis.tree
    turns = turns_newest_first(session, tree.tip)
    worth_a_row = (
        turn for turn in turns if session.index.kind[turn.opener] != Kind.COMMAND or is_answered(session, turn)
    )
    shown = list(islice(worth_a_row, _LAST_TURNS if lost_at is None else _LAST_TURNS_AFTER_A_JUMP))
    if lost_at is not None:
        shown += islice(turns_newest_first(session, lost_at), _LAST_TURNS_AFTER_A_JUMP)
    return {tree.opener[tree.tip], tree.first_turn_after(NONE, tree.tip), *(turn.opener for turn in shown)}


def _turn(analysis: Analysis, opener: int, cost: TurnCost) -> ChainRow:
    index = analysis.index
    text = analysis.session.preview(opener)
    link = ChainRow(
        "turn",
        opener,
        index.line[opener],
        index.time[opener],
        text=text,
        text_row=opener,
        is_typed=index.kind[opener] in Kind.TYPED,
        cost=cost,
    )
    is_last = opener == analysis.tree.opener[analysis.tree.tip]
    return link._replace(kind="tip", tag="NOW") if is_last else link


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
    """The largest lost branches and the latest others, each with its fork. One that another holds is left out."""
    tree = analysis.tree

    def importance(move: Move) -> tuple[int, int]:
        return move.step.turns_lost if _is_lost(move) else 0, move.step.row

    left = [move for move in moves if not move.waiting and not tree.leads_to(move.step.previous, tree.tip)]
    shown = sorted(left, key=importance)[-_MOST_BRANCHES:]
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
        """Older ones are folded with their turns."""
        return [row for row in rows[-_MOST_EVENTS:] if tree.turns[row] > tree.turns[tree.tip] - _LAST_TURNS]

    breaks = [row for row, gap in tree.gaps.items() if gap.splits_history and not analysis.awaits_parent(row)]
    resumes = {tree.spoken[row]: row for row in recent(index.rows_flagged(Flag.RESUMED))}  # one for each point
    events: dict[int, tuple[ChainRowKind, str]] = dict.fromkeys(breaks[-_MOST_EVENTS:], ("break", "link missing"))
    events |= dict.fromkeys(resumes.values(), ("event", "resumed"))
    events |= dict.fromkeys(recent(index.rows_flagged(Flag.SCHEDULED)), ("event", "a scheduled task started"))
    for row, (kind, note) in events.items():
        if tree.leads_to(row, tree.tip):
            yield ChainRow(kind, row, index.line[row], index.time[row], note)
    for row in recent(analysis.compactions) if with_compactions else ():
        if tree.leads_to(row, tree.tip):
            audit = analysis.audit(row)
            note = f"Compacted {audit.sizes}. {audit.finding}"
            yield ChainRow("event", row, index.line[row], index.time[row], note, is_compaction=True)
    for row in recent(index.rows_flagged(Flag.QUEUED_PROMPT)):
        if tree.leads_to(row, tree.tip) or tree.spoken[row] == tree.tip:
            text = analysis.session.preview(row)
            yield ChainRow("event", row, index.line[row], index.time[row], "typed in mid-turn", text=text, text_row=row)
