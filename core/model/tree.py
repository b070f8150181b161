"""Builds the conversation tree, joined across compactions and missing parents, and tracks the moves of its tip.

Parents are placed before their children, whatever their order in the file, so the tree depends only on the index and
not on how the file was split into reads.
"""

from array import array
from collections.abc import Callable, Iterator
from itertools import count

from msgspec import Struct

from ..reader.columns import NONE, Ints, column
from ..transcript.entry import Flag, Kind, Packed
from .index import MISSING, Index
from .step import Step

# The loops here run for every row, and class attributes are slow to look up.
_AUTO_PROMPT, _REPLY, _COMMAND, _BOUNDARY = Kind.AUTO_PROMPT, Kind.REPLY, Kind.COMMAND, Kind.BOUNDARY
_LAST_SPOKEN, _LAST_LINKED, _SIDECHAIN = Kind.LAST_SPOKEN, Kind.LAST_LINKED, Flag.SIDECHAIN


class Gap(Packed):
    """Describes a transcript entry whose parent is missing, or is one of the entry's own descendants."""

    previous: int  # The tip at the time, which the running process presumably had as its history.
    cycle: bool
    cuts: bool = False  # Whether the conversation continued from this entry.

    @property
    def splits_history(self) -> bool:
        """Whether there are messages both before and after the broken link."""
        return self.cuts and self.previous != NONE


