"""What the next resume will load, and whether that is a risk. Everything that speaks of it asks here."""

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

_PRESUMED_ALIVE = 60  # seconds after a write, for a process that is not on the client's list


class Risk(Enum):
    NOTHING_TO_RESUME = auto()
    NONE = auto()
    UNPREDICTABLE = auto()
    TRANSIENT = auto()  # the file is in mid-compaction or just after a rewind, and its process will put it right
    HEALING_NOT_LOADED = auto()  # its process has yet to load the healed session, and can still undo that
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
            # A real client has just done otherwise with this very file.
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
        """Whether lines still to come could remove the risk. Once a resume has met it, they cannot."""
        return not self._inputs.settled and self._bad_resume is None

    @property
    def takes_another_branch(self) -> bool:
        return not self._tree.leads_to(self._tree.tip, self.prediction.tip)

    @property
    def first_loss(self) -> int:
        """The row on which a risk shows."""
        return self.prediction.left_out[-1] if self.prediction.left_out else self._tree.root[self._tree.tip]

    @property
    def episode(self) -> str:
        """Identifies this occurrence of the risk, so that acknowledging it does not hide a later one."""
        cause = self._cause()
        return f"line {self._index.line[cause]}" if cause != NONE else ""

    def _cause(self) -> int:
        """The row that makes the resume lose turns, or NONE. It stays the same for as long as one risk lasts."""
        prediction = self.prediction
        picks_a_wrong_tip = not self._tree.leads_to(self._tree.reply[self._tree.tip], prediction.tip)
        if not picks_a_wrong_tip:
            return prediction.cut_at
        if prediction.chosen_by == "bookmark" and self._index.bookmarks:
            return self._first_copy_of_the_bookmark()
        return prediction.tip

    def reaches(self, row: int) -> bool:
        """Whether the resume loads a row, or a summary of it."""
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
        """A client that loads the note answers it at once, with a made-up reply."""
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
        """The hooks' record of a resume that left out turns, if nothing has been said in the session since."""
        recorded = self._restarts.start_before(len(self._index))
        if recorded is None:
            return None
        row, start = recorded
        return start if start.turns_missing and row > self._tree.tip else None

    def _bookmarked_since(self, start: Started) -> bool:
        return next(reversed(self._index.bookmarks), NONE) >= self._index.row_after(start.offset)

    def _first_copy_of_the_bookmark(self) -> int:
        """A client writes its bookmark again and again. Copies with nothing said between them count as one."""
        bookmarks = self._index.bookmarks
        rows = reversed(bookmarks)
        first = next(rows)
        for row in rows:
            said_between = any(kind <= Kind.LAST_SPOKEN for kind in self._index.kind[row:first])
            if said_between or bookmarks[row].leaf != bookmarks[first].leaf:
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
        if last_compaction > tree.tip:  # its summary is still to come
            return self._has_a_writer()
        if len(self._inputs.processes) > 1:
            return False
        loaded = self.prediction.tip
        if loaded > tree.tip and not tree.leads_to(tree.tip, loaded):
            is_a_command = tree.opener[loaded] > tree.tip or bool(self._index.flags[loaded] & Flag.CAVEAT)
            return is_a_command and was_typed_after_a_rewind(self._session, tree.tip, len(self._index))
        if self._last_move is None or self._last_move.kind is not MoveKind.REWIND:
            return False
        # The bookmark from before an unmarked rewind stands until its process writes another.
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
        return self._inputs.clock.is_before(self._inputs.modified + _PRESUMED_ALIVE)
