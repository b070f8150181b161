from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import attrgetter

from ..analysis.analysis import Analysis
from ..analysis.moves import Meaning
from ..model.index import any_between
from ..reader.columns import NONE
from ..transcript.entry import Call, Effect, Kind, Outcome
from .rule import Finding, Rule

_MAKES_NEW_WORK = (*Effect.FILE_CHANGES, Effect.ALTER, Effect.DELEGATE)
_SIDE_EFFECTS = (*Effect.FILE_CHANGES, Effect.PUBLISH, Effect.CREATE)
_NO_NEW_REQUEST = ("compact", "exit", "resume")
_LOOK_BACK = 200  # calls
_row = attrgetter("row")


def find(analysis: Analysis) -> Iterator[Finding]:
    calls, index, breaks = analysis.index.calls, analysis.index, Breaks(analysis)
    firsts = {bisect_left(calls, row, key=_row) for row in breaks.rows}
    for place in sorted({at for first in firsts for at in range(first, first + analysis.limits.repeat_calls)}):
        if place < len(calls) and not calls[place].outcome & Outcome.DENIED:
            call = calls[place]
            if earlier := breaks.done_before(call, place, call.row):
                after = "a compaction" if any_between(analysis.compactions, earlier.row, call.row) else "a resume"
                yield Finding(
                    call.row,
                    "WORK DONE TWICE",
                    f"After {after}, the model repeated what it had finished "
                    f"on line {index.line[earlier.row]:,}: {{action}}",
                    {"action": analysis.session.tool_use(call).summary, "first_line": index.line[earlier.row]},
                )


class Breaks:
    """The points at which the model may have forgotten what it did."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.jumps = {move.step.row: move.step for move in analysis.moves if move.meaning is Meaning.JUMP}
        self.rows = sorted({*analysis.compactions, *analysis.restarts, *self.jumps})

    def done_before(self, call: Call, place: int, row: int) -> Call | None:
        """The finished call that `call` repeats, if it comes at this place among the calls and below this row."""
        calls = self.analysis.index.calls
        at = bisect_right(self.rows, row if place < len(calls) else len(self.analysis.index))
        if call.effect not in _SIDE_EFFECTS or not at:
            return None
        latest = self.rows[at - 1]
        if place - bisect_left(calls, latest, key=_row) >= self.analysis.limits.repeat_calls:
            return None
        for earlier in reversed(calls[max(0, place - _LOOK_BACK) : place]):
            if not earlier.succeeded or earlier.id == call.id:
                continue
            if earlier.digest == call.digest:
                return earlier if earlier.row < latest and self._unasked(earlier, row, latest) else None
            published_since = earlier.effect == Effect.PUBLISH and earlier.row > latest
            if (earlier.effect in _MAKES_NEW_WORK or published_since) and call.effect != Effect.CREATE:
                break  # there may be something new to write, commit or push
        return None

    def _unasked(self, earlier: Call, row: int, latest: int) -> bool:
        """Whether nobody can have asked for it again: no one spoke since, or a jump hid the first time."""
        index, tree = self.analysis.index, self.analysis.tree
        if not tree.leads_to(earlier.row, row):
            return latest in self.jumps and tree.leads_to(earlier.row, self.jumps[latest].previous)
        opener = tree.opener[row]
        while opener != NONE and tree.depth[opener] > tree.depth[earlier.row]:
            if index.kind[opener] != Kind.AUTO_PROMPT and index.commands.get(opener) not in _NO_NEW_REQUEST:
                return False
            opener = tree.opener[tree.up[opener]]
        return True


RULE = Rule(
    "repeated-work",
    "warning",
    sees="Within ten calls of a compaction or resume, the model repeated a commit, push, pull request, MCP creation "
    "or identical edit that had succeeded, with no prompt or edit between.",
    matters="The model has forgotten what it finished. Side effects double, and more may follow.",
    remedy="Undo the duplicate, and tell the model what is done: `tipwatch handoff` lists it.",
    find=find,
)
