"""Attributes the growth of the context between two requests to the entries that caused it.

The difference in token usage gives the true total. Text lengths are used only to divide that total among the entries.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from ..model.index import between
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Call, Kind, Request
from ..transcript.pieces import ContentPiece, Part, pieces_of

_CHARS_PER_TOKEN = 3.0  # The estimate used when no measurement is available.
_MAX_CHARS_PER_TOKEN = 8  # Less growth than this ratio implies means that something was removed from the context.
_FRAMING_CHARS = 40  # The token overhead around each piece of content, expressed in characters.
# No text costs over one token per character, so an excess this large is unrecorded content.
_MIN_UNRECORDED_TOKENS = 500
_MIN_REMOVED_TOKENS = 100  # A smaller shortfall is treated as estimation error.
_DOMINANT_SHARE = 0.9
_SENT_KINDS = (*range(Kind.ERROR), Kind.ATTACHMENT)
_RESULT_PARTS: dict[int, Part] = {Effect.READ: "files read", Effect.SHELL: "commands"}


class ContextItem(NamedTuple):
    row: int
    part: Part
    tokens: float
    name: str = ""  # For a tool result, its file or command.
    tool: str = ""
    digest: int = 0
    is_measured: bool = False  # Its part accounts for nearly all of the measured growth between two requests.
    is_alone: bool = False  # The item alone accounts for nearly all of that growth.
    length: int = 0
    is_hidden: bool = False

    @property
    def title(self) -> str:
        return f"{self.tool} {self.name}".strip() or self.part


class GrowthStep(NamedTuple):
    items: tuple[ContextItem, ...]
    removed: float = 0.0  # Tokens removed from the context between the two requests.


def request_before(session: Session, request: Request) -> Request | None:
    """Return the previous request on the same branch, or None.

    The result is always earlier in the file, even if ids repeat or a parent is written after its child.
    """
    before = session.request_at(session.tree.up[request.row])
    return before if before and before.row < request.row else None


def growth_between(session: Session, before: Request, request: Request) -> GrowthStep:
    return session.cached(("step", before.row, request.row), lambda: _measure(session, before, request))


def tokens_by_row(session: Session, rows: list[int]) -> dict[int, float]:
    """Return the tokens that each row of a branch adds: measured where a later request shows it, else estimated.

    Growth that the transcript's text does not explain is shared among the rows that came with it.
    """
    requests = {request.row: request for row in rows if (request := session.request_at(row))}
    sizes: dict[int, float] = defaultdict(float)
    for request in requests.values():
        before = request_before(session, request)
        items = growth_between(session, before, request).items if before else ()
        recorded = [item for item in items if item.row != NONE and item.tokens > 0]
        for item in scale_to(recorded, sum(item.tokens for item in items)):
            sizes[item.row] += item.tokens
    measured = set(sizes)
    for item in items_on(session, (row for row in rows if row not in measured), max(rows, default=0) + 1):
        if item.row not in measured:
            sizes[item.row] += item.tokens
    return {row: sizes[row] for row in rows}


def _measure(session: Session, before: Request, request: Request) -> GrowthStep:
    path = session.tree.path(session.tree.up[request.row])
    rows = takewhile(lambda row: row >= before.row, path)
    items = items_on(session, [before.row, *rows], request.row)
    growth = request.tokens - before.tokens
    if growth * _MAX_CHARS_PER_TOKEN < sum(item.length for item in items if not item.is_hidden) or growth < 0:
        estimate = sum(item.tokens for item in items)
        if growth >= 0 and estimate - growth < _MIN_REMOVED_TOKENS:
            return GrowthStep(tuple(item._replace(tokens=item.tokens * growth / estimate) for item in items))
        return GrowthStep(tuple(items), estimate - growth)
    reply = [item for item in items if session.index.same_reply(item.row, before.row)]
    rest = [item for item in items if not session.index.same_reply(item.row, before.row)]
    # Older clients record a placeholder output count, and older models drop their thinking at a new turn.
    is_output_plausible = before.output * _MAX_CHARS_PER_TOKEN >= sum(item.length for item in reply)
    if reply and rest and is_output_plausible and before.output < growth:
        return GrowthStep((*_divide(before.output, reply), *_divide(growth - before.output, rest)))
    return GrowthStep(tuple(_divide(growth, items)))


def _divide(tokens: int, items: list[ContextItem]) -> Iterator[ContextItem]:
    length = sum(item.length for item in items)
    if not items or (tokens > length + _MIN_UNRECORDED_TOKENS and not any(item.is_hidden for item in items)):
        yield from items
        yield ContextItem(NONE, "not recorded", tokens - sum(item.tokens for item in items))
        return
    for item in items:
        part_length = sum(other.length for other in items if other.part == item.part)
        yield item._replace(
            tokens=tokens * item.length / length,
            is_measured=part_length >= length * _DOMINANT_SHARE,
            is_alone=item.length >= length * _DOMINANT_SHARE,
        )


def items_on(session: Session, path: Iterable[int], end: int) -> list[ContextItem]:
    """Return the context items on the given rows, with sizes estimated from their text.

    Parallel tool calls and results before row `end` are included, although they branch off the path.
    """
    index = session.index
    rows = {row for row in path if index.kind[row] in _SENT_KINDS}
    replies = {index.request[row] for row in rows} - {NONE}
    nearby_calls = between(index.calls, min(rows, default=end), end)
    calls = {call.id: call for call in nearby_calls if index.request[call.row] in replies}
    rows.update(row for call in calls.values() for row in (call.row, call.result) if NONE < row < end)
    return [item for row in sorted(rows) for item in _items_of(session, row, calls)]


def _items_of(session: Session, row: int, calls: dict[int, Call]) -> list[ContextItem]:
    def read() -> list[ContextItem]:
        return [_item(session, row, piece, calls) for piece in pieces_of(session.content(row))]

    # Where usage is a placeholder, every append sums the whole context again.
    return session.cached(("items", row), read) if session.index.requests.is_constant else read()


def _item(session: Session, row: int, piece: ContentPiece, calls: dict[int, Call]) -> ContextItem:
    length = piece.length + _FRAMING_CHARS
    part = "reminders" if piece.part == "prompts" and session.index.kind[row] == Kind.USER_META else piece.part
    tokens = length / _CHARS_PER_TOKEN
    item = ContextItem(row, part, tokens, piece.name, digest=piece.digest, length=length, is_hidden=piece.is_hidden)
    if (call := calls.get(piece.call)) is None:
        return item
    use = session.tool_use(call)
    if part != "images":
        part = _RESULT_PARTS.get(call.effect, part)
    return item._replace(part=part, tool=use.label, name=use.summary.removeprefix(use.label).strip()[:300])


def scale_to(items: list[ContextItem], tokens: float) -> list[ContextItem]:
    total = sum(item.tokens for item in items)
    return [item._replace(tokens=item.tokens * tokens / total, is_measured=False) for item in items]
