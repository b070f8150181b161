"""Finds tool calls that repeat work finished before a compaction or resume, for both the rule and the tool hook."""

from bisect import bisect_left, bisect_right
from operator import attrgetter

from ..reader.columns import NONE
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call, Kind
from .analysis import Analysis
from .moves import MoveKind

_NEW_WORK_EFFECTS = (*Effect.FILE_CHANGES, Effect.DELEGATE)
_SIDE_EFFECTS = (*Effect.FILE_CHANGES, Effect.CREATE)
_NON_TASK_COMMANDS = ("compact", "exit", "resume")
_MAX_CALLS_SEARCHED = 200


class Repeats:
    """Detects tool calls that repeat finished work soon after a lapse.

    A lapse is a point at which the model may have forgotten what it did: a compaction, a restart or a jump.
    """

    def __init__(self, analysis: Analysis) -> None:
        self._session = analysis.session
        self._index = analysis.index
        self._tree = analysis.tree
        self._calls = analysis.index.calls
        self._max_calls_after_lapse = analysis.limits.repeat_calls
        self._jumps = {move.step.row: move.step for move in analysis.moves if move.kind is MoveKind.JUMP}
        self._lapses = sorted({*analysis.compactions, *analysis.restarts.rows, *self._jumps})

    def candidates(self) -> list[int]:
        """Return the positions of the tool calls made soon after a compaction, restart or jump."""
        firsts = {self._first_call_after(row) for row in self._lapses}
        soon_after = {position for first in firsts for position in range(first, first + self._max_calls_after_lapse)}
        return sorted(position for position in soon_after if position < len(self._calls))

    def is_near_lapse(self, position: int) -> bool:
        """Return whether a tool call at the end of the session is close enough to a lapse to be a repeat.

        If it is not, no later call can be one until the next compaction, restart or jump.
        """
        return bool(self._lapses) and position - self._first_call_after(self._lapses[-1]) < self._max_calls_after_lapse

    def original_of(self, call: Call, position: int, row: int) -> Call | None:
        """Return the finished tool call that a call repeats, or None.

        The call is treated as being at `position` in the list of calls, and as following `row` on its branch.
        """
        is_written = position < len(self._calls)
        lapses_before = bisect_right(self._lapses, row if is_written else len(self._index))
        may_be_side_effect = call.effect in _SIDE_EFFECTS or call.possible_effects & ShellEffect.NOT_REPEATABLE
        if not may_be_side_effect or not lapses_before:
            return None
        lapse = self._lapses[lapses_before - 1]
        if position - self._first_call_after(lapse) >= self._max_calls_after_lapse:
            return None
        recent = self._calls[max(0, position - _MAX_CALLS_SEARCHED) : position]
        finished = [earlier for earlier in recent if earlier.succeeded and earlier.id != call.id]
        original = next((earlier for earlier in reversed(finished) if earlier.digest == call.digest), None)
        if original is None or original.row >= lapse or not self._is_unrequested(original, row, lapse):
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
        return call.effect in _NEW_WORK_EFFECTS or self._session.has_shell_effect(call, effects)

    def _first_call_after(self, row: int) -> int:
        return bisect_left(self._calls, row, key=attrgetter("row"))

    def _is_unrequested(self, earlier: Call, row: int, lapse: int) -> bool:
        """Return whether the user has not prompted since an earlier call, or a jump removed that call from context."""
        index = self._index
        tree = self._tree
        if not tree.leads_to(earlier.row, row):
            return lapse in self._jumps and tree.leads_to(earlier.row, self._jumps[lapse].previous)
        opener = tree.opener[row]
        while opener != NONE and tree.depth[opener] > tree.depth[earlier.row]:
            if index.kind[opener] != Kind.AUTO_PROMPT and index.commands.get(opener) not in _NON_TASK_COMMANDS:
                return False
            opener = tree.opener[tree.up[opener]]
        return True
