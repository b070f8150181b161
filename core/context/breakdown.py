"""Breaks down what fills the context at a request: the contents of its first request, plus all growth since."""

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
from ..transcript.pieces import SETUP, Part
from .attribution import ContextItem, growth_between, request_before, scale_to
from .first_request import first_request_items, setup_from_context_command
from .size import context_size, estimated_items

_MIN_REPEATED_TOKENS = 200
_RESULT_PARTS: tuple[Part, ...] = ("files read", "commands", "other results", "images")
_MIN_MEASURED_SHARE = 0.9
_MAX_REQUESTS = 2000  # The limit on itemised requests. A context window fills long before this.
_START_ALIGNMENT = 500


class ItemGroup(NamedTuple):
    """Groups the context items that share a key, such as a tool name, largest first."""

    items: list[ContextItem]
    tokens: int
    measured: int  # How many of the tokens were measured rather than estimated.

    @property
    def first(self) -> ContextItem:
        return self.items[0]

    @property
    def is_measured(self) -> bool:
        return self.measured >= self.tokens * _MIN_MEASURED_SHARE


class Breakdown(NamedTuple):
    tokens: int = 0
    items: tuple[ContextItem, ...] = ()

    @property
    def parts(self) -> list[ItemGroup]:
        return _grouped(self.items, lambda item: item.part)

    @property
    def setup(self) -> list[ItemGroup]:
        """The MCP servers, memory files and listings that every request carries."""
        return _grouped((item for item in self.items if item.part in SETUP and item.name), lambda item: item.name)

    @property
    def by_tool(self) -> list[ItemGroup]:
        return _grouped((item for item in self.items if item.tool), lambda item: item.tool)

    @property
    def by_target(self) -> list[ItemGroup]:
        return _grouped((item for item in self.items if item.tool and item.name), lambda item: item.title)

    @property
    def largest(self) -> list[ContextItem]:
        """The conversation's items, largest first. The system prompt and other setup are reported as separate parts."""
        return sorted((item for item in self.items if item.row != NONE), key=lambda item: -item.tokens)

    @property
    def repeated(self) -> list[ItemGroup]:
        """The groups of identical items that appear in the context more than once."""
        sizeable = (item for item in self.items if item.digest and item.tokens >= _MIN_REPEATED_TOKENS)
        return [group for group in _grouped(sizeable, lambda item: item.digest) if len(group.items) > 1]

    @property
    def measured_share(self) -> float:
        return sum(item.tokens for item in self.items if item.is_measured) / self.tokens if self.tokens else 0.0


def _grouped(items: Iterable[ContextItem], key: Callable[[ContextItem], Hashable]) -> list[ItemGroup]:
    by_key = defaultdict(list)
    for item in sorted(items, key=lambda item: -item.tokens):
        by_key[key(item)].append(item)
    groups = []
    for members in by_key.values():
        tokens = round(sum(item.tokens for item in members))
        measured = round(sum(item.tokens for item in members if item.is_measured))
        if tokens:
            groups.append(ItemGroup(members, tokens, measured))
    return sorted(groups, key=lambda group: -group.tokens)


def breakdown_at(session: Session, row: int) -> Breakdown:
    """Return the breakdown of the context as of the last request on the path to `row`."""
    last = session.request_at(row)
    if last is None:
        return Breakdown()
    if estimated := estimated_items(session, row, last):
        return Breakdown(context_size(session, row), tuple(estimated))
    compaction = InContext(session, row).compaction
    requests, is_complete = _requests_up_to(session, last, compaction)
    first = requests[0]
    reported = setup_from_context_command(session)

    def begin() -> _Progress:
        if is_complete:
            items = first_request_items(session, first, reported)
        else:
            items = [ContextItem(NONE, "earlier turns", first.tokens)]
        return _Progress(items, 0, first, items)

    progress = session.cached(("breakdown", first.row, *reported.values()), begin)
    with session.kept_open():
        items = progress.advance(session, requests)
    return Breakdown(last.tokens, tuple(item for item in items if item.tokens > 0))


def _requests_up_to(session: Session, last: Request, compaction: int) -> tuple[list[Request], bool]:
    """Return the requests from the compaction to `last`, and whether that list is complete.

    A truncated list starts at a round-numbered request, so that its start stays stable as the session grows.
    """
    requests = [last]
    while (before := request_before(session, requests[-1])) and before.row > compaction:
        if len(requests) > _MAX_REQUESTS and session.index.request[before.row] % _START_ALIGNMENT == 0:
            return requests[::-1], False
        requests.append(before)
    return requests[::-1], True


@dataclass
class _Progress:
    """Stores how far a breakdown has been computed, so that only new requests are processed after an append."""

    initial_items: list[ContextItem]
    position: int
    request: Request
    items: list[ContextItem]

    def advance(self, session: Session, requests: list[Request]) -> list[ContextItem]:
        is_continuation = requests[self.position : self.position + 1] == [self.request]
        if is_continuation:
            start = self.position
            items = list(self.items)
        else:
            start = 0
            items = list(self.initial_items)
        for before, request in pairwise(requests[start:]):
            step = growth_between(session, before, request)
            items += step.items
            if step.removed:
                was_cleared = any_between(session.index.rows_flagged(Flag.TRIMMED), before.row, request.row)
                items = _remove_tokens(items, step.removed, results_first=was_cleared)
        self.position = len(requests) - 1
        self.request = requests[-1]
        self.items = items
        return items


def _remove_tokens(items: list[ContextItem], removed: float, *, results_first: bool) -> list[ContextItem]:
    """Return the context items with `removed` tokens taken out.

    The transcript does not record what was removed. Usually unrecorded content goes first, as it comes and goes with
    the request. Then thinking is dropped, and then old tool results.
    """
    order = (_RESULT_PARTS, ("thinking",)) if results_first else (("not recorded",), ("thinking",), _RESULT_PARTS)
    for parts in order:
        for position, item in enumerate(items):
            if removed > 0 and item.part in parts and item.tokens:
                taken = min(item.tokens, removed)
                items[position] = item._replace(tokens=item.tokens - taken, is_measured=False, digest=0)
                removed -= taken
    if removed > 0:
        remaining = sum(item.tokens for item in items) - removed
        return scale_to([item for item in items if item.tokens >= 1] or items, remaining)
    return [item for item in items if item.tokens]
