"""Estimates what fills the context at its first request: mostly the system prompt, tools and memory files."""

from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Kind, Request
from ..transcript.pieces import SETUP, SetupSource, reported_setup, shape_lengths
from .attribution import ContextItem, items_on, scale_to

_SETUP_CHARS_PER_TOKEN = 4  # The setup is mostly prose.
_REPORT_SEARCH_ROWS = 5  # The table that /context prints follows the command within this many rows.
_MIN_FIT_RATIO = 0.9


def first_request_items(session: Session, first: Request, reported: dict[SetupSource, int]) -> list[ContextItem]:
    """Return the items that make up the first request of a context.

    The transcript records only part of the system prompt and other setup, so the setup is assigned the tokens that the
    other items leave over.
    """
    path = InContext(session, session.tree.up[first.row]).chain()
    items = [
        item._replace(tokens=item.length / _SETUP_CHARS_PER_TOKEN) if item.part in SETUP else item
        for item in items_on(session, path, first.row)
    ]
    conversation = [item for item in items if item.part not in SETUP]
    if reported and sum(reported.values()) + sum(item.tokens for item in conversation) <= first.tokens / _MIN_FIT_RATIO:
        items = [*(ContextItem(NONE, part, tokens, name) for (part, name), tokens in reported.items()), *conversation]
        return _add_remainder(items, first, {SetupSource("not recorded"): 1})
    return _add_remainder(items, first, _setup_shares(session, first))


def _add_remainder(items: list[ContextItem], first: Request, shares: dict[SetupSource, int]) -> list[ContextItem]:
    """Return the items plus the request's remaining tokens, divided by `shares`. Scale down items that exceed it."""
    rest = first.tokens - sum(item.tokens for item in items)
    if rest < 0:
        return scale_to(items, first.tokens)
    per_share = rest / sum(shares.values())
    return [*(ContextItem(NONE, part, share * per_share, name) for (part, name), share in shares.items()), *items]


def setup_from_context_command(session: Session) -> dict[SetupSource, int]:
    index = session.index
    command_row = next((row for row, name in reversed(index.commands.items()) if name == "context"), NONE)
    if command_row == NONE:
        return {}
    for row in range(command_row, min(command_row + _REPORT_SEARCH_ROWS, len(index))):
        if index.kind[row] == Kind.USER_META and (table := reported_setup(session.content(row).text)):
            return table
    return {}


def _setup_shares(session: Session, first: Request) -> dict[SetupSource, int]:
    """Return the relative sizes of the system prompt and the tools, which only newer clients record separately."""
    rows = [row for row, changed in session.index.setups.items() if "tools" in changed and row < first.row]
    lengths = shape_lengths(session.content(rows[-1])) if rows else {}
    return lengths or {SetupSource("system prompt and tools"): 1}
