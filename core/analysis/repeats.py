"""Which calls do again what was finished before a compaction or resume. The rule and the hook both go by this."""

from bisect import bisect_left, bisect_right
from operator import attrgetter

from ..reader.columns import NONE
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call, Kind
from .analysis import Analysis
from .moves import MoveKind

_MAKES_NEW_WORK = (*Effect.FILE_CHANGES, Effect.DELEGATE)
_SIDE_EFFECTS = (*Effect.FILE_CHANGES, Effect.CREATE)
_ASKS_FOR_NOTHING = ("compact", "exit", "resume")
_CALLS_SEARCHED = 200


class Repeats:
    """A lapse is a point at which the model may have forgotten what it did: a compaction, restart or jump."""

    def __init__(self, analysis: Analysis) -> None:
        self._session = analysis.session
        self._index = analysis.index
        self._tree = analysis.tree
        self._calls = analysis.index.calls
        self._soon = analysis.limits.repeat_calls
        self._jumps = {move.step.row: move.step for move in analysis.moves if move.kind is MoveKind.JUMP}
        self._lapses = sorted({*analysis.compactions, *analysis.restarts.rows, *self._jumps})

    def candidates(self) -> list[int]:
        """The positions of the calls that come soon after a lapse."""
        firsts = {self._first_call_after(row) for row in self._lapses}
        soon_after = {position for first in firsts for position in range(first, first + self._soon)}
        return sorted(position for position in soon_after if position < len(self._calls))

    def may_come(self, position: int) -> bool:
        """Whether a call at the end of the session could be a repeat, or a later one with no further lapse."""
        return bool(self._lapses) and position - self._first_call_after(self._lapses[-1]) < self._soon

    def original_of(self, call: Call, position: int, row: int) -> Call | None:
        """The finished call that `call` repeats, if it comes at this position among the calls and below this row."""
        is_written = position < len(self._calls)
        lapses_before = bisect_right(self._lapses, row if is_written else len(self._index))
        may_be_side_effect = call.effect in _SIDE_EFFECTS or call.possible_effects & ShellEffect.NOT_REPEATABLE
        if not may_be_side_effect or not lapses_before:
            return None
        lapse = self._lapses[lapses_before - 1]
        if position - self._first_call_after(lapse) >= self._soon:
            return None
        recent = self._calls[max(0, position - _CALLS_SEARCHED) : position]
        finished = [earlier for earlier in recent if earlier.succeeded and earlier.id != call.id]
        original = next((earlier for earlier in reversed(finished) if earlier.digest == call.digest), None)
        if original is None or original.row >= lapse or not self._nobody_asked_again(original, row, lapse):
            return None
        if call.effect == Effect.SHELL and not self._session.has_shell_effect(original, ShellEffect.NOT_REPEATABLE):
            return None
        between = finished[finished.index(original) + 1 :]
        if call.effect != Effect.CREATE and any(self._makes_new_work(other, lapse) for other in between):
            return None
        return original

    def _makes_new_work(self, call: Call, lapse: int) -> bool:
        """Return whether a call may have produced something new to write, commit or push."""
        effects = ShellEffect.CHANGES_FILES | ShellEffect.UNKNOWN
        if call.row > lapse:
            effects |= ShellEffect.NOT_REPEATABLE
        return call.effect in _MAKES_NEW_WORK or self._session.has_shell_effect(call, effects)

    def _first_call_after(self, row: int) -> int:
        return bisect_left(self._calls, row, key=attrgetter("row"))

    def _nobody_asked_again(self, earlier: Call, row: int, lapse: int) -> bool:
        """No one spoke since, or a jump hid the first time."""
        index = self._index
        tree = self._tree
        if not tree.leads_to(earlier.row, row):
            return lapse in self._jumps and tree.leads_to(earlier.row, self._jumps[lapse].previous)
        opener = tree.opener[row]
        while opener != NONE and tree.depth[opener] > tree.depth[earlier.row]:
            if index.kind[opener] != Kind.AUTO_PROMPT and index.commands.get(opener) not in _ASKS_FOR_NOTHING:
                return False
            opener = tree.opener[tree.up[opener]]
        return True
