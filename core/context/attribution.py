"""What made the context grow from one request to the next.

The growth of usage is the true size of what came between. The length of text only divides it.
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

_CHARACTERS_A_TOKEN = 3.0  # where nothing measures it
_MOST_CHARACTERS_A_TOKEN = 8  # growth below this means that something else left the context
_FRAMING = 40  # characters' worth of tokens around each piece
_UNRECORDED_FROM = 500  # tokens beyond one for each character, which no text costs
_LEAST_REMOVED = 100  # tokens; a smaller shortfall is put down to the estimate
_NEARLY_ALL = 0.9
_SENT = (*range(Kind.ERROR), Kind.ATTACHMENT)
_RESULTS: dict[int, Part] = {Effect.READ: "files read", Effect.SHELL: "commands"}


class ContextItem(NamedTuple):
    row: int
    part: Part
    tokens: float
    name: str = ""  # for a result, its file or command
    tool: str = ""
    digest: int = 0
    is_measured: bool = False  # its part made up nearly all of a measured step
    is_alone: bool = False  # so did the item itself
    length: int = 0
    is_hidden: bool = False

    @property
    def title(self) -> str:
        return f"{self.tool} {self.name}".strip() or self.part


class GrowthStep(NamedTuple):
    items: tuple[ContextItem, ...]
    removed: float = 0.0  # tokens that left the context meanwhile


def request_before(session: Session, request: Request) -> Request | None:
    """Always an earlier one, though ids may repeat and parents may come late."""
    before = session.request_at(session.tree.up[request.row])
    return before if before and before.row < request.row else None


def growth_between(session: Session, before: Request, request: Request) -> GrowthStep:
    return session.remember(("step", before.row, request.row), lambda: _measure(session, before, request))


def tokens_by_row(session: Session, rows: list[int]) -> dict[int, float]:
    """Return the tokens that each row of a branch adds: measured where a later request shows it, else estimated.

    Growth that the transcript's text does not explain is shared among the rows that came with it.
    """
    requests = {request.row: request for row in rows if (request := session.request_at(row))}
    pairs = ((request_before(session, request), request) for request in requests.values())
    sizes: dict[int, float] = defaultdict(float)
    for before, request in pairs:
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
    if growth * _MOST_CHARACTERS_A_TOKEN < sum(item.length for item in items if not item.is_hidden) or growth < 0:
        estimate = sum(item.tokens for item in items)
        if growth >= 0 and estimate - growth < _LEAST_REMOVED:
            return GrowthStep(tuple(item._replace(tokens=item.tokens * growth / estimate) for item in items))
        return GrowthStep(tuple(items), estimate - growth)
    reply = [item for item in items if session.index.same_reply(item.row, before.row)]
    rest = [item for item in items if not session.index.same_reply(item.row, before.row)]
    # Older clients record a placeholder as the output, and older models drop their thinking at a new turn.
    is_whole = before.output * _MOST_CHARACTERS_A_TOKEN >= sum(item.length for item in reply)
    if reply and rest and is_whole and before.output < growth:
        return GrowthStep((*_divide(before.output, reply), *_divide(growth - before.output, rest)))
    return GrowthStep(tuple(_divide(growth, items)))


def _divide(tokens: int, items: list[ContextItem]) -> Iterator[ContextItem]:
    length = sum(item.length for item in items)
    if not items or (tokens > length + _UNRECORDED_FROM and not any(item.is_hidden for item in items)):
        yield from items
        yield ContextItem(NONE, "not recorded", tokens - sum(item.tokens for item in items))
        return
    for item in items:
        own_part = sum(other.length for other in items if other.part == item.part)
        yield item._replace(
            tokens=tokens * item.length / length,
            is_measured=own_part >= length * _NEARLY_ALL,
            is_alone=item.length >= length * _NEARLY_ALL,
        )


def items_on(session: Session, path: Iterable[int], end: int) -> list[ContextItem]:
    """With sizes estimated from their text. Parallel calls and results before `end` count, though beside the path."""
    index = session.index
    rows = {row for row in path if index.kind[row] in _SENT}
    replies = {index.request[row] for row in rows} - {NONE}
    near = between(index.calls, min(rows, default=end), end)
    calls = {call.id: call for call in near if index.request[call.row] in replies}
    rows.update(row for call in calls.values() for row in (call.row, call.result) if NONE < row < end)
    return [_item(session, row, piece, calls) for row in sorted(rows) for piece in pieces_of(session.content(row))]


def _item(session: Session, row: int, piece: ContentPiece, calls: dict[int, Call]) -> ContextItem:
    length = piece.length + _FRAMING
    part = "reminders" if piece.part == "prompts" and session.index.kind[row] == Kind.ASIDE else piece.part
    tokens = length / _CHARACTERS_A_TOKEN
    item = ContextItem(row, part, tokens, piece.name, digest=piece.digest, length=length, is_hidden=piece.is_hidden)
    if (call := calls.get(piece.call)) is None:
        return item
    use = session.tool_use(call)
    if part != "images":
        part = _RESULTS.get(call.effect, part)
    return item._replace(part=part, tool=use.label, name=use.summary.removeprefix(use.label).strip()[:300])


def scale_to(items: list[ContextItem], tokens: float) -> list[ContextItem]:
    total = sum(item.tokens for item in items)
    return [item._replace(tokens=item.tokens * tokens / total, is_measured=False) for item in items]
