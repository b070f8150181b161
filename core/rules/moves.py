"""What each step of the tip means. Several rules report from this one reading, so they cannot disagree."""

from bisect import bisect_right
from enum import Enum, auto
from typing import TYPE_CHECKING

from msgspec import Struct

from ..model.columns import NONE
from ..model.index import any_between
from ..model.step import Step
from ..resume.clients import client_for
from ..resume.landing import why_resumed_there
from ..transcript.entry import Flag, Kind

if TYPE_CHECKING:
    from .case import Case

_OVERLAP_SECONDS = 3600
_JUMPS_WATCHED = 8  # at each end of the open ones, so that a file of nothing but jumps stays linear


class Meaning(Enum):
    JUMP = auto()
    REWIND = auto()
    RETURN = auto()  # to a branch that a jump had lost
    STRANDED = auto()
    SECOND_WRITER = auto()


class Move(Struct):
    step: Step
    meaning: Meaning
    why: str = ""
    certain: bool = False  # a rewind that is known to be deliberate
    waiting: bool = False  # for a reply or a parent that may change the meaning
    undone: bool = False  # a jump whose lost branch the tip has returned to
    first_jump: int = NONE  # the row of the earliest jump onto the same point
    rejoins: bool = False  # it goes on from a tip that was left before, with no sign of a restart


def read_moves(case: "Case") -> list[Move]:
    return [] if case.session.is_subagent or not case.tree.steps else _Reader(case).read()


