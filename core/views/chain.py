"""The conversation drawn in turns: straight runs folded, other branches beside it, tool forks left out."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.moves import Meaning, Move
from ..model.session import Span
from ..model.turns import Turn, is_answered, turn_at, turns_up
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind

_FORKS, _EVENTS = 12, 20
_TAIL, _TAIL_AFTER_JUMP = 40, 4
_TAGS = {
    Meaning.JUMP: "LOST",
    Meaning.REWIND: "rewound",
    Meaning.RETURN: "left",
    Meaning.STRANDED: "BYPASSED",
    Meaning.SECOND_WRITER: "other window",
}


class Link(NamedTuple):
    """One row of the drawing."""

    kind: Literal["turn", "tip", "fold", "event", "break", "branch", "lost"]
    row: int  # what opening it shows
    line: int = 0
    time: float = 0.0
    note: str = ""
    prompt: Span | None = None
    tag: str = ""

    @property
    def text(self) -> str:
        return words.one_line(self.prompt.content().text) if self.prompt else ""


def draw_chain(analysis: Analysis) -> tuple[Link, ...]:
    session, tree = analysis.session, analysis.tree
    if tree.tip == NONE:
        return ()
    beside = _beside(analysis)
    lost_at = [at for at, links in beside.items() if any(link.kind == "lost" for link in links)]
    tail = (
        t
        for t in turns_up(session, tree.tip)
        if analysis.index.kind[t.opener] != Kind.COMMAND or is_answered(session, t)
    )
    shown = {turn.opener for turn in islice(tail, _TAIL_AFTER_JUMP if lost_at else _TAIL)}
    shown |= {tree.opener[at] for at in beside if at != NONE} | {tree.opener[tree.tip]}
    shown |= {turn.opener for at in lost_at[:1] for turn in islice(turns_up(session, at), _TAIL_AFTER_JUMP)}
    if (first := tree.first_turn_after(NONE, tree.tip)) != NONE:
        shown.add(first)
    links: list[Link] = list(beside.pop(NONE, ()))
    by_turn: dict[int, list[Link]] = defaultdict(list)
    for at in sorted(beside, key=tree.depth.__getitem__):
        by_turn[tree.opener[at]] += beside[at]
    links += by_turn.pop(NONE, ())
    previous = NONE
    for opener in sorted(shown - {NONE}, key=tree.depth.__getitem__):
        if previous != NONE:
            links += _fold(analysis, previous, opener)
        links += [_turn(turn_at(session, opener), opener == tree.opener[tree.tip]), *by_turn[opener]]
        previous = opener
    return tuple(links)


def _turn(turn: Turn, is_tip: bool) -> Link:
    return Link("tip" if is_tip else "turn", turn.opener, turn.line, turn.time, prompt=turn.prompt, tag="NOW" * is_tip)


def _fold(analysis: Analysis, upper: int, lower: int) -> Iterator[Link]:
    above = analysis.tree.up[lower]
    if turns := analysis.tree.turns_after(upper, above):
        compactions = bisect_right(analysis.compactions, above) - bisect_right(analysis.compactions, upper)
        note = words.count(turns, "turn") + (f", {words.count(compactions, 'compaction')}" if compactions else "")
        yield Link("fold", above, analysis.index.line[above], note=note)


def _beside(analysis: Analysis) -> dict[int, list[Link]]:
    """Branches and events, by the entry of the current branch that they follow."""
    index, tree = analysis.index, analysis.tree
    found: dict[int, list[Link]] = defaultdict(list)
    moves = [move for move in analysis.moves if not move.waiting and not tree.leads_to(move.step.previous, tree.tip)]
    worst = sorted(moves, key=lambda move: (_is_lost(move) * move.step.turns_lost, move.step.row))[-_FORKS:]
    for move in sorted(worst, key=lambda move: move.step.row):
        if not any(other is not move and tree.leads_to(move.step.previous, other.step.previous) for other in worst):
            fork = tree.fork(move.step.previous, tree.tip)
            found[fork].append(_branch(analysis, move, fork))
    breaks = [row for row, gap in tree.gaps.items() if gap.splits_history and not analysis.may_be_explained(row)]
    events = dict.fromkeys(breaks[-_EVENTS:], ("break", "link missing"))
    horizon = tree.turns[tree.tip] - _TAIL  # older ones are folded with their turns
    events |= {
        row: ("event", "compacted")
        for row in analysis.compactions[-_EVENTS:]
        if tree.turns[row] > horizon and not any(map(_is_lost, worst))
    }
    resumes = {
        tree.spoken[row]: row
        for row in analysis.session.rows_flagged(Flag.RESUMED)[-_EVENTS:]
        if tree.turns[row] > horizon
    }
    events |= dict.fromkeys(resumes.values(), ("event", "resumed"))
    for row, (kind, note) in events.items():
        if tree.leads_to(row, tree.tip):
            found[tree.up[row]].append(Link(kind, row, index.line[row], index.time[row], note))  # type: ignore[arg-type]
    return found


def _is_lost(move: Move) -> bool:
    return move.meaning is Meaning.JUMP and not move.undone


def _branch(analysis: Analysis, move: Move, fork: int) -> Link:
    last = turn_at(analysis.session, move.step.previous)
    turns = analysis.tree.turns_after(fork, last.end)
    tag = "left" if move.undone else _TAGS[move.meaning]
    note = words.count(turns, "turn") if turns else "1 reply"
    prompt = last.prompt if turns else analysis.session.span(last.end)
    return Link(
        "lost" if _is_lost(move) else "branch",
        move.step.shown,
        analysis.index.line[last.end],
        analysis.index.time[last.end],
        note,
        prompt,
        tag,
    )
