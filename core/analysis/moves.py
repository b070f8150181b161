"""What each step of the tip means. Several rules report from this one reading, so they cannot disagree."""

from bisect import bisect_right
from enum import Enum, auto
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from ..model.index import any_between
from ..model.step import Step
from ..reader.columns import NONE
from ..resume.clients import client_for
from ..resume.landing import why_resumed_there
from ..transcript.entry import Flag, Kind

if TYPE_CHECKING:
    from .analysis import Analysis

_OVERLAP_SECONDS = 3600
_BY_A_PERSON = (Kind.PROMPT, Kind.COMMAND, Kind.SUMMARY)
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
    certain: bool = True  # False where a rewind and a bad resume would look the same
    waiting: bool = False  # for a reply or a parent that may change the meaning
    undone: bool = False  # a jump whose lost branch the tip has returned to
    first_jump: int = NONE  # the row of the earliest jump onto the same point
    rejoins: bool = False  # it goes on from a tip that was left before, with no sign of a restart


def read_moves(analysis: "Analysis") -> list[Move]:
    return [] if analysis.session.is_subagent or not analysis.tree.steps else _Reader(analysis).read()


class _Reader:
    def __init__(self, analysis: "Analysis") -> None:
        self.analysis, self.index, self.tree = analysis, analysis.index, analysis.tree
        self.moves: list[Move] = []
        self.open_jumps: list[Move] = []
        self.jumped_onto: dict[int, int] = {}
        self.proven_points: set[int] = set()  # landed on by a jump that was no rewind
        self.left: dict[int, Move] = {}  # by the tip that each move left
        self.markers = [row for row, bookmark in self.index.bookmarks.items() if bookmark.explicit]
        self.new_sessions = list(self.index.sessions)[1:]
        self.fresh_starts = analysis.session.rows_flagged(Flag.FRESH)
        self.restarts = sorted([*analysis.restarts, *(last for _, last in analysis.bursts)])
        self.start_rows = [analysis.first_row_after(start.offset) for start in analysis.starts]

    def read(self) -> list[Move]:
        for step in self.tree.steps:
            if move := self._judge(step):
                root = self.tree.root[step.previous]
                move.waiting |= root in self.tree.gaps and self.analysis.may_be_explained(root)
                self.moves.append(move)
                self.left[step.previous] = move
                if move.meaning is Meaning.JUMP:
                    move.first_jump = self.jumped_onto.setdefault(step.base, step.shown)
                    self.open_jumps.append(move)
                    self.proven_points.update([step.base] * move.certain)
        return self.moves

    def _judge(self, step: Step) -> Move | None:
        """The first reading that fits. One step can also settle what earlier ones meant."""
        if self._begins_anew(step):
            return None
        left_by = self.left.pop(step.base, None)  # the move that had left the tip which this one goes on from
        small = step.turns_lost < self.analysis.limits.jump_turns
        if small and self._overlaps(step):
            if left_by:
                left_by.meaning = Meaning.SECOND_WRITER  # that was the other process, and no jump
            return Move(step, Meaning.SECOND_WRITER)
        if not step.turns_lost and not step.turns_regained:
            return self._within_a_turn(step)
        restarted = any_between(self.restarts, step.previous, step.row)
        soon = abs(self.index.time[step.row] - self.index.time[step.previous]) < _OVERLAP_SECONDS
        rejoins = left_by is not None and small and soon and not restarted
        undoes = self._undo_jumps(step)
        if rejoins and left_by and left_by.rejoins:  # there and back again, with no restart
            return Move(step, Meaning.SECOND_WRITER, rejoins=True)
        if undoes and (step.turns_lost <= step.turns_regained or (small and not restarted)):
            return Move(step, Meaning.RETURN, rejoins=rejoins)
        return replace(self._jump_or_rewind(step), rejoins=rejoins) if step.turns_lost else None

    def _jump_or_rewind(self, step: Step) -> Move:
        index = self.index
        answer = self._next_spoken(step.row)
        marked = any_between(self.markers, step.previous, len(index) if answer == NONE else answer)
        resumed = why_resumed_there(self.analysis.session, step) or self._logged_bad_resume(step)
        # A rewind goes to the start of a turn on the live branch, unless a program names the very entry.
        on_the_live_branch = step.at_turn_start and step.parent == step.fork
        if marked and (on_the_live_branch or step.bookmark == step.parent):
            return Move(step, Meaning.REWIND)
        if resumed or not on_the_live_branch:
            return Move(step, Meaning.JUMP, resumed or "")
        marker_may_come = answer == NONE and client_for(index.version_at(step.row)).marks_rewinds
        if not any(index.kind[row] in _BY_A_PERSON for row in self._stub(step)):
            return Move(step, Meaning.JUMP, waiting=marker_may_come)
        if self._logged_no_restart(step):
            return Move(step, Meaning.REWIND)
        if step.base in self.proven_points:
            return Move(step, Meaning.JUMP, "It jumped to this point before.", waiting=marker_may_come)
        waiting = marker_may_come or (answer == NONE and not self.analysis.settled)
        if step.turns_lost >= self.analysis.limits.jump_turns:
            return Move(step, Meaning.JUMP, "A rewind would look the same.", certain=False, waiting=waiting)
        return Move(step, Meaning.REWIND, certain=False, waiting=waiting)

    def _stub(self, step: Step) -> list[int]:
        return list(self.tree.path(step.row, step.parent))

    def _next_spoken(self, row: int) -> int:
        kinds = self.index.kind
        if kinds[row] == Kind.REPLY:
            return row
        return next((at for at in range(row + 1, len(kinds)) if kinds[at] <= Kind.LAST_SPOKEN), NONE)

    def _begins_anew(self, step: Step) -> bool:
        """A new conversation in the same file, or an old client writing the same one out again."""
        index = self.index
        if (
            step.parent != NONE
            and index.flags[step.parent] & Flag.CAVEAT
            and client_for(index.version_at(step.row)).reuses_caveat
        ):
            return True
        backdated = index.time[step.row] < index.time[step.previous]
        replies = [place for place in index.request[step.row : step.row + 50] if place != NONE]
        if (
            replies
            and index.requests[replies[0]].row < step.first
            and (backdated or index.kind[step.row] == Kind.REPLY)
        ):
            return True
        if backdated and not replies and step.parent == NONE:
            return True  # the first reply will tell
        signs = (self.fresh_starts, self.new_sessions)
        return step.base == NONE and any(any_between(rows, step.previous, step.row) for rows in signs)

    def _overlaps(self, step: Step) -> bool:
        """Whether the step shows a second process that was already running when the tip was written."""
        index, base = self.index, step.base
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
            and not index.flags[step.first] & Flag.FAILED  # as a resume closes a parked call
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
        if step.parent == NONE or self.tree.leads_to(left, step.row):
            return None
        bypassed = any(flags[row] & Flag.BYPASS for row in stub)
        return Move(step, Meaning.STRANDED) if bypassed else Move(step, Meaning.REWIND, certain=False)

    def _undo_jumps(self, step: Step) -> bool:
        """If the step regains every turn that a jump lost, close that jump and those that came after it."""
        jumps, tree = self.open_jumps, self.tree
        ends = sorted({*range(len(jumps))[:_JUMPS_WATCHED], *range(len(jumps))[-_JUMPS_WATCHED:]})
        for at in ends if step.turns_regained else ():
            lost = jumps[at].step
            if not tree.turns_after(tree.fork(lost.previous, step.row), lost.previous):
                for jump in jumps[at:]:
                    jump.undone = True
                del jumps[at:]
                return True
        return False

    def _last_start(self, step: Step) -> int:
        return bisect_right(self.start_rows, step.first) - 1

    def _logged_bad_resume(self, step: Step) -> str | None:
        at = self._last_start(step)
        if at < 0 or self.start_rows[at] <= step.previous or not self.analysis.starts[at].turns_missing:
            return None
        return "The resume that came before it had not loaded them."

    def _logged_no_restart(self, step: Step) -> bool:
        """Whether the hooks saw one process hold the whole conversation from before the step until after it."""
        at = self._last_start(step)
        if at < 0 or (start := self.analysis.starts[at]).others:
            return False
        if self.start_rows[at] <= step.previous:
            return not any_between(self.restarts, step.previous, step.row)
        return start.checked and not start.turns_missing
