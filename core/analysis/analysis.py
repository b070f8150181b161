"""Everything that findings are a function of, with the readings that several rules share."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter

from ..model.cache import Miss, find_misses
from ..model.session import Session
from ..model.setup import SetupChange, setup_changes
from ..model.window import Window, infer_window
from ..resume.clients import client_for
from ..resume.predict import Prediction, predict
from ..settings import Settings
from ..store import journal
from ..transcript.entry import Call, Request
from .moves import Move, read_moves

_LONGEST_DELAY = 200  # rows; parents have been seen to come about ten lines after their children


class Analysis:
    def __init__(
        self,
        session: Session,
        settings: Settings,
        *,
        now: float,
        modified: float = 0.0,
        settled: bool = True,
        processes: int = 0,
        events: Sequence[journal.JournalEvent] = (),
    ) -> None:
        self.session, self.index, self.tree = session, session.index, session.tree
        self.settings, self.limits = settings, settings.thresholds
        self.now, self.modified, self.settled = now, modified, settled
        self.processes = processes  # how many have the session open
        self.events = events
        self.rows = len(self.index)  # the index grows on, and then this case is out of date

    def may_be_explained(self, row: int) -> bool:
        """Whether lines that have not arrived yet could supply this row's parent."""
        return not self.settled and len(self.index) - row <= _LONGEST_DELAY

    def at_stake(self, row: int) -> bool:
        """Whether the next resume has to pass this row: it is on the way to the tip, and not behind a summary."""
        return self.tree.leads_to(row, self.tree.tip) and row > self._last_summary

    @cached_property
    def _last_summary(self) -> int:
        compaction = self.session.compaction_over(self.tree.tip)
        return min([compaction, *self.session.kept_by(compaction)])

    @cached_property
    def requests(self) -> list[Request]:
        return self.session.requests()

    @cached_property
    def irregular(self) -> list[int]:
        return self.session.irregular(self.requests)

    @cached_property
    def window(self) -> Window:
        if self.settings.window:
            return Window(self.settings.window, "set")
        reported = [event.tokens for event in self.events if isinstance(event, journal.ReportedWindow)]
        fits = reported and reported[-1] >= max(1, self.tokens)
        return Window(reported[-1], "reported") if fits else infer_window(self.requests)

    @cached_property
    def tokens(self) -> int:
        """The context now. After a compaction, and until the next reply, the compaction's own figure."""
        request = self.session.request_at(self.tree.tip)
        last = next(reversed(self.index.compactions), None)
        if last is not None and request and request.row < last and self.tree.depth[last]:
            return self.index.compactions[last].after
        return request.tokens if request else 0

    def request_after(self, row: int) -> Request | None:
        """The first request at or after a row, once it is answered."""
        at = bisect_left(self.requests, row, key=attrgetter("row"))
        return self.requests[at] if at < len(self.requests) else None

    @cached_property
    def restarts(self) -> list[int]:
        """Rows at which another process took over, by the transcript or by the hooks' record."""
        logged = (self.first_row_after(event.offset) for event in self.starts if event.resumed)
        return sorted({*self.session.restarts(), *logged})

    @cached_property
    def starts(self) -> list[journal.Started]:
        return [event for event in self.events if isinstance(event, journal.Started)]

    def first_row_after(self, offset: int) -> int:
        return bisect_left(self.index.offset, offset)

    @cached_property
    def compactions(self) -> list[int]:
        return [row for row in self.index.compactions if self.tree.depth[row]]

    @cached_property
    def bursts(self) -> list[tuple[int, int]]:
        return [
            (first, last) for first, last in self.index.snapshot_runs if last - first + 1 >= self.limits.burst_snapshots
        ]

    @cached_property
    def misses(self) -> list[Miss]:
        return find_misses(self.session, self.requests, self.irregular)

    @cached_property
    def changes(self) -> list[SetupChange]:
        return setup_changes(self.session, self.requests, self.irregular)

    @cached_property
    def calls(self) -> dict[int, list[Call]]:
        """By effect."""
        found = defaultdict(list)
        for call in self.index.calls:
            found[call.effect].append(call)
        return found

    @cached_property
    def moves(self) -> list[Move]:
        return read_moves(self)

    @cached_property
    def prediction(self) -> Prediction:
        """For the client that wrote the file."""
        return predict(self.session, client_for(self.index.version))
