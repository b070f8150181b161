"""Measures what one turn added to the context, and counts its changed files, commands and subagents."""

from collections import defaultdict
from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..context.size import turn_growth
from ..model.edits import is_edit
from ..model.index import between
from ..model.subagent import Subagent
from ..transcript.effect import Effect


class TurnCost(NamedTuple):
    tokens: int = 0
    files: int = 0  # Files changed by the turn or its subagents.
    commands: int = 0
    subagents: int = 0

    @property
    def touched(self) -> list[str]:
        """Return the non-zero counts as phrases such as "2 files", most informative first."""
        counts = {"file": self.files, "subagent": self.subagents, "command": self.commands}
        return [words.count(number, noun) for noun, number in counts.items() if number]


class TurnCosts:
    """Computes the cost of each turn on the current branch."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._subagents: dict[int, list[Subagent]] = defaultdict(list)  # Keyed by the starting row of their turn.
        for row, subagent in analysis.family.by_row():
            self._subagents[analysis.tree.opener[row]].append(subagent)

    def of(self, opener: int) -> TurnCost:
        tree = self._analysis.tree
        following = tree.first_turn_after(opener, tree.tip)
        last = following if following > opener else len(self._analysis.index)
        calls = [call for call in between(self._analysis.index.calls, opener, last) if tree.opener[call.row] == opener]
        subagents = self._subagents.get(opener, [])
        subagent_calls = [call for subagent in subagents for call in subagent.session.index.calls]
        return TurnCost(
            tokens=turn_growth(self._analysis.session, opener, last),
            files=len({call.target for call in (*calls, *subagent_calls) if is_edit(call)}),
            commands=sum(call.effect == Effect.SHELL for call in calls),
            subagents=len(subagents) or sum(call.effect == Effect.DELEGATE for call in calls),
        )
