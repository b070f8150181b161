"""The analysis of one session at one moment. Results that several rules and views share are computed on demand."""

from collections.abc import Iterable
from functools import cached_property

from ..client.settings import ClientSettings
from ..context.compaction_audit import CompactionAudit, audit_of
from ..context.size import context_size
from ..context.window import Window, infer_window
from ..model.in_context import InContext
from ..model.prompt_cache import CacheMiss, expiry_after, find_misses
from ..model.requests import Requests
from ..model.session import Session
from ..model.setup import SetupChange, setup_changes
from ..model.subagent import SessionFamily, Subagent
from ..reader.columns import NONE
from ..resume.clients import client_for
from ..settings import parse_tokens
from ..store.journal import Repaired, ReportedCache, ReportedVariables, ReportedWindow
from ..transcript.entry import Call, Request
from .acknowledgements import Acknowledgements
from .continuation import Superseded, find_superseded
from .headroom import Headroom, compute_headroom
from .inputs import Inputs
from .moves import Move, MoveKind, read_moves
from .next_resume import NextResume
from .repair_plan import RepairPlan
from .restarts import Restarts


class Analysis:
    def __init__(self, session: Session, inputs: Inputs, subagents: Iterable[Subagent] = ()) -> None:
        self.session = session
        self.family = SessionFamily(session, subagents)
        self.index = session.index
        self.tree = session.tree
        self.inputs = inputs
        self.settings = inputs.settings
        self.limits = inputs.settings.thresholds
        self._rows = len(self.index)
        self._plans: dict[int, RepairPlan] = {}

    @property
    def is_current(self) -> bool:
        """Return whether the session's index has gained no rows since this analysis was created."""
        return self._rows == len(self.index)

    def awaits_parent(self, row: int) -> bool:
        return self.inputs.awaits_parent(row, len(self.index))

    def is_acknowledged(self, rule: str, row: int, episode: str = "") -> bool:
        return self.acknowledgements.cover(rule, self.index.uuid(row), episode)

    @cached_property
    def acknowledgements(self) -> Acknowledgements:
        return Acknowledgements(self.inputs.events)

    @cached_property
    def restarts(self) -> Restarts:
        return Restarts(self.session, self.inputs)

    @cached_property
    def moves(self) -> list[Move]:
        return read_moves(self.session, self.inputs, self.restarts)

    @cached_property
    def in_context(self) -> InContext:
        return InContext(self.session, self.tree.tip)

    @cached_property
    def next_resume(self) -> NextResume:
        return NextResume(self.session, self.inputs, self.restarts, self.moves)

    def repair_plan(self, tip: int) -> RepairPlan:
        if tip not in self._plans:
            self._plans[tip] = RepairPlan(self.session, self.moves, tip)
        return self._plans[tip]

    @cached_property
    def open_jumps(self) -> list[Move]:
        """Return the jumps whose alarm is active: the lost branch was not regained, and nobody acknowledged it."""
        jumps = (move for move in self.moves if move.kind is MoveKind.JUMP and not move.undone)
        return [jump for jump in jumps if not self.is_acknowledged("tip-jump", jump.step.shown)]

    @cached_property
    def work_tip(self) -> int:
        """Return the tip of the longest branch that the user has not deliberately left, preferring the current one."""
        switches = (move for move in self.moves if move.kind is MoveKind.SECOND_WRITER)
        left = (move.step.previous for move in (*self.open_jumps, *switches) if not move.is_replay)
        return max((self.tree.tip, *left), key=self.tree.turns.__getitem__)

    @cached_property
    def superseded(self) -> Superseded | None:
        return find_superseded(self.session, self.inputs.lineage)

    @property
    def continued_in(self) -> str:
        """Return the id of the session in which the conversation continues, unless this one has new messages too."""
        superseded = self.superseded
        return superseded.current.session_id if superseded and superseded.resumed_at == NONE else ""

    @property
    def has_diverged(self) -> bool:
        """Return whether this transcript was resumed without the turns of the one that superseded it."""
        superseded = self.superseded
        if superseded is None or superseded.resumed_at == NONE:
            return False
        return superseded.has_later_turns and superseded.resumed_at not in self.index.notes

    @property
    def repaired(self) -> Repaired | None:
        """Return the latest repaired copy, provided that it still exists and the original has no newer message."""
        return self.superseded.link.repair if self.superseded and self.continued_in else None

    def repair_restores(self, row: int) -> bool:
        """Return whether a repaired copy of the current branch would contain an entry that the next resume omits."""
        if self.tree.tip == NONE or self.session.is_subagent or self.next_resume.loads(row):
            return False
        return self.repair_plan(self.tree.tip).contains(row)

    @cached_property
    def requests(self) -> Requests:
        return self.session.requests()

    @cached_property
    def discontinuities(self) -> list[int]:
        """Return the positions of the requests at which the cache missed, the context shrank or the setup changed.

        The result is cached. Only new requests are scanned, unless one was inserted among those already scanned.
        """
        rows = self.requests.row
        seen, found = self.session.cached("irregular", lambda: (rows[:0], list[int]()))
        if rows[: len(seen)] != seen:
            del seen[:], found[:]
        found += self.requests.discontinuities(after=max(len(seen) - 1, 0))
        seen[:] = rows
        return list(found)

    def request_after(self, row: int) -> Request | None:
        """Return the first answered API request at or after an index row, or None if there is none yet."""
        position = self.requests.first_from(row)
        return self.requests[position] if position < len(self.requests) else None

    @cached_property
    def window(self) -> Window:
        if self.settings.window:
            return Window(self.settings.window, "set")
        reported = [event.tokens for event in self.inputs.events if isinstance(event, ReportedWindow)]
        if reported and reported[-1] >= max(1, self.tokens):
            return Window(reported[-1], "reported")
        is_usually_long = client_for(self.index.version).opus_is_long
        return infer_window(
            self.session, self.requests, self.client_settings, self.inputs.usual_windows, is_usually_long
        )

    @cached_property
    def client_settings(self) -> ClientSettings:
        """Return Claude Code's settings, with the variables and the option that the hooks saw it running with."""
        settings = self.inputs.client_settings
        seen = next((event for event in reversed(self.inputs.events) if isinstance(event, ReportedVariables)), None)
        if seen is None:
            return settings
        settings = settings._replace(compaction_window=parse_tokens(seen.autocompact) or settings.compaction_window)
        return settings.with_variables(seen.variables)

    @cached_property
    def tokens(self) -> int:
        """Return the size of the context at the tip, in tokens."""
        return context_size(self.session, self.tree.tip)

    @cached_property
    def headroom(self) -> Headroom:
        return self.headroom_at(self.tree.tip)

    def headroom_at(self, row: int) -> Headroom:
        return compute_headroom(self.session, self.inputs.events, self.client_settings, self.requests, self.window, row)

    @cached_property
    def cache_expiry(self) -> float:
        """Return the time at which the prompt cache expires, or 0 if the session shows no cache use."""
        for event in reversed(self.inputs.events):
            if isinstance(event, ReportedCache) and event.tokens == self.tokens:
                return event.expires_at
        return expiry_after(self.session, self.requests)

    def audit(self, compaction: int) -> CompactionAudit:
        first = self.request_after(compaction)
        follows = first is not None and InContext(self.session, first.row).compaction == compaction
        return audit_of(self.family, compaction, first.tokens if first and follows else 0)

    def audits_on(self, row: int, last: int = 0) -> list[CompactionAudit]:
        """Return an audit of each compaction on the branch that leads to an index row, or only of the last few."""
        on_branch = [each for each in self.compactions if self.tree.leads_to(each, row)]
        return [self.audit(each) for each in on_branch[-last:]]

    @cached_property
    def compactions(self) -> list[int]:
        return [row for row in self.index.compactions if self.tree.depth[row]]

    @cached_property
    def misses(self) -> list[CacheMiss]:
        return find_misses(self.session, self.requests, self.discontinuities)

    @cached_property
    def changes(self) -> list[SetupChange]:
        return setup_changes(self.session, self.requests, self.discontinuities)

    def calls_with(self, effect: int) -> list[Call]:
        return [call for call in self.index.calls if call.effect == effect]
