"""Classifies each step of the tip, such as a jump or a rewind. Rules share the result, so they cannot disagree."""

from enum import Enum, auto
from functools import cached_property

from msgspec import Struct

from ..model.index import any_between
from ..model.session import Session
from ..model.step import Step
from ..reader.columns import NONE
from ..resume.clients import Client, client_for
from ..resume.past_resumes import why_resumed_there
from ..store.journal import Healed
from ..transcript.entry import Flag, Kind, key_of
from .inputs import Inputs
from .restarts import Restarts

_CONCURRENT_WRITE_SECONDS = 3600  # Writes this close together may come from two windows that are both open.
_USER_INITIATED_KINDS = (Kind.PROMPT, Kind.COMMAND, Kind.SUMMARY)
_MAX_JUMPS_CHECKED = 8  # at each end of the list of open jumps, so that a file of only jumps takes linear time
_MAX_ROWS_TO_FIRST_REPLY = 50
_MAX_EXIT_RECORDS = 8  # An exiting process writes its bookmark and its exit record within this many rows.
_OTHER_PROCESS = "Another process wrote them while this one had the session open."
_WOKEN = "A message woke a window that had not loaded them."
MAX_ASIDE_TURNS = 2  # A branch with no more turns than this is an aside, and not where the work is.


class MoveKind(Enum):
    JUMP = auto()
    REWIND = auto()
    RETURN = auto()  # a return to a branch that a jump had lost
    STRANDED = auto()
    SECOND_WRITER = auto()


class Move(Struct):
    """A step of the tip together with its classification, such as a jump or a rewind."""

    step: Step
    kind: MoveKind
    why: str = ""
    certain: bool = True  # False where a rewind and a bad resume would look the same
    waiting: bool = False  # a reply or parent that is not yet written may change the classification
    undone: bool = False  # a jump whose lost branch the tip has returned to
    first_jump: int = NONE  # the row of the earliest jump onto the same point
    is_replay: bool = False  # the step only follows rewritten old entries, so the model still saw every turn
    rejoins: bool = False  # the step continues from a previously abandoned tip, with no sign of a restart
    is_wake: bool = False  # a message, and not the user, woke a window that another process had overtaken


def read_moves(session: Session, inputs: Inputs, restarts: Restarts) -> list[Move]:
    if session.is_subagent or not session.tree.steps:
        return []
    return _MoveReader(session, inputs, restarts).read()