class Tree(Struct):
    # Columns with one value per row. Rows outside the main thread keep depth 0.
    up: Ints = column("i")
    depth: Ints = column("I")
    skip: Ints = column("i")  # A distant ancestor, chosen so that any ancestor is O(log n) skips away.
    root: Ints = column("i")  # Where the file's own parent links end: a first entry, a compaction or a gap.
    spoken: Ints = column("i")  # The nearest prompt, reply, tool result or summary at or above the row.
    reply: Ints = column("i")  # The nearest reply at or above the row.
    opener: Ints = column("i")  # The prompt or command that starts the row's turn.
    turns: Ints = column("I")  # The number of answered turns on the path to the row.
    tip: int = NONE
    steps: list[Step] = []
    gaps: dict[int, Gap] = {}
    # The rows from which a resuming client would choose its tip.
    newest: int = NONE
    bookmark: int = NONE
    repeated: int = NONE
    # The state of the index when this tree was built.
    late_parents: int = 0
    thread: int = Flag.SIDECHAIN

    def fits(self, index: Index) -> bool:
        """Return whether the tree is still valid, which it is until new index data affects rows already placed."""
        return not self.up or (self.late_parents, self.thread) == (index.late_parents, _thread_of(index))

    def grow(self, index: Index) -> None:
        start = len(self.up)
        added = len(index) - start
        self.late_parents = index.late_parents
        self.thread = _thread_of(index)
        for values in (self.up, self.skip, self.root, self.spoken, self.reply, self.opener):
            values.extend(array("i", [NONE]) * added)
        for values in (self.depth, self.turns):
            values.extend(array("I", [0]) * added)
        depth, thread, repeats = self.depth, self.thread, index.repeats
        run: list[int] = []  # Rows not yet placed, each a child of the previous one.
        last = NONE
        for row, kind, flags, parent in zip(
            count(start), index.kind[start:], index.flags[start:], index.parent[start:]
        ):
            is_in_the_thread = kind <= _LAST_LINKED and flags & _SIDECHAIN == thread
            if parent == last >= 0 and is_in_the_thread and row not in repeats and not depth[row]:
                run.append(row)
                last = row
            elif is_in_the_thread or row in index.bookmarks:
                self._place_run(index, run)
                run = []
                self._process_row(index, row)
                last = row if depth[row] else NONE
        self._place_run(index, run)

    def ancestor(self, row: int, depth: int) -> int:
        """Return the ancestor of `row` at the given depth, or `row` itself if it is no deeper than that."""
        depths = self.depth
        return self.topmost(row, lambda above: depths[above] >= depth) if depth > 0 else NONE

    def topmost(self, row: int, predicate: Callable[[int], bool]) -> int:
        """Walk up from `row` while `predicate` is true of the parent, and return the last row reached."""
        while (parent := self.up[row]) != NONE and predicate(parent):
            row = self.skip[row] if predicate(self.skip[row]) else parent
        return row

    def leads_to(self, upper: int, lower: int) -> bool:
        """Return whether `upper` is `lower` or one of its ancestors."""
        return upper >= 0 and lower >= 0 and self.ancestor(lower, self.depth[upper]) == upper

    def fork(self, one: int, other: int) -> int:
        """Return the lowest common ancestor of two rows, or NONE."""
        if NONE in (one, other):
            return NONE
        one, other = self.ancestor(one, self.depth[other]), self.ancestor(other, self.depth[one])
        while one != other:
            if self.skip[one] != self.skip[other] and self.depth[one] > 1:
                one, other = self.skip[one], self.skip[other]
            else:
                one, other = self.up[one], self.up[other]
        return one

    def turns_after(self, fork: int, tip: int) -> int:
        """Return the number of answered turns that begin after `fork` on the path to `tip`."""
        first = self.first_turn_after(fork, tip)
        return 0 if first == NONE else self.turns[tip] - self.turns[first]

    def first_turn_after(self, fork: int, tip: int) -> int:
        depth, opener = self.depth, self.opener
        fork_depth = depth[fork] if fork != NONE else 0

        def in_later_turn(row: int) -> bool:
            return opener[row] != NONE and depth[opener[row]] > fork_depth

        return self.topmost(tip, in_later_turn) if tip != NONE and in_later_turn(tip) else NONE

    def path(self, row: int, stop: int = NONE) -> Iterator[int]:
        """Yield `row` and then its ancestors, stopping before `stop`."""
        while row not in (stop, NONE):
            yield row
            row = self.up[row]

    def _process_row(self, index: Index, row: int) -> None:
        """Process a bookmark, or an entry that does not simply follow the previous one."""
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
            self._place_with_ancestors(index, row)

    def _place_run(self, index: Index, run: list[int]) -> None:
        if run:
            up = index.parent[run[0]]
            self._place(index, run, up, self.root[up])

    def _place_with_ancestors(self, index: Index, row: int) -> None:
        """Place a row whose parent is not in the tree, after placing any ancestors that come later in the file."""
        unplaced = {row: None}
        parent = index.parent[row]
        while parent >= 0 and not self.depth[parent] and parent not in unplaced:
            if index.kind[parent] > Kind.LAST_LINKED:
                break
            unplaced[parent] = None
            parent = index.parent[parent]
        cycle = parent in unplaced
        if cycle:  # Break the cycle at its earliest line, which is where the file went wrong.
            members = list(unplaced)
            first = members.index(min(members[members.index(parent) :]))
            unplaced = dict.fromkeys(members[: first + 1])
        top, *rest = reversed(unplaced)
        if parent >= 0 and self.depth[parent]:
            self._place(index, [top], parent, self.root[parent])
        elif index.kind[top] == Kind.BOUNDARY and parent == NONE:
            follows = index.row_of(index.compactions[top].follows)
            up = follows if 0 <= follows < top and self.depth[follows] else self.tip
            self._place(index, [top], up, top)
        elif parent == NONE:
            self._place(index, [top], NONE, top)
        else:
            self.gaps[top] = Gap(self.tip, cycle or parent != MISSING)
            self._place(index, [top], self.tip, top)
        self._place_run(index, rest)

    def _place(self, index: Index, run: list[int], up: int, root: int) -> None:
        """Attach a run of rows to the tree: the first under `up`, and each of the others under the previous one."""
        self._link(run, up, root)
        if up == NONE:
            spoken = reply = opener = NONE
            turns = 0
        else:
            spoken, reply, opener = self.spoken[up], self.reply[up], self.opener[up]
            turns = self.turns[up]
        is_answered = reply != NONE and self.opener[reply] == opener
        kinds = index.kind
        tips: list[int] = []
        for row in run:
            kind = kinds[row]
            if kind == _REPLY:
                if not is_answered:
                    turns += 1
                reply = row
                is_answered = True
            elif kind <= _AUTO_PROMPT or kind == _COMMAND:
                opener = row
                is_answered = False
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
        """Advance the tip through the given rows, ending on the last."""
        self.tip = rows[-1]
        self.repeated = NONE
        candidates = rows if self.newest == NONE else [self.newest, *rows]
        self.newest = max(candidates, key=index.time.__getitem__)
        if root in self.gaps:
            self.gaps[root].cuts = True

    def _leave_tip(self, index: Index, row: int) -> bool:
        """Return whether `row` moves the tip, and record a step if the move leaves replies behind."""
        tip = self.tip
        up = self.up[row]
        last_reply = self.reply[tip] if tip != NONE else NONE
        returns_to_old_tip = up != NONE and self.steps and self.spoken[up] == self.steps[-1].previous
        if last_reply == NONE or (self.leads_to(last_reply, up) and not returns_to_old_tip):
            return True
        shared_reply = self.reply[up] if up != NONE else NONE
        if shared_reply != NONE and index.request[shared_reply] == index.request[last_reply] and not returns_to_old_tip:
            return True  # These are parallel calls, where each result is a child of its own call.
        if index.kind[row] == Kind.RESULT:
            return False  # A late result changes nothing until the conversation continues from it.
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
    """Return the sidechain flag value of a file's main thread. In a subagent's file, that thread is the sidechain."""
    return 0 if index.has_main_thread else Flag.SIDECHAIN
