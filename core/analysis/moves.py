"""What each step of the tip means. Several rules report from this one answer, so they cannot disagree."""

from enum import Enum, auto

from msgspec import Struct

from ..model.index import any_between
from ..model.session import Session
from ..model.step import Step
from ..reader.columns import NONE
from ..resume.clients import Client, client_for
from ..resume.past_resumes import why_resumed_there
from ..transcript.entry import Flag, Kind
from .inputs import Inputs
from .restarts import Restarts

_SAME_SITTING = 3600  # seconds within which two writes may come from two windows that are both open
_TYPED_BY_A_PERSON = (Kind.PROMPT, Kind.COMMAND, Kind.SUMMARY)
_JUMPS_WATCHED = 8  # at each end of the open ones, so that a file of nothing but jumps stays linear
_ROWS_TO_THE_FIRST_REPLY = 50


class MoveKind(Enum):
    JUMP = auto()
    REWIND = auto()
    RETURN = auto()  # to a branch that a jump had lost
    STRANDED = auto()
    SECOND_WRITER = auto()


class Move(Struct):
    """A step, with its meaning."""

    step: Step
    kind: MoveKind
    why: str = ""
    certain: bool = True  # False where a rewind and a bad resume would look the same
    waiting: bool = False  # for a reply or a parent that may change the meaning
    undone: bool = False  # a jump whose lost branch the tip has returned to
    first_jump: int = NONE  # the row of the earliest jump onto the same point
    is_replay: bool = False  # it only follows old entries that were written again: the model still saw every turn
    rejoins: bool = False  # it goes on from a tip that was left before, with no sign of a restart


def read_moves(session: Session, inputs: Inputs, restarts: Restarts) -> list[Move]:
    if session.is_subagent or not session.tree.steps:
        return []
    return _MoveReader(session, inputs, restarts).read()


