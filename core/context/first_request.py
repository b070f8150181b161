"""What fills the context at its first request. Most of it is the setup: the system prompt, tools and memory files."""

from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Kind, Request
from ..transcript.pieces import SETUP, Part, reported_setup, shape_lengths
from .attribution import ContextItem, items_on, scale_to

_SETUP_CHARACTERS_A_TOKEN = 4  # The setup is mostly prose.
_ROWS_TO_A_REPORT = 5  # The table that /context prints follows the command within this many rows.
_NEARLY_ALL = 0.9


def first_request_items(session: Session, first: Request, reported: dict[Part, int]) -> list[ContextItem]:
    """The first request holds the setup, which the transcript has only in part. So that is what is left over."""
    path = InContext(session, session.tree.up[first.row]).chain()
    items = [
        item._replace(tokens=item.length / _SETUP_CHARACTERS_A_TOKEN) if item.part in SETUP else item
        for item in items_on(session, path, first.row)
    ]
    said = [item for item in items if item.part not in SETUP]
    if reported and sum(reported.values()) + sum(item.tokens for item in said) <= first.tokens / _NEARLY_ALL:
        items = [*(ContextItem(NONE, part, tokens) for part, tokens in reported.items()), *said]
        return _with_the_rest(items, first, {"not recorded": 1})
    return _with_the_rest(items, first, _recorded_shape(session, first))


def _with_the_rest(items: list[ContextItem], first: Request, shares: dict[Part, int]) -> list[ContextItem]:
    rest = first.tokens - sum(item.tokens for item in items)
    if rest < 0:
        return scale_to(items, first.tokens)
    return [*(ContextItem(NONE, part, rest * share / sum(shares.values())) for part, share in shares.items()), *items]


def setup_from_context_command(session: Session) -> dict[Part, int]:
    index = session.index
    asked = next((row for row, name in reversed(index.commands.items()) if name == "context"), NONE)
    near = range(asked, min(asked + _ROWS_TO_A_REPORT, len(index))) if asked != NONE else ()
    tables = (reported_setup(session.content(row).text) for row in near if index.kind[row] == Kind.ASIDE)
    return next(filter(None, tables), {})


def _recorded_shape(session: Session, first: Request) -> dict[Part, int]:
    """Newer clients record the system prompt and the tools."""
    rows = [row for row, changed in session.index.setups.items() if "tools" in changed and row < first.row]
    lengths = shape_lengths(session.content(rows[-1])) if rows else {}
    return lengths if lengths and all(lengths.values()) else {"system prompt and tools": 1}
