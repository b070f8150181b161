"""Finds where one Claude Code process left a session and another took over, from the transcript and the journal."""

from bisect import bisect_right

from ..model.index import any_between
from ..model.session import Session
from ..store.journal import Ended, Prompted, Started
from ..transcript.entry import Flag
from .inputs import Inputs


class Restarts:
    def __init__(self, session: Session, inputs: Inputs) -> None:
        index = session.index
        self._rows_written = len(index)
        self._starts = [event for event in inputs.events if isinstance(event, Started)]
        self._start_rows = [index.row_after(start.offset) for start in self._starts]
        resumes = (row for row, start in zip(self._start_rows, self._starts, strict=True) if start.resumed)
        ends = (index.row_after(event.offset) for event in inputs.events if isinstance(event, Ended))
        min_snapshots = inputs.settings.thresholds.burst_snapshots
        self.rows = sorted({*session.restarts(), *resumes})
        self.bursts = [(first, last) for first, last in index.snapshot_runs if last - first + 1 >= min_snapshots]
        self._exits = sorted({*index.rows_flagged(Flag.EXITED), *ends})
        self._handovers = [event for event in inputs.events if isinstance(event, Started | Prompted)]
        self._handover_rows = [index.row_after(event.offset) for event in self._handovers]

    def changed_windows(self, before: int, after: int) -> bool:
        """Return whether the hooks saw two rows written by different processes, the second without a new start."""
        first, second = (bisect_right(self._handover_rows, row) - 1 for row in (before, after))
        if first < 0 or not isinstance(self._handovers[second], Prompted):
            return False
        pid = self._handovers[second].pid
        since = self._handovers[first + 1 : second]
        has_restarted = any(isinstance(event, Started) and event.pid == pid for event in since)
        return self._handovers[first].pid not in (pid, 0, None) and not has_restarted

    def between(self, after: int, upto: int) -> bool:
        return any_between(self.rows, after, upto)

    def exited_after(self, row: int) -> bool:
        return self.exited_between(row, self._rows_written)

    def exited_between(self, after: int, upto: int) -> bool:
        return any_between(self._exits, after, upto)

    def start_before(self, row: int) -> tuple[int, Started] | None:
        """Return the last process start that the hooks recorded before an index row was written, or None.

        The result pairs the first row written after that start with the journal event.
        """
        position = bisect_right(self._start_rows, row) - 1
        return (self._start_rows[position], self._starts[position]) if position >= 0 else None
