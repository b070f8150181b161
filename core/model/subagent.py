"""Represents subagent transcripts, and locates each one in the session that started it."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..client.subagent_metadata import SubagentMetadata, read_metadata
from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Kind, key_of
from .session import Session

# A subagent's first timestamp may precede that of the call that started it by this much.
_TIMESTAMP_TOLERANCE_SECONDS = 1.0


class SubagentOutline(NamedTuple):
    """Contains the few facts about a subagent that are needed to check its parent session."""

    is_empty: bool = True
    ends_in_a_call: bool = False  # The last message is a tool call that has no result and was not interrupted.
    started: float = 0.0
    ended: float = 0.0  # The time of its latest entry.
    requests: int = 0
    tokens: int = 0  # The input and output of all its requests.

    @classmethod
    def of(cls, session: Session) -> "SubagentOutline":
        index = session.index
        tip = session.tree.tip
        tip_is_call = tip != NONE and bool(index.calls) and index.calls[-1].row == tip
        if not len(index):
            return cls()
        ends_in_a_call = tip_is_call and not any(flags & Flag.INTERRUPT for flags in index.flags[tip:])
        requests = index.requests
        times = session.time_near(0), session.time_near(len(index) - 1)
        return cls(False, ends_in_a_call, *times, len(requests), sum(requests.tokens) + sum(requests.output))


class Subagent:
    """Represents a subagent or a workflow agent, whose transcript is loaded on demand."""

    def __init__(self, path: Path, outline: SubagentOutline, read: Callable[[], Session]) -> None:
        self.path = path
        self.outline = outline
        self._read = read
        self._metadata = SubagentMetadata()

    @classmethod
    def of(cls, session: Session) -> "Subagent":
        return cls(session.path, SubagentOutline.of(session), lambda: session)

    @property
    def session(self) -> Session:
        """The subagent's transcript. Accessing it may read the file, so prefer `outline` where that is enough."""
        return self._read()

    @property
    def id(self) -> str:
        return self.path.stem.removeprefix("agent-")

    @property
    def metadata(self) -> SubagentMetadata:
        if not any(self._metadata):  # The metadata file may be written after the transcript.
            self._metadata = read_metadata(self.path)
        return self._metadata

    @property
    def task(self) -> str:
        kinds = self.session.index.kind
        if self.metadata.task or Kind.PROMPT not in kinds:
            return self.metadata.task
        return self.session.preview(kinds.index(Kind.PROMPT))

    @property
    def started(self) -> float:
        return self.session.time_near(0) if len(self.session.index) else 0.0


class SessionFamily:
    """Groups a session with its subagents."""

    def __init__(self, session: Session, subagents: Iterable[Subagent]) -> None:
        self.session = session
        self.subagents = [subagent for subagent in subagents if not subagent.outline.is_empty]

    def started_by(self, subagent: Subagent) -> int:
        """Return the row of the tool call that started a subagent, or NONE.

        This is the call named in the subagent's metadata. Failing that, it is the turn's last delegating call before
        the subagent began, or else the last row written by then.
        """
        if (named := self._delegations.get(key_of(subagent.metadata.call_id))) is not None:
            return named
        before = self.row_at_time(subagent.started + _TIMESTAMP_TOLERANCE_SECONDS)
        if before == NONE:
            return NONE
        rows = self._delegation_rows
        position = bisect_right(rows, before)
        in_the_same_turn = position and self.session.tree.opener[rows[position - 1]] == self.session.tree.opener[before]
        return rows[position - 1] if in_the_same_turn else before

    def by_row(self) -> list[tuple[int, Subagent]]:
        """Return each subagent's starting row together with the subagent, skipping those whose row is unknown."""
        return self.started_on(self._by_row)

    def started_on(self, rows: Iterable[int]) -> list[tuple[int, Subagent]]:
        return [(row, subagent) for row in rows for subagent in self._by_row.get(row, ())]

    @cached_property
    def _by_row(self) -> dict[int, list[Subagent]]:
        started: dict[int, list[Subagent]] = {}
        for subagent in self.subagents:
            if (row := self.started_by(subagent)) != NONE:
                started.setdefault(row, []).append(subagent)
        return started

    def row_at_time(self, when: float) -> int:
        """Return the last row of the conversation that had been written by a given time, or NONE."""
        index = self.session.index
        position = bisect_right(index.requests.row, when, key=index.time.__getitem__)
        first = index.requests.row[position - 1] if position else 0
        end = index.requests.row[position] if position < len(index.requests) else len(index)
        depth = self.session.tree.depth
        return next((row for row in reversed(range(first, end)) if depth[row] and index.time[row] <= when), NONE)

    @cached_property
    def _delegations(self) -> dict[int, int]:
        depth = self.session.tree.depth
        starters = (Effect.DELEGATE, Effect.MODE)  # A skill can run as a subagent.
        return {call.id: call.row for call in self.session.index.calls if call.effect in starters and depth[call.row]}

    @cached_property
    def _delegation_rows(self) -> list[int]:
        return sorted(self._delegations.values())
