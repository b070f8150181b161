"""A subagent's transcript, and its place in the session that started it."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property

from ..client.subagent_notes import SubagentNotes, notes_on
from ..reader.columns import NONE
from ..transcript.entry import Effect, Kind, key_of
from .session import Session

_WRITE_ORDER_SLACK = 1.0  # seconds by which a subagent's first entry may be stamped before the call that started it


class Subagent:
    """Workflow agents are subagents too."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._notes = SubagentNotes()

    @property
    def id(self) -> str:
        return self.session.path.stem.removeprefix("agent-")

    @property
    def notes(self) -> SubagentNotes:
        if not any(self._notes):  # they may be written after the transcript
            self._notes = notes_on(self.session.path)
        return self._notes

    @property
    def task(self) -> str:
        kinds = self.session.index.kind
        if self.notes.task or Kind.PROMPT not in kinds:
            return self.notes.task
        return self.session.preview(kinds.index(Kind.PROMPT))

    @property
    def started(self) -> float:
        return self.session.time_near(0) if len(self.session.index) else 0.0


class Family:
    """A session with its subagents."""

    def __init__(self, session: Session, subagents: Iterable[Subagent]) -> None:
        self.session = session
        self.subagents = [subagent for subagent in subagents if len(subagent.session.index)]

    def started_by(self, subagent: Subagent) -> int:
        """The row of the call that started a subagent: the one that its notes name, else the last before it began."""
        if (named := self._delegations.get(key_of(subagent.notes.call_id))) is not None:
            return named
        before = self.row_at_time(subagent.started + _WRITE_ORDER_SLACK)
        if before == NONE:
            return NONE
        rows = self._delegation_rows
        position = bisect_right(rows, before)
        in_the_same_turn = position and self.session.tree.opener[rows[position - 1]] == self.session.tree.opener[before]
        return rows[position - 1] if in_the_same_turn else before

    def by_row(self) -> Iterator[tuple[int, Subagent]]:
        """Each subagent that can be placed, with the row that started it."""
        for subagent in self.subagents:
            if (row := self.started_by(subagent)) != NONE:
                yield row, subagent

    def row_at_time(self, when: float) -> int:
        """The last row of the conversation that was written by a given time."""
        index = self.session.index
        position = bisect_right(index.requests, when, key=lambda request: index.time[request.row])
        first = index.requests[position - 1].row if position else 0
        end = index.requests[position].row if position < len(index.requests) else len(index)
        depth = self.session.tree.depth
        return next((row for row in reversed(range(first, end)) if depth[row] and index.time[row] <= when), NONE)

    @cached_property
    def _delegations(self) -> dict[int, int]:
        depth = self.session.tree.depth
        starters = (Effect.DELEGATE, Effect.MODE)  # a skill can run as a subagent
        return {call.id: call.row for call in self.session.index.calls if call.effect in starters and depth[call.row]}

    @cached_property
    def _delegation_rows(self) -> list[int]:
        return sorted(self._delegations.values())
