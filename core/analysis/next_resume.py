"""Predicts what the next resume will load and whether it risks losing turns. All reports of that risk use this."""

from enum import Enum, auto
from functools import cached_property

from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..resume.past_resumes import was_typed_after_a_rewind
from ..resume.predict import Prediction
from ..store.journal import HealedWhileOpen, Started
from ..transcript.entry import Flag, Kind, key_of
from .inputs import Inputs
from .moves import Move, MoveKind
from .restarts import Restarts

_ASSUMED_RUNNING_SECONDS = 60  # after the last write, for a process that is not in the client's process list


class Risk(Enum):
    NOTHING_TO_RESUME = auto()
    NONE = auto()
    UNPREDICTABLE = auto()
    TRANSIENT = auto()  # during a compaction or just after a rewind; the running process will resolve it
    HEALING_NOT_LOADED = auto()  # the running process has not loaded the healed session and can still undo the healing
    LOSES_TURNS = auto()


class NextResume:
    def __init__(self, session: Session, inputs: Inputs, restarts: Restarts, moves: list[Move]) -> None:
        self._session = session
        self._index = session.index
        self._tree = session.tree
        self._inputs = inputs
        self._restarts = restarts
        self._last_move = moves[-1] if moves else None
        self.prediction = Prediction(session, inputs.next_client)
        self._bad_resume = self._latest_bad_resume()
        if self._bad_resume and self.prediction.loads_every_turn and not self._bookmarked_since(self._bad_resume):
            # A real resume of this file has just contradicted the prediction, so use the tip that it loaded.
            loaded = self._index.row_of(key_of(self._bad_resume.loaded))
            self.prediction = Prediction(session, inputs.next_client, loaded)

    @cached_property
    def risk(self) -> Risk:
        if self._tree.tip == NONE or self._session.is_subagent:
            return Risk.NOTHING_TO_RESUME
        if self.prediction.client.reuses_caveat:
            return Risk.UNPREDICTABLE
        if self.prediction.loads_every_turn:
            return Risk.HEALING_NOT_LOADED if self._healing_is_not_loaded() else Risk.NONE
        if self._bad_resume is None and self._is_transient():
            return Risk.TRANSIENT
        if self._is_a_guess_about_the_last_reply():
            return Risk.UNPREDICTABLE
        return Risk.LOSES_TURNS

    @property
    def is_provisional(self) -> bool:
        """Return whether lines not yet written could remove the resume risk. After a bad resume, they cannot."""
        return not self._inputs.settled and self._bad_resume is None

    @property
    def takes_another_branch(self) -> bool:
        return not self._tree.leads_to(self._tree.tip, self.prediction.tip)

    @property
    def first_loss(self) -> int:
        """Return the index row on which a resume risk is reported."""
        return self.prediction.left_out[-1] if self.prediction.left_out else self._tree.root[self._tree.tip]

    @property
    def episode(self) -> str:
        """Return an id for this occurrence of the resume risk, so that acknowledging it does not hide a later one."""
        cause = self._cause()
        return f"line {self._index.line[cause]}" if cause != NONE else ""

    def _cause(self) -> int:
        """Return the index row that makes the resume lose turns, or NONE. It is stable while the same risk lasts."""
        prediction = self.prediction
        picks_a_wrong_tip = not self._tree.leads_to(self._tree.reply[self._tree.tip], prediction.tip)
        if not picks_a_wrong_tip:
            return prediction.cut_at
        if prediction.chosen_by == "bookmark" and self._index.bookmarks:
            return self._first_copy_of_the_bookmark()
        return prediction.tip

    def loads(self, row: int) -> bool:
        """Return whether the next resume loads an entry, or a compaction summary that covers it."""
        if row in self.prediction.loaded:
            return True
        context = self._context_after_resuming
        return (
            context is not None and context.compaction in self.prediction.loaded and context.where(row) == "compacted"
        )

    @cached_property
    def _context_after_resuming(self) -> InContext | None:
        tip = self.prediction.tip
        return InContext(self._session, tip) if tip != NONE and self._tree.depth[tip] else None

    def _healing_is_not_loaded(self) -> bool:
        """Return whether a process that had the session open when it was healed has yet to load the healing note.

        A client that loads the note immediately answers it with a synthetic reply.
        """
        note = self._tree.tip
        if note not in self._index.notes:
            return False
        pids = {process.pid for process in self._inputs.processes}
        was_open = any(
            isinstance(event, HealedWhileOpen) and event.pid in pids and self._index.row_after(event.offset) == note
            for event in self._inputs.events
        )
        return was_open and not any(self._tree.leads_to(note, row) for row in range(note + 1, len(self._index)))

    def _latest_bad_resume(self) -> Started | None:
        """Return the hooks' record of the last resume, if it omitted turns and no message has been written since."""
        recorded = self._restarts.start_before(len(self._index))
        if recorded is None:
            return None
        row, start = recorded
        return start if start.turns_missing and row > self._tree.tip else None

    def _bookmarked_since(self, start: Started) -> bool:
        return next(reversed(self._index.bookmarks), NONE) >= self._index.row_after(start.offset)

    def _first_copy_of_the_bookmark(self) -> int:
        """Return the index row of the first copy of the latest bookmark.

        A client writes the same bookmark repeatedly. Copies with no message between them count as one.
        """
        bookmarks = self._index.bookmarks
        rows = reversed(bookmarks)
        first = next(rows)
        for row in rows:
            has_message_between = any(kind <= Kind.LAST_SPOKEN for kind in self._index.kind[row:first])
            if has_message_between or bookmarks[row].leaf != bookmarks[first].leaf:
                break
            first = row
        return first

    def _is_a_guess_about_the_last_reply(self) -> bool:
        prediction = self.prediction
        tip = self._tree.tip
        if not prediction.uncertainty or prediction.tip == NONE:
            return False
        return prediction.left_out == [tip] and self._index.same_reply(prediction.tip, tip)

    def _is_transient(self) -> bool:
        tree = self._tree
        last_compaction = next((row for row in reversed(self._index.compactions) if tree.depth[row]), NONE)
        if last_compaction > tree.tip:  # The summary has not been written yet.
            return self._has_a_writer()
        if len(self._inputs.processes) > 1:
            return False
        loaded = self.prediction.tip
        if loaded > tree.tip and not tree.leads_to(tree.tip, loaded):
            is_a_command = tree.opener[loaded] > tree.tip or bool(self._index.flags[loaded] & Flag.CAVEAT)
            return is_a_command and was_typed_after_a_rewind(self._session, tree.tip, len(self._index))
        if self._last_move is None or self._last_move.kind is not MoveKind.REWIND:
            return False
        # The bookmark from before an unmarked rewind stays in effect until the process writes another.
        step = self._last_move.step
        return (
            tree.leads_to(loaded, step.previous) and not self._restarts.exited_after(step.row) and self._has_a_writer()
        )

    def _has_a_writer(self) -> bool:
        if self._inputs.processes:
            return True
        kinds = self._index.kind
        last_linked = next(row for row in reversed(range(len(kinds))) if kinds[row] <= Kind.LAST_LINKED)
        if self._restarts.exited_after(last_linked):
            return False
        return self._inputs.clock.is_before(self._inputs.modified + _ASSUMED_RUNNING_SECONDS)
