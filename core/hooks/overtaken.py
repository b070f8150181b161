"""Finds the turns that another process has added to a session since this one last loaded or extended it."""

from typing import NamedTuple

from ..model.session import Session
from ..reader.columns import NONE
from ..resume.clients import client_for
from ..resume.predict import Prediction
from ..transcript.entry import Kind


class UnloadedTurns(NamedTuple):
    turns: int
    tip: int  # The end of the branch that has them.
    resume_loads_them: bool  # Whether `/resume` with the session's own id catches up.


def find_unloaded_turns(session: Session, offset: int) -> UnloadedTurns | None:
    """Return the answered prompts that were typed after a transcript offset, or None if there are none."""
    index, tree = session.index, session.tree
    first = index.row_after(offset)
    replies = [row for row in range(first, len(index)) if index.kind[row] == Kind.REPLY and tree.depth[row]]
    typed = [row for row in replies if tree.opener[row] >= first and index.kind[tree.opener[row]] in Kind.TYPED]
    if not typed:
        return None
    tip = tree.tip if tree.leads_to(typed[-1], tree.tip) else typed[-1]
    turns = len({tree.opener[row] for row in typed if tree.leads_to(row, tip)})
    return UnloadedTurns(turns, tip, _resume_loads(session, first, tip))


def _resume_loads(session: Session, first: int, tip: int) -> bool:
    """Return whether `/resume` in the overtaken window loads the branch at `tip`.

    The window may first write a bookmark for its own old tip. That is harmless only while the old tip is an ancestor
    of the new one, so any change of branch since row `first` rules it out.
    """
    if tip != session.tree.tip or any(step.row >= first for step in session.tree.steps):
        return False
    prediction = Prediction(session, client_for(session.index.version))
    return prediction.tip != NONE and prediction.loads_every_turn and not prediction.uncertainty