class _Reader:
    def __init__(self, case: "Case") -> None:
        self.case, self.index, self.tree = case, case.index, case.tree
        self.moves: list[Move] = []
        self.open_jumps: list[Move] = []
        self.jumped_onto: dict[int, int] = {}
        self.left: dict[int, Move] = {}  # by the tip that each move left
        self.markers = [row for row, pointer in self.index.pointers.items() if pointer.explicit]
        self.new_sessions = list(self.index.sessions)[1:]
        self.fresh_starts = case.session.rows_flagged(Flag.FRESH)
        self.restarts = sorted(
            [*case.restarts, *(last for first, last in self.index.snapshot_runs if last - first > 8)]
        )
        self.start_rows = [case.first_row_after(start.offset) for start in case.starts]

    def read(self) -> list[Move]:
        for step in self.tree.steps:
            if move := self._judge(step):
                root = self.tree.root[step.previous]
                move.waiting |= root in self.tree.gaps and self.case.may_be_explained(root)
                self.moves.append(move)
                self.left[step.previous] = move
                if move.meaning is Meaning.JUMP:
                    move.first_jump = self.jumped_onto.setdefault(self._base(step), step.shown)
                    self.open_jumps.append(move)
        return self.moves

    def _judge(self, step: Step) -> Move | None:
        if self._begins_anew(step):
            return None
        if self._overlaps(step):
            if earlier := self.left.get(self._base(step)):  # then that was the other process, and no jump
                earlier.meaning = Meaning.SECOND_WRITER
            return Move(step, Meaning.SECOND_WRITER)
        if not step.turns_lost and not step.turns_regained:
            return self._within_a_turn(step)
        restarted = any_between(self.restarts, step.previous, step.row)
        left_by = self.left.pop(self._base(step), None)
        left_by = None if restarted else left_by
        undoes = self._undo_jumps(step)
        if left_by and (left_by.rejoins or left_by.meaning in (Meaning.SECOND_WRITER, Meaning.RETURN)):
            return Move(step, Meaning.SECOND_WRITER)
        small = not restarted and step.turns_lost < self.case.limits.jump_turns
        if undoes and (step.turns_lost <= step.turns_regained or small):
            return Move(step, Meaning.RETURN)
        if not step.turns_lost:
            return None
        move = self._jump_or_rewind(step)
        move.rejoins = left_by is not None
        return move

    def _jump_or_rewind(self, step: Step) -> Move:
        index = self.index
        answer = self._next_spoken(step.row)
        marked = any_between(self.markers, step.previous, len(index) if answer == NONE else answer)
        resumed = why_resumed_there(self.case.session, step) or self._logged_bad_resume(step)
        if not self._shaped_like_a_rewind(step):
            chosen = marked and step.pointer == step.graft  # a program asked for this very entry
            return Move(step, Meaning.REWIND, certain=True) if chosen else Move(step, Meaning.JUMP, resumed or "")
        if marked:
            return Move(step, Meaning.REWIND, certain=True)
        marks = client_for(index.version_at(step.row)).marks_rewinds
        waiting = answer == NONE and (marks or not self.case.settled)
        if resumed:
            return Move(step, Meaning.JUMP, resumed)
        if self._logged_no_restart(step):
            return Move(step, Meaning.REWIND, certain=True)
        if self._base(step) in self.jumped_onto:
            return Move(step, Meaning.JUMP, "It jumped to this point before.", waiting=waiting and marks)
        if step.turns_lost >= self.case.limits.jump_turns:
            return Move(step, Meaning.JUMP, "A rewind would look the same.", waiting=waiting)
        return Move(step, Meaning.REWIND, waiting=waiting)

    def _base(self, step: Step) -> int:
        """The last thing said before the new branch."""
        return NONE if step.graft == NONE else self.tree.said[step.graft]

    def _stub(self, step: Step) -> list[int]:
        return list(self.tree.path(step.row, step.graft))

    def _next_spoken(self, row: int) -> int:
        kinds = self.index.kind
        if kinds[row] == Kind.REPLY:
            return row
        return next((at for at in range(row + 1, len(kinds)) if kinds[at] <= Kind.LAST_SPOKEN), NONE)

    def _begins_anew(self, step: Step) -> bool:
        """A new conversation in the same file, or an old client writing the same one out again."""
        index = self.index
        if index.version_at(step.row).startswith("1.") and step.graft != NONE and index.flags[step.graft] & Flag.CAVEAT:
            return True  # these clients hang every local command from the first caveat
        backdated = index.time[step.row] < index.time[step.previous]
        replies = [place for place in index.request[step.row : step.row + 50] if place != NONE]
        if (
            replies
            and index.requests[replies[0]].row < step.first
            and (backdated or index.kind[step.row] == Kind.REPLY)
        ):
            return True
        if backdated and not replies and step.graft == NONE:
            return True  # the first reply will tell
        signs = (self.fresh_starts, self.new_sessions)
        return self._base(step) == NONE and any(any_between(rows, step.previous, step.row) for rows in signs)

    def _overlaps(self, step: Step) -> bool:
        """Whether the step shows a second process that was already running when the tip was written."""
        index, base = self.index, self._base(step)
        if base == NONE:
            return False
        if index.flags[step.first] & Flag.RESUMED:
            return index.time[base] < index.time[step.first] < index.time[step.previous] < index.time[step.row]
        in_mid_turn = (
            index.kind[base] != Kind.REPLY
            or index.flags[base] & Flag.CALLS
            or index.request[base] == index.request[step.first]
        )
        return bool(
            index.kind[step.first] in (Kind.REPLY, Kind.RESULT)
            and in_mid_turn
            and self.tree.opener[base] != self.tree.opener[step.previous]
            and not self.tree.leads_to(base, step.previous)
            and abs(index.time[step.first] - index.time[base]) < _OVERLAP_SECONDS
        )

    def _within_a_turn(self, step: Step) -> Move | None:
        """Only the end of the last turn was left. That is harmless unless it was a finished reply."""
        flags = self.index.flags
        left = self.tree.reply[step.previous]
        stub = self._stub(step)
        finished = left == step.previous and flags[left] & Flag.TEXT and not flags[left] & Flag.CALLS
        if not finished or self.index.kind[step.row] == Kind.REPLY or any(flags[row] & Flag.INTERRUPT for row in stub):
            return None
        if step.graft == NONE or self.tree.leads_to(left, step.row):
            return None
        return Move(step, Meaning.STRANDED if any(flags[row] & Flag.BYPASS for row in stub) else Meaning.REWIND)

    def _undo_jumps(self, step: Step) -> bool:
        """If the step is back on a branch that a jump lost, close that jump and those that came after it."""
        jumps, tree = self.open_jumps, self.tree
        ends = sorted({*range(len(jumps))[:_JUMPS_WATCHED], *range(len(jumps))[-_JUMPS_WATCHED:]})
        for at in ends if step.turns_regained else ():
            lost = jumps[at].step
            if tree.turns_after(lost.fork, tree.fork(lost.previous, step.row)) * 2 > lost.turns_lost:
                for jump in jumps[at:]:
                    jump.undone = True
                del jumps[at:]
                return True
        return False

    def _shaped_like_a_rewind(self, step: Step) -> bool:
        """A rewind goes to the start of a turn on the live branch, and a person speaks next."""
        kinds = {self.index.kind[row] for row in self._stub(step)}
        if not step.at_turn_start or kinds.isdisjoint((Kind.PROMPT, Kind.AUTO_PROMPT, Kind.COMMAND, Kind.SUMMARY)):
            return False
        return step.graft == step.fork  # else it is a dead end beside the live branch

    def _last_start(self, step: Step) -> int:
        return bisect_right(self.start_rows, step.first) - 1

    def _logged_bad_resume(self, step: Step) -> str | None:
        at = self._last_start(step)
        if at < 0 or self.start_rows[at] <= step.previous or not self.case.starts[at].turns_missing:
            return None
        return "The resume that came before it had not loaded them."

    def _logged_no_restart(self, step: Step) -> bool:
        """Whether the hooks saw one process hold the whole conversation from before the step until after it."""
        at = self._last_start(step)
        if at < 0 or (start := self.case.starts[at]).others:
            return False
        if self.start_rows[at] <= step.previous:
            return not any_between(self.restarts, step.previous, step.row)
        return start.checked and not start.turns_missing
