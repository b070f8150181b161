"""What fills the context at one request: its first request's share, and then each step of growth since."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from ..model.in_context import InContext
from ..model.index import any_between
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Flag, Request
from ..transcript.pieces import Part
from .attribution import ContextItem, growth_between, request_before, scale_to
from .first_request import first_request_items, setup_from_context_command
from .size import context_size, items_after_compaction

_WORTH_A_MENTION = 200  # tokens
_RESULTS: tuple[Part, ...] = ("files read", "commands", "other results", "images")
_NEARLY_ALL = 0.9
_MOST_REQUESTS = 2000  # that are itemised. A window is full long before that
_ROUND_NUMBER = 500


class ItemGroup(NamedTuple):
    """Items that have something in common, the largest first."""

    items: list[ContextItem]
    tokens: int
    measured: int  # of those tokens

    @property
    def first(self) -> ContextItem:
        return self.items[0]

    @property
    def is_measured(self) -> bool:
        return self.measured >= self.tokens * _NEARLY_ALL


class Breakdown(NamedTuple):
    tokens: int = 0
    items: tuple[ContextItem, ...] = ()

    @property
    def parts(self) -> list[ItemGroup]:
        return _grouped(self.items, lambda item: item.part)

    @property
    def by_tool(self) -> list[ItemGroup]:
        return _grouped((item for item in self.items if item.tool), lambda item: item.tool)

    @property
    def by_target(self) -> list[ItemGroup]:
        return _grouped((item for item in self.items if item.tool and item.name), lambda item: item.title)

    @property
    def largest(self) -> list[ContextItem]:
        """Of the conversation. The setup has parts of its own."""
        return sorted((item for item in self.items if item.row != NONE), key=lambda item: -item.tokens)

    @property
    def repeated(self) -> list[ItemGroup]:
        """What is there twice or more, word for word."""
        sizeable = (item for item in self.items if item.digest and item.tokens >= _WORTH_A_MENTION)
        return [group for group in _grouped(sizeable, lambda item: item.digest) if len(group.items) > 1]

    @property
    def measured_share(self) -> float:
        return sum(item.tokens for item in self.items if item.is_measured) / self.tokens if self.tokens else 0.0


def _grouped(items: Iterable[ContextItem], key: Callable[[ContextItem], Hashable]) -> list[ItemGroup]:
    found = defaultdict(list)
    for item in sorted(items, key=lambda item: -item.tokens):
        found[key(item)].append(item)
    groups = (
        ItemGroup(each, round(sum(i.tokens for i in each)), round(sum(i.tokens for i in each if i.is_measured)))
        for each in found.values()
    )
    return sorted((group for group in groups if group.tokens), key=lambda group: -group.tokens)


def breakdown_at(session: Session, row: int) -> Breakdown:
    """As of the last request on the way to `row`."""
    last = session.request_at(row)
    if last is None:
        return Breakdown()
    if estimated := items_after_compaction(session, row, last):
        return Breakdown(context_size(session, row), tuple(estimated))
    compaction = InContext(session, row).compaction
    requests, is_whole = _requests_up_to(session, last, compaction)
    first = requests[0]
    reported = setup_from_context_command(session)

    def begin() -> _Progress:
        items = (
            first_request_items(session, first, reported)
            if is_whole
            else [ContextItem(NONE, "earlier turns", first.tokens)]
        )
        return _Progress(items, 0, first, items)

    progress = session.remember(("breakdown", first.row, *reported.values()), begin)
    with session.kept_open():
        items = progress.advance(session, requests)
    return Breakdown(last.tokens, tuple(item for item in items if item.tokens > 0))


def _requests_up_to(session: Session, last: Request, compaction: int) -> tuple[list[Request], bool]:
    """Those since the compaction, and whether they are all. If not, they begin at a round number, which holds still."""
    requests = [last]
    while (before := request_before(session, requests[-1])) and before.row > compaction:
        if len(requests) > _MOST_REQUESTS and session.index.request[before.row] % _ROUND_NUMBER == 0:
            return requests[::-1], False
        requests.append(before)
    return requests[::-1], True


@dataclass
class _Progress:
    """How far a context was followed the last time, so that an append costs only its own steps."""

    at_first: list[ContextItem]
    position: int
    request: Request
    items: list[ContextItem]

    def advance(self, session: Session, requests: list[Request]) -> list[ContextItem]:
        goes_on = requests[self.position : self.position + 1] == [self.request]
        items = list(self.items if goes_on else self.at_first)
        for before, request in pairwise(requests[self.position if goes_on else 0 :]):
            step = growth_between(session, before, request)
            items += step.items
            if step.removed:
                was_cleared = any_between(session.index.rows_flagged(Flag.TRIMMED), before.row, request.row)
                items = _shrunk(items, step.removed, results_first=was_cleared)
        self.position, self.request, self.items = len(requests) - 1, requests[-1], items
        return items


def _shrunk(items: list[ContextItem], removed: float, *, results_first: bool) -> list[ContextItem]:
    """The transcript does not say what left. Thinking is dropped first as a rule, and then old results."""
    order = (_RESULTS, ("thinking",)) if results_first else (("thinking",), _RESULTS)
    for parts in order:
        for position, item in enumerate(items):
            if removed > 0 and item.part in parts and item.tokens:
                taken = min(item.tokens, removed)
                items[position] = item._replace(tokens=item.tokens - taken, is_measured=False, digest=0)
                removed -= taken
    if removed > 0:
        left = sum(item.tokens for item in items) - removed
        return scale_to([item for item in items if item.tokens >= 1] or items, left)
    return [item for item in items if item.tokens]