class _MoveReader:
    """Classifies the steps of the tip in order, because a later step can change the meaning of an earlier one."""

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
        self.proven_points: set[int] = set()  # the targets of jumps that were certainly not rewinds
        self.move_that_left: dict[int, Move] = {}  # keyed by the tip that the move abandoned

    def read(self) -> list[Move]:
        for step in self.tree.steps:
            move = self._classify(step)
            if move:
                self._record(move)
        self._report_last_wake()
        self._clear_healed_jumps()
        return self.moves

    def _report_last_wake(self) -> None:
        """Treat the last wake as a jump if the tip is still on its branch and no other window is known to be open."""
        wakes = [move for move in self.moves if move.is_wake]
        if wakes and wakes[-1] is self.moves[-1] and len(self.inputs.live_processes) < 2:
            wakes[-1].kind = MoveKind.JUMP
            wakes[-1].first_jump = wakes[0].step.shown

    def _clear_healed_jumps(self) -> None:
        """Clear the jumps whose lost branch self-healing left behind, because the model is told about that branch."""
        for event in self.inputs.events:
            if isinstance(event, Healed):
                left_tip = self.index.row_of(key_of(event.left_tip))
                for jump in self.open_jumps:
                    jump.undone |= self.tree.leads_to(jump.step.previous, left_tip)

    def _record(self, move: Move) -> None:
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

    def _classify(self, step: Step) -> Move | None:
        """Decide whether a change of branch was a jump, a rewind or a second process.

        Return None if nothing was lost.
        """
        if self._starts_new_conversation(step) or self._replays_history(step):
            return None
        earlier = self.move_that_left.pop(step.base, None)
        if step.row in self.index.notes:  # A healing note means that the user chose this branch.
            for jump in self.open_jumps:
                jump.undone = True
            self.open_jumps.clear()
            return Move(step, MoveKind.RETURN)
        is_wake = self._is_wake(step)
        if earlier and self._continues_a_series_of_wakes(earlier, is_wake=is_wake):
            self._undo_jumps(step)
            return Move(step, MoveKind.SECOND_WRITER, _WOKEN if is_wake else "", is_wake=is_wake)
        move = self._classify_by_evidence(step, earlier)
        if move and move.kind is MoveKind.JUMP and is_wake:
            move.is_wake = True
            move.why = move.why or _WOKEN
        return move

    def _is_wake(self, step: Step) -> bool:
        """Return whether a message from another session, a task or a timer began a step, with no resume before it."""
        is_resume = any(self.index.flags[row] & Flag.RESUMED for row in self._new_entries(step))
        return self.index.kind[step.row] == Kind.AUTO_PROMPT and step.turns_lost > 0 and not is_resume

    def _continues_a_series_of_wakes(self, earlier: Move, *, is_wake: bool) -> bool:
        """Return whether a step back to the tip that `earlier` left is a repeated wake, or the return from one."""
        if is_wake:
            return self.index.kind[self.tree.opener[earlier.step.previous]] == Kind.AUTO_PROMPT
        return earlier.is_wake and earlier.kind is MoveKind.SECOND_WRITER

    def _classify_by_evidence(self, step: Step, earlier: Move | None) -> Move | None:
        is_small = step.turns_lost < self.jump_turns
        if is_small and self._shows_a_second_process(step):
            if earlier:
                earlier.kind = MoveKind.SECOND_WRITER  # The earlier move was the other process, not a jump.
            return Move(step, MoveKind.SECOND_WRITER)
        if not step.turns_lost and not step.turns_regained:
            return self._within_a_turn(step)

        small_without_restart = is_small and not self._restarted(step)
        rejoins = earlier is not None and small_without_restart and self._close_in_time(step.row, step.previous)
        regains_a_lost_branch = self._undo_jumps(step)
        if rejoins and earlier and earlier.rejoins:  # The tip alternates between branches with no restart.
            return Move(step, MoveKind.SECOND_WRITER, rejoins=True)
        if regains_a_lost_branch and (step.turns_lost <= step.turns_regained or small_without_restart):
            return Move(step, MoveKind.RETURN, rejoins=rejoins)
        if not step.turns_lost:
            return None
        move = self._jump_or_rewind(step)
        move.rejoins = rejoins
        follows_a_copy = step.repeated == step.parent != NONE
        move.is_replay = follows_a_copy and (self._compacted_since_the_fork(step) or self._copy_follows_the_tip(step))
        return move

    def _jump_or_rewind(self, step: Step) -> Move:
        answer = self._next_message(step.row)
        is_marked = any_between(self.rewind_markers, step.previous, len(self.index) if answer == NONE else answer)
        # A rewind goes to the start of a turn on the current branch, unless a program specifies the exact entry.
        looks_like_rewind = step.at_turn_start and step.parent == step.fork
        if is_marked and (looks_like_rewind or step.bookmark == step.parent):
            return Move(step, MoveKind.REWIND)
        why = why_resumed_there(self.session, step) or self._hooks_saw_a_bad_resume(step)
        why = why or self._another_process_wrote_the_lost_turns(step)
        if why or not looks_like_rewind:
            return Move(step, MoveKind.JUMP, why)
        return self._unmarked_step_back(step, is_answered=answer != NONE)

    def _unmarked_step_back(self, step: Step, *, is_answered: bool) -> Move:
        """Classify a step back that looks like a rewind, but has no rewind marker and no evidence of a resume."""
        marker_pending = not is_answered and self._writing_client(step).marks_rewinds
        if not any(self.index.kind[row] in _USER_INITIATED_KINDS for row in self._new_entries(step)):
            return Move(step, MoveKind.JUMP, waiting=marker_pending)
        if self._hooks_saw_no_restart(step):
            return Move(step, MoveKind.REWIND)
        if step.base in self.proven_points:
            return Move(step, MoveKind.JUMP, "The conversation jumped to this point before.", waiting=marker_pending)
        if self._exited_on_the_lost_branch_later(step):
            is_aside = step.turns_lost <= MAX_ASIDE_TURNS
            return Move(step, MoveKind.SECOND_WRITER) if is_aside else Move(step, MoveKind.JUMP, _OTHER_PROCESS)
        if is_answered and self._would_have_marked_a_rewind(step):
            return Move(step, MoveKind.JUMP, "Claude Code records every rewind, and it recorded none here.")
        waiting = marker_pending or (not is_answered and not self.inputs.settled)
        if step.turns_lost >= self.jump_turns:
            return Move(step, MoveKind.JUMP, "A rewind would look the same.", certain=False, waiting=waiting)
        return Move(step, MoveKind.REWIND, certain=False, waiting=waiting)

    def _would_have_marked_a_rewind(self, step: Step) -> bool:
        """Return whether a step was written by a client that marks its rewinds. Editors and scripts do not.

        If the entry point is not recorded, a second process that exited in between shows the same.
        """
        entry_point = self.session.content(step.row).entry_point
        other_exited = not entry_point and self.restarts.exited_between(step.previous, step.row)
        was_resumed = any(self.index.flags[row] & Flag.RESUMED for row in range(step.previous, step.row))
        return self._writing_client(step).marks_rewinds and (entry_point == "cli" or (other_exited and not was_resumed))

    def _exited_on_the_lost_branch_later(self, step: Step) -> bool:
        """Return whether a process exited on the abandoned branch after the step, and so still had it loaded."""
        return self.exit_by_tip.get(step.previous, NONE) > step.row

    @cached_property
    def exit_by_tip(self) -> dict[int, int]:
        """Map each tip that a process exited on to the row of the last such exit's bookmark."""
        exits = {}
        for row, bookmark in self.index.bookmarks.items():
            leaf = self.index.row_of(bookmark.leaf)
            if leaf != NONE and self.restarts.exited_between(row, row + _MAX_EXIT_RECORDS):
                exits[self.tree.spoken[leaf]] = row
        return exits

    def _within_a_turn(self, step: Step) -> Move | None:
        """Classify a step that abandons only the end of the last turn, which is harmless if it was unfinished."""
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
        if any(flags & Flag.MAY_STRAND_REPLY for flags in new_flags):
            return Move(step, MoveKind.STRANDED)
        return Move(step, MoveKind.REWIND, certain=False)

    def _starts_new_conversation(self, step: Step) -> bool:
        """Return whether a step of the tip starts a new conversation in the same file."""
        return step.base == NONE and any_between(self.new_conversations, step.previous, step.row)

    def _replays_history(self, step: Step) -> bool:
        """Return whether a step is only an old client reusing an earlier entry or rewriting the whole conversation."""
        index = self.index
        if step.parent != NONE and index.flags[step.parent] & Flag.CAVEAT and self._writing_client(step).reuses_caveat:
            return True
        is_backdated = index.time[step.row] < index.time[step.previous]
        following = index.request[step.row : step.row + _MAX_ROWS_TO_FIRST_REPLY]
        first_request = next((position for position in following if position != NONE), NONE)
        if first_request == NONE:
            return is_backdated and step.parent == NONE  # This is a guess until the first reply is written.
        was_written_before = index.requests.row[first_request] < step.first
        return was_written_before and (is_backdated or index.kind[step.row] == Kind.REPLY)

    def _shows_a_second_process(self, step: Step) -> bool:
        """Return whether a step was written by a process that was already running when the previous tip was written."""
        if step.base == NONE:
            return False
        if self.index.flags[step.first] & Flag.RESUMED:
            time = self.index.time
            last_start = max(time[row] for row in self._new_entries(step) if self.index.flags[row] & Flag.RESUMED)
            return time[step.base] < time[step.first] <= last_start < time[step.previous] < time[step.row]
        return self._continues_another_turn(step) and self._close_in_time(step.first, step.base)

    def _continues_another_turn(self, step: Step) -> bool:
        """Return whether the model's output went to a turn that was still running on another branch.

        One process runs one turn at a time, so this shows that two processes were writing.
        """
        index = self.index
        tree = self.tree
        is_model_output = index.kind[step.first] in (Kind.REPLY, Kind.RESULT)
        closes_pending_call = index.flags[step.first] & Flag.FAILED  # A resume closes a pending tool call as failed.
        if not is_model_output or closes_pending_call:
            return False
        turn_was_unfinished = (
            index.kind[step.base] != Kind.REPLY
            or bool(index.flags[step.base] & Flag.CALLS)
            or index.same_reply(step.base, step.first)
        )
        is_another_turn = tree.opener[step.base] != tree.opener[step.previous]
        return turn_was_unfinished and is_another_turn and not tree.leads_to(step.base, step.previous)

    def _undo_jumps(self, step: Step) -> bool:
        """Mark a jump and all later jumps as undone if a step regains every turn it lost. Return whether any was."""
        if not step.turns_regained:
            return False
        jumps = self.open_jumps
        positions = range(len(jumps))
        for position in sorted({*positions[:_MAX_JUMPS_CHECKED], *positions[-_MAX_JUMPS_CHECKED:]}):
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
            return "The preceding resume did not load them."
        return ""

    def _another_process_wrote_the_lost_turns(self, step: Step) -> str:
        """Return an explanation if a different process wrote the turns that a step lost, or "" otherwise.

        The hooks may have seen that. Otherwise the lost turns must differ from those before and after them in the
        version or the program that wrote them, as when a script adds a turn while an editor has the session open.
        """
        if step.base == NONE or any(self.index.flags[row] & Flag.RESUMED for row in self._new_entries(step)):
            return ""
        if self.restarts.changed_windows(self.tree.opener[step.previous], step.row):
            return _OTHER_PROCESS
        rows = (step.base, step.previous, step.row)
        writers = [tuple(map(self.index.version_at, rows))]
        if self._close_in_time(step.row, step.previous):
            writers.append(tuple(self.session.content(row).entry_point for row in rows))
        differs = any(before and lost and before == after != lost for before, lost, after in writers)
        return _OTHER_PROCESS if differs else ""

    def _hooks_saw_no_restart(self, step: Step) -> bool:
        """Return whether the hooks show that one process had the whole conversation loaded throughout a step."""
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

    def _copy_follows_the_tip(self, step: Step) -> bool:
        """Return whether a step's parent was written again after the old tip, as old clients do with a hook's entry."""
        rows = range(step.previous + 1, step.first)
        parents = (self.index.parent[row] for row in rows if self.index.repeats.get(row) == step.parent)
        return any(parent >= 0 and self.tree.spoken[parent] == step.previous for parent in parents)

    def _compacted_since_the_fork(self, step: Step) -> bool:
        return not self._restarted(step) and any_between(list(self.index.compactions), step.parent, step.previous)

    def _restarted(self, step: Step) -> bool:
        return any_between(self.restart_signs, step.previous, step.row)

    def _close_in_time(self, one: int, other: int) -> bool:
        return abs(self.index.time[one] - self.index.time[other]) < _CONCURRENT_WRITE_SECONDS

    def _writing_client(self, step: Step) -> Client:
        return client_for(self.index.version_at(step.row))

    def _new_entries(self, step: Step) -> list[int]:
        return list(self.tree.path(step.row, step.parent))

    def _next_message(self, row: int) -> int:
        """Return the given index row if it is a reply, otherwise the row of the next message in the file, or NONE."""
        kinds = self.index.kind
        if kinds[row] == Kind.REPLY:
            return row
        return next((later for later in range(row + 1, len(kinds)) if kinds[later] <= Kind.LAST_SPOKEN), NONE)
