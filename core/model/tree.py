"""The conversation as people lived it: joined across compactions and gaps, with the path that its tip took.

Rows are placed parents first, whatever their order in the file, so the tree is a function of the index
and not of how the bytes arrived.
"""

from array import array
from collections.abc import Callable, Iterator
from itertools import count

from msgspec import Struct

from ..reader.columns import NONE, Ints, column
from ..transcript.entry import Flag, Kind, Packed
from .index import MISSING, Index
from .step import Step

# The loops here run for every row, and a class's attribute is slow to look up.
_AUTO_PROMPT, _REPLY, _COMMAND, _BOUNDARY = Kind.AUTO_PROMPT, Kind.REPLY, Kind.COMMAND, Kind.BOUNDARY
_LAST_SPOKEN, _LAST_LINKED, _SIDECHAIN = Kind.LAST_SPOKEN, Kind.LAST_LINKED, Flag.SIDECHAIN


class Gap(Packed):
    """An entry whose parent is missing, or is its own descendant."""

    previous: int  # the tip at the time, which the live process will have had as its history
    cycle: bool
    cuts: bool = False  # the conversation went on from it

    @property
    def splits_history(self) -> bool:
        """Something was said both before it and after it."""
        return self.cuts and self.previous != NONE


class Tree(Struct):
    # One value a row. Rows off the main thread keep depth 0.
    up: Ints = column("i")
    depth: Ints = column("I")
    skip: Ints = column("i")  # a far ancestor, spaced so that any ancestor is O(log n) skips away
    root: Ints = column("i")  # where the file's own links end: a first entry, a compaction or a gap
    spoken: Ints = column("i")  # the nearest spoken entry at or above, as for the next two
    reply: Ints = column("i")
    opener: Ints = column("i")  # the prompt or command that began the turn
    turns: Ints = column("I")  # answered turns so far on this path
    tip: int = NONE
    steps: list[Step] = []
    gaps: dict[int, Gap] = {}
    # What a resuming client would go by.
    newest: int = NONE
    bookmark: int = NONE
    repeated: int = NONE
    # The state of the index that this tree was grown from.
    late_parents: int = 0
    thread: int = Flag.SIDECHAIN

    def fits(self, index: Index) -> bool:
        """False once the index has learned something that changes rows already placed."""
        return not self.up or (self.late_parents, self.thread) == (index.late_parents, _thread_of(index))

    def grow(self, index: Index) -> None:
        start, added = len(self.up), len(index) - len(self.up)
        self.late_parents, self.thread = index.late_parents, _thread_of(index)
        for values in (self.up, self.skip, self.root, self.spoken, self.reply, self.opener):
            values.extend(array("i", [NONE]) * added)
        for values in (self.depth, self.turns):
            values.extend(array("I", [0]) * added)
        depth, thread, repeats = self.depth, self.thread, index.repeats
        run: list[int] = []  # rows that each hang from the one before, and are not placed yet
        last = NONE
        for row, kind, flags, parent in zip(
            count(start), index.kind[start:], index.flags[start:], index.parent[start:]
        ):
            is_in_the_thread = kind <= _LAST_LINKED and flags & _SIDECHAIN == thread
            if parent == last >= 0 and is_in_the_thread and row not in repeats and not depth[row]:
                run.append(last := row)
            elif is_in_the_thread or row in index.bookmarks:
                self._place_run(index, run)
                run = []
                self._take(index, row)
                last = row if depth[row] else NONE
        self._place_run(index, run)

    def ancestor(self, row: int, depth: int) -> int:
        """The ancestor of `row` at a depth, or `row` itself if it lies no deeper."""
        depths = self.depth
        return self.topmost(row, lambda above: depths[above] >= depth) if depth > 0 else NONE

    def topmost(self, row: int, holds: Callable[[int], bool]) -> int:
        """The highest entry of the unbroken run above `row` for which `holds` is true."""
        while (parent := self.up[row]) != NONE and holds(parent):
            row = self.skip[row] if holds(self.skip[row]) else parent
        return row

    def leads_to(self, upper: int, lower: int) -> bool:
        """Whether `upper` is `lower` or one of its ancestors."""
        return upper >= 0 and lower >= 0 and self.ancestor(lower, self.depth[upper]) == upper

    def fork(self, one: int, other: int) -> int:
        """The last entry that two paths share."""
        if NONE in (one, other):
            return NONE
        one, other = self.ancestor(one, self.depth[other]), self.ancestor(other, self.depth[one])
        while one != other:
            far = self.skip[one] != self.skip[other] and self.depth[one] > 1
            one, other = (self.skip[one], self.skip[other]) if far else (self.up[one], self.up[other])
        return one

    def turns_after(self, fork: int, tip: int) -> int:
        """The answered turns that begin after `fork` on the way to `tip`."""
        first = self.first_turn_after(fork, tip)
        return 0 if first == NONE else self.turns[tip] - self.turns[first]

    def first_turn_after(self, fork: int, tip: int) -> int:
        depth, opener = self.depth, self.opener
        floor = depth[fork] if fork != NONE else 0

        def in_later_turn(row: int) -> bool:
            return opener[row] != NONE and depth[opener[row]] > floor

        return self.topmost(tip, in_later_turn) if tip != NONE and in_later_turn(tip) else NONE

    def path(self, row: int, stop: int = NONE) -> Iterator[int]:
        """From `row` upward, ending before `stop`."""
        while row not in (stop, NONE):
            yield row
            row = self.up[row]

    def _take(self, index: Index, row: int) -> None:
        """A bookmark, or an entry that does not simply follow the last."""
        parent = index.parent[row]
        if index.kind[row] > Kind.LAST_LINKED:
            leaf = index.row_of(index.bookmarks[row].leaf)
            self.bookmark = leaf if leaf < row else NONE
        elif self.depth[row]:
            return
        elif row in index.repeats:
            self.repeated = index.repeats[row]
        elif parent >= 0 and self.depth[parent]:
            self._place(index, [row], parent, self.root[parent])
        else:
            self._place_from_the_top(index, row)

    def _place_run(self, index: Index, run: list[int]) -> None:
        if run:
            up = index.parent[run[0]]
            self._place(index, run, up, self.root[up])

    def _place_from_the_top(self, index: Index, row: int) -> None:
        """Place a row whose parent is not in the tree, after those of its ancestors that come later in the file."""
        waiting = {row: None}
        parent = index.parent[row]
        while parent >= 0 and not self.depth[parent] and parent not in waiting:
            if index.kind[parent] > Kind.LAST_LINKED:
                break
            waiting[parent] = None
            parent = index.parent[parent]
        cycle = parent in waiting
        if cycle:  # break it at its first line, which is where the file went wrong
            members = list(waiting)
            first = members.index(min(members[members.index(parent) :]))
            waiting = dict.fromkeys(members[: first + 1])
        top, *rest = reversed(waiting)
        if parent >= 0 and self.depth[parent]:
            self._place(index, [top], parent, self.root[parent])
        elif index.kind[top] == Kind.BOUNDARY and parent == NONE:
            follows = index.row_of(index.compactions[top].follows)
            self._place(index, [top], follows if 0 <= follows < top and self.depth[follows] else self.tip, top)
        elif parent == NONE:
            self._place(index, [top], NONE, top)
        else:
            self.gaps[top] = Gap(self.tip, cycle or parent != MISSING)
            self._place(index, [top], self.tip, top)
        self._place_run(index, rest)

    def _place(self, index: Index, run: list[int], up: int, root: int) -> None:
        """Hang the first row under `up`, and each of the others under the one before."""
        self._link(run, up, root)
        spoken, reply, opener = (NONE,) * 3 if up == NONE else (self.spoken[up], self.reply[up], self.opener[up])
        turns = 0 if up == NONE else self.turns[up]
        is_answered = reply != NONE and self.opener[reply] == opener
        kinds = index.kind
        tips: list[int] = []
        for row in run:
            kind = kinds[row]
            if kind == _REPLY:
                if not is_answered:
                    turns += 1
                reply, is_answered = row, True
            elif kind <= _AUTO_PROMPT or kind == _COMMAND:
                opener, is_answered = row, False
            elif kind == _BOUNDARY:
                self.bookmark = NONE
            self.reply[row], self.opener[row], self.turns[row] = reply, opener, turns
            self.spoken[row] = row if kind <= _LAST_SPOKEN else spoken
            if kind <= _LAST_SPOKEN:
                if tips or spoken == self.tip or self._leave_tip(index, row):
                    tips.append(row)
                spoken = row
        if tips:
            self._move_tip(index, tips, root)

    def _link(self, run: list[int], up: int, root: int) -> None:
        depths, skip = self.depth, self.skip
        depth = 0 if up == NONE else depths[up]
        for row in run:
            if up == NONE:
                skip[row] = row
            else:
                far = skip[up]
                farther = skip[far]
                skip[row] = farther if depth + depths[farther] == 2 * depths[far] else up
            depth += 1
            self.up[row], self.root[row], depths[row] = up, root, depth
            up = row

    def _move_tip(self, index: Index, rows: list[int], root: int) -> None:
        """To each of the rows in turn."""
        self.tip, self.repeated = rows[-1], NONE
        self.newest = max(rows if self.newest == NONE else [self.newest, *rows], key=index.time.__getitem__)
        if root in self.gaps:
            self.gaps[root].cuts = True

    def _leave_tip(self, index: Index, row: int) -> bool:
        """Note a step if `row` leaves replies behind. False if it does not move the tip at all."""
        tip, up = self.tip, self.up[row]
        last_reply = self.reply[tip] if tip != NONE else NONE
        comes_back = up != NONE and self.steps and self.spoken[up] == self.steps[-1].previous
        if last_reply == NONE or (self.leads_to(last_reply, up) and not comes_back):
            return True
        shared_reply = self.reply[up] if up != NONE else NONE
        if shared_reply != NONE and index.request[shared_reply] == index.request[last_reply] and not comes_back:
            return True  # parallel calls: each result hangs from its own
        if index.kind[row] == Kind.RESULT:
            return False  # a late result changes nothing until the conversation goes on from it
        first = self.topmost(row, lambda above: above > tip)
        fork = self.fork(tip, up)
        left_turn = self.first_turn_after(fork, tip)
        fork_reply = self.reply[fork] if fork != NONE else NONE
        self.steps.append(
            Step(
                row=row,
                first=first,
                shown=first if index.kind[row] == Kind.REPLY else row,
                parent=self.up[first],
                base=self.spoken[self.up[first]] if self.up[first] != NONE else NONE,
                previous=tip,
                fork=fork,
                turns_lost=self.turns_after(fork, tip),
                turns_regained=self.turns_after(fork, up),
                at_turn_start=left_turn != NONE and self.reply[left_turn] == fork_reply,
                newest=self.newest,
                bookmark=self.bookmark,
                repeated=self.repeated,
            )
        )
        return True


def _thread_of(index: Index) -> int:
    """In a subagent's own file, the sidechain is the main thread."""
    return 0 if index.has_main_thread else Flag.SIDECHAIN
