"""Decides whether a transcript has been superseded: whether its conversation continues in another file."""

from typing import NamedTuple

from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind, key_of
from .lineage import Lineage, Link


class Superseded(NamedTuple):
    """Describes how a conversation left a transcript for another."""

    link: Link  # The next transcript.
    current: Link  # The transcript in which the conversation goes on now.
    row: int  # Where the conversation left this transcript.
    has_later_turns: bool  # Whether the current transcript has messages that this one lacks.
    resumed_at: int  # The first message that was added to this transcript afterwards, or NONE.

    @property
    def how(self) -> str:
        return "was repaired as a copy" if self.link.kind == "repair" else "was moved to the background"


def find_superseded(session: Session, lineage: Lineage) -> Superseded | None:
    if not lineage.later or session.tree.tip == NONE or session.is_subagent:
        return None
    index = session.index
    link = lineage.later[0]
    if link.repair:
        row = index.row_of(key_of(link.repair.original_tip))
    else:
        row = next((row for row, name in reversed(index.continuations.items()) if name == link.session_id), NONE)
    if row == NONE:
        return None
    messages = (
        later
        for later in range(row + 1, session.tree.tip + 1)
        if index.kind[later] <= Kind.LAST_SPOKEN and session.tree.depth[later] and not index.flags[later] & Flag.RESUMED
    )
    has_later_turns = index.row_of(key_of(lineage.last_message)) == NONE
    return Superseded(link, lineage.later[-1], row, has_later_turns, next(messages, NONE))