class _MoveReader:
    """Goes through the steps in order, as a later step can settle what an earlier one meant."""

    def __init__(self, session: Session, inputs: Inputs, restarts: Restarts) -> None:
        self.session = session
        self.index = session.index
        self.tree = session.tree
        self.inputs = inputs
        self.restarts = restarts
        self.jump_turns = inputs.settings.thresholds.jump_turns
        self.rewind_markers = [row for row, bookmark in self.index.bookmarks.items() if bookmark.explicit]
        self.new_conversations = sorted([*list(self.index.sessions)[1:], *self.index.rows_flagged(Flag.FRESH)])
        self.restart_signs = sorted([*restarts.rows, *(last for _, last in restarts.bursts)])
        self.moves: list[Move] = []
        self.open_jumps: list[Move] = []
        self.first_jump_onto: dict[int, int] = {}
        self.proven_points: set[int] = set()  # landed on by a jump that was certainly no rewind
        self.move_that_left: dict[int, Move] = {}  # by the tip that it left

    def read(self) -> list[Move]:
        for step in self.tree.steps:
            move = self._interpret(step)
            if move:
                self._remember(move)
        return self.moves

    def _remember(self, move: Move) -> None:
        step = move.step
        root = self.tree.root[step.previous]
        if root in self.tree.gaps and self.inputs.awaits_parent(root, len(self.index)):
            move.waiting = True
        self.moves.append(move)
        self.move_that_left[step.previous] = move
        if move.kind is MoveKind.JUMP:
            move.first_jump = self.first_jump_onto.setdefault(step.base, step.shown)
            self.open_jumps.append(move)
            if move.certain:
                self.proven_points.add(step.base)

    def _interpret(self, step: Step) -> Move | None:
        """The first meaning that fits, or None for a step that loses nothing."""
        if self._begins_anew(step) or self._replays_history(step):
            return None
        earlier = self.move_that_left.pop(step.base, None)
        if step.row in self.index.notes:  # healed, which is the user's own choice of a branch
            for jump in self.open_jumps:
                jump.undone = True
            self.open_jumps.clear()
            return Move(step, MoveKind.RETURN)
        is_small = step.turns_lost < self.jump_turns
        if is_small and self._shows_a_second_process(step):
            if earlier:
                earlier.kind = MoveKind.SECOND_WRITER  # that was the other process, and no jump
            return Move(step, MoveKind.SECOND_WRITER)
        if not step.turns_lost and not step.turns_regained:
            return self._within_a_turn(step)

        small_and_unbroken = is_small and not self._restarted(step)
        rejoins = earlier is not None and small_and_unbroken and self._same_sitting(step.row, step.previous)
        regains_a_lost_branch = self._undo_jumps(step)
        if rejoins and earlier and earlier.rejoins:  # there and back again, with no restart
            return Move(step, MoveKind.SECOND_WRITER, rejoins=True)
        if regains_a_lost_branch and (step.turns_lost <= step.turns_regained or small_and_unbroken):
            return Move(step, MoveKind.RETURN, rejoins=rejoins)
        if not step.turns_lost:
            return None
        move = self._jump_or_rewind(step)
        move.rejoins = rejoins
        move.is_replay = step.repeated == step.parent != NONE and self._compacted_since_the_fork(step)
        return move

    def _jump_or_rewind(self, step: Step) -> Move:
        answer = self._next_spoken(step.row)
        is_marked = any_between(self.rewind_markers, step.previous, len(self.index) if answer == NONE else answer)
        # A rewind goes to the start of a turn on the current branch, unless a program names the very entry.
        has_a_rewinds_shape = step.at_turn_start and step.parent == step.fork
        if is_marked and (has_a_rewinds_shape or step.bookmark == step.parent):
            return Move(step, MoveKind.REWIND)
        why = why_resumed_there(self.session, step) or self._hooks_saw_a_bad_resume(step)
        why = why or self._another_program_wrote_the_lost_turns(step)
        if why or not has_a_rewinds_shape:
            return Move(step, MoveKind.JUMP, why)
        return self._unmarked_step_back(step, is_answered=answer != NONE)

    def _unmarked_step_back(self, step: Step, *, is_answered: bool) -> Move:
        """It has a rewind's shape, and nothing shows that a resume made it."""
        marker_may_come = not is_answered and self._writer(step).marks_rewinds
        if not any(self.index.kind[row] in _TYPED_BY_A_PERSON for row in self._new_entries(step)):
            return Move(step, MoveKind.JUMP, waiting=marker_may_come)
        if self._hooks_saw_no_restart(step):
            return Move(step, MoveKind.REWIND)
        if step.base in self.proven_points:
            return Move(step, MoveKind.JUMP, "It jumped to this point before.", waiting=marker_may_come)
        waiting = marker_may_come or (not is_answered and not self.inputs.settled)
        if step.turns_lost >= self.jump_turns:
            return Move(step, MoveKind.JUMP, "A rewind would look the same.", certain=False, waiting=waiting)
        return Move(step, MoveKind.REWIND, certain=False, waiting=waiting)

    def _within_a_turn(self, step: Step) -> Move | None:
        """Only the end of the last turn was left. That is harmless unless it was a finished reply."""
        index = self.index
        left_a_finished_reply = self.tree.reply[step.previous] == step.previous and index.is_closing_reply(
            step.previous
        )
        if not left_a_finished_reply or step.parent == NONE or self.tree.leads_to(step.previous, step.row):
            return None
        new_flags = [index.flags[row] for row in self._new_entries(step)]
        is_a_retry = index.kind[step.row] == Kind.REPLY
        if is_a_retry or any(flags & Flag.INTERRUPT for flags in new_flags):
            return None
        if any(flags & Flag.BYPASS for flags in new_flags):
            return Move(step, MoveKind.STRANDED)
        return Move(step, MoveKind.REWIND, certain=False)

    def _begins_anew(self, step: Step) -> bool:
        """A new conversation in the same file."""
        return step.base == NONE and any_between(self.new_conversations, step.previous, step.row)

    def _replays_history(self, step: Step) -> bool:
        """An old client using an earlier entry again, or writing the whole conversation out again."""
        index = self.index
        if step.parent != NONE and index.flags[step.parent] & Flag.CAVEAT and self._writer(step).reuses_caveat:
            return True
        is_backdated = index.time[step.row] < index.time[step.previous]
        following = index.request[step.row : step.row + _ROWS_TO_THE_FIRST_REPLY]
        first_request = next((position for position in following if position != NONE), NONE)
        if first_request == NONE:
            return is_backdated and step.parent == NONE  # the first reply will tell
        was_written_before = index.requests.row[first_request] < step.first
        return was_written_before and (is_backdated or index.kind[step.row] == Kind.REPLY)

    def _shows_a_second_process(self, step: Step) -> bool:
        """Whether the step was written by a process that was already running when the old tip was written."""
        if step.base == NONE:
            return False
        if self.index.flags[step.first] & Flag.RESUMED:
            time = self.index.time
            last_start = max(time[row] for row in self._new_entries(step) if self.index.flags[row] & Flag.RESUMED)
            return time[step.base] < time[step.first] <= last_start < time[step.previous] < time[step.row]
        return self._carries_on_another_turn(step) and self._same_sitting(step.first, step.base)

    def _carries_on_another_turn(self, step: Step) -> bool:
        """Whether the model is still at work in a turn on another branch than the old tip's."""
        index = self.index
        tree = self.tree
        is_the_models_work = index.kind[step.first] in (Kind.REPLY, Kind.RESULT)
        closes_a_parked_call = index.flags[step.first] & Flag.FAILED  # as a resume does
        if not is_the_models_work or closes_a_parked_call:
            return False
        turn_was_unfinished = (
            index.kind[step.base] != Kind.REPLY
            or bool(index.flags[step.base] & Flag.CALLS)
            or index.same_reply(step.base, step.first)
        )
        is_another_turn = tree.opener[step.base] != tree.opener[step.previous]
        return turn_was_unfinished and is_another_turn and not tree.leads_to(step.base, step.previous)

    def _undo_jumps(self, step: Step) -> bool:
        """If the step regains every turn that a jump lost, close that jump and those that came after it."""
        if not step.turns_regained:
            return False
        jumps = self.open_jumps
        positions = range(len(jumps))
        for position in sorted({*positions[:_JUMPS_WATCHED], *positions[-_JUMPS_WATCHED:]}):
            lost_tip = jumps[position].step.previous
            still_missing = self.tree.turns_after(self.tree.fork(lost_tip, step.row), lost_tip)
            if not still_missing:
                for jump in jumps[position:]:
                    jump.undone = True
                del jumps[position:]
                return True
        return False

    def _hooks_saw_a_bad_resume(self, step: Step) -> str:
        recorded = self.restarts.start_before(step.first)
        if recorded is None:
            return ""
        row, start = recorded
        if row > step.previous and start.turns_missing:
            return "The resume that came before it had not loaded them."
        return ""

    def _another_program_wrote_the_lost_turns(self, step: Step) -> str:
        """As when a script adds a turn while an editor has the session open, and the editor then carries on."""
        if step.base == NONE or not self._same_sitting(step.row, step.previous):
            return ""
        if any(self.index.flags[row] & Flag.RESUMED for row in self._new_entries(step)):
            return ""
        before, lost, after = (self.session.content(row).entry_point for row in (step.base, step.previous, step.row))
        if before and lost and before == after != lost:
            return "Another process wrote them while this one had the session open."
        return ""

    def _hooks_saw_no_restart(self, step: Step) -> bool:
        """Whether the hooks saw one process hold the whole conversation from before the step until after it."""
        recorded = self.restarts.start_before(step.first)
        if recorded is None:
            return False
        row, start = recorded
        if start.others or start.at_a_chosen_point:
            return False
        if row <= step.previous:
            return not self._restarted(step)
        # A host may have resumed at an earlier point without the hooks seeing it.
        return start.checked and not start.turns_missing and step.turns_lost < self.jump_turns

    def _compacted_since_the_fork(self, step: Step) -> bool:
        return not self._restarted(step) and any_between(list(self.index.compactions), step.parent, step.previous)

    def _restarted(self, step: Step) -> bool:
        return any_between(self.restart_signs, step.previous, step.row)

    def _same_sitting(self, one: int, other: int) -> bool:
        return abs(self.index.time[one] - self.index.time[other]) < _SAME_SITTING

    def _writer(self, step: Step) -> Client:
        return client_for(self.index.version_at(step.row))

    def _new_entries(self, step: Step) -> list[int]:
        return list(self.tree.path(step.row, step.parent))

    def _next_spoken(self, row: int) -> int:
        """The row itself if it is a reply, else the next spoken one in the file, or NONE."""
        kinds = self.index.kind
        if kinds[row] == Kind.REPLY:
            return row
        return next((later for later in range(row + 1, len(kinds)) if kinds[later] <= Kind.LAST_SPOKEN), NONE)
