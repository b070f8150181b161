"""Computes the size of the context at any row, in tokens. All code that shows or uses a size gets it from here."""

from bisect import bisect_right

from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Request
from ..transcript.pieces import SETUP
from .attribution import ContextItem, items_on
from .first_request import first_request_items, setup_from_context_command

_MIN_PLAUSIBLE_TOKENS = 1000  # Claude Code's own system prompt is larger than this.
_IMPLAUSIBLE_RATIO = 5
_TYPICAL_SETUP_TOKENS = 18_000


def context_size(session: Session, row: int) -> int:
    """Return the size of the context on the branch that ends at `row`, or 0 if no usage is recorded there.

    It is the input of the last request. It is an estimate between a compaction and the next request, and where a
    gateway reports a placeholder.
    """
    request = session.request_at(row)
    if request is None:
        return 0
    if items := estimated_items(session, row, request):
        return round(sum(item.tokens for item in items))
    return request.tokens


def has_placeholder_usage(session: Session, row: int) -> bool:
    request = session.request_at(row)
    return request is not None and bool(_items_despite_placeholder(session, row, request))


def estimated_items(session: Session, row: int, last_request: Request) -> list[ContextItem]:
    """Estimate the context's contents if its last request does not give its size. Otherwise return nothing."""
    return _items_despite_placeholder(session, row, last_request) or _items_after_compaction(session, row, last_request)


def _items_despite_placeholder(session: Session, row: int, last_request: Request) -> list[ContextItem]:
    """Estimate the context's contents from its text, if the recorded usage is constant or far too small for it."""
    is_constant = session.index.requests.is_constant
    if not is_constant and last_request.tokens >= _MIN_PLAUSIBLE_TOKENS:
        return []
    with session.kept_open():
        items = items_on(session, InContext(session, row).chain(), row + 1)
    if not is_constant and sum(item.tokens for item in items) < _MIN_PLAUSIBLE_TOKENS * _IMPLAUSIBLE_RATIO:
        return []
    return [ContextItem(NONE, "system prompt and tools", _TYPICAL_SETUP_TOKENS), *items]


def _items_after_compaction(session: Session, row: int, last_request: Request) -> list[ContextItem]:
    """Estimate the context's contents if it has been compacted since its last request. Otherwise return nothing.

    Claude Code's own figure for the compacted size leaves out the system prompt and the tools, so those are carried
    over from before the compaction.
    """
    if next(reversed(session.index.compactions), NONE) < last_request.row:
        return []
    context = InContext(session, row)
    if context.compaction < last_request.row:
        return []
    if recorded := session.index.compactions[context.compaction].after:
        conversation = [ContextItem(context.compaction, "summary", recorded)]
    else:  # Older clients record no size.
        conversation = [item for item in items_on(session, context.chain(), row + 1) if item.part not in SETUP]
    return [*_setup_of(session, last_request), *conversation]


def turn_growth(session: Session, opener: int, last_row: int) -> int:
    """Return the tokens that a turn added. Only rises count, so that a compaction in the turn does not hide them."""
    requests = session.index.requests
    before = session.request_at(opener)
    if requests.is_constant or (before and before.tokens < _MIN_PLAUSIBLE_TOKENS):
        return 0
    size = context_size(session, opener)
    growth = 0
    for position in range(requests.first_from(opener), bisect_right(requests.row, last_row)):
        if (tokens := requests.tokens[position]) and session.tree.opener[requests.row[position]] == opener:
            growth += max(0, tokens - size)
            size = tokens
    return growth


def setup_size(session: Session, request: Request) -> int:
    """Return the tokens of the system prompt, tools and memory files that a request carries."""
    return round(sum(item.tokens for item in _setup_of(session, request)))


def _setup_of(session: Session, request: Request) -> list[ContextItem]:
    """Return the setup, as measured at the first request since the compaction before `request`."""
    tree = session.tree
    compaction = InContext(session, request.row).compaction
    first = session.request_at(tree.topmost(request.row, lambda row: tree.reply[row] > compaction)) or request
    reported = setup_from_context_command(session)
    items = session.cached(
        ("setup", first.row, *reported.values()), lambda: first_request_items(session, first, reported)
    )
    return [item._replace(row=NONE) for item in items if item.part in SETUP or item.part == "not recorded"]
