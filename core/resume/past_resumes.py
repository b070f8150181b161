"""Determines whether a past move of the tip landed exactly where a resume would have.

It uses the state that the tree recorded at each move, because a full prediction at every move would be quadratic.
"""

from ..model.index import any_between
from ..model.session import Session
from ..model.step import Step
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind
from .clients import client_for

_SAME_WRITE_SECONDS = 2.0  # An entry this close in time to a prompt was written together with it.


def why_resumed_there(session: Session, step: Step) -> str:
    """Return a sentence explaining why a resume would land where the tip moved to, or "" if nothing explains it."""
    return _reason_from_tip_choice(session, step) or _reason_from_preceding_entries(session, step)


def was_typed_after_a_rewind(session: Session, old_tip: int, command: int) -> bool:
    """Return whether a command at an earlier point came from the process that had the tip, not from a stale one."""
    return not any_between(session.index.stale_exits, old_tip, command)


def _reason_from_tip_choice(session: Session, step: Step) -> str:
    tree = session.tree
    tip_by = client_for(session.index.version_at(step.row)).tip_by
    if tip_by == "clock":
        if _resumes_at_base(session, step, step.newest):
            return "Claude Code resumes from the newest timestamp, which was at that point."
        return ""
    if tip_by == "bookmark" and _resumes_at_base(session, step, step.bookmark):
        unbroken = tree.root[step.bookmark] == tree.root[step.previous]
        client_descends = unbroken and tree.leads_to(step.bookmark, step.previous)
        if not client_descends:
            return "Claude Code resumed from an outdated bookmark."
    if _resumes_at_base(session, step, step.repeated):
        return "That entry had just been written again, and Claude Code resumes from the last one written."
    return ""


def _resumes_at_base(session: Session, step: Step, row: int) -> bool:
    """Return whether a resume from `row` would continue from the same message as the step's new branch."""
    if NONE in (row, step.base) or session.tree.spoken[row] == NONE:
        return False
    message = session.tree.spoken[row]
    # The blocks of one reply often share a timestamp, and are loaded together.
    return message == step.base or session.index.same_reply(message, step.base)


def _reason_from_preceding_entries(session: Session, step: Step) -> str:
    index = session.index
    preceding = list(session.tree.path(session.tree.up[step.row], step.parent))[::-1]
    has_command = any(index.kind[row] == Kind.COMMAND for row in preceding)
    if has_command and was_typed_after_a_rewind(session, step.previous, step.row):
        return ""
    if any(index.flags[row] & Flag.RESUMED for row in (*preceding, step.row)):
        return "The session was resumed there."
    if any(index.flags[row] & Flag.EXITED for row in preceding):
        return "Another process exited at that point, and Claude Code resumes from its exit entry."
    if preceding and _is_stray(session, preceding[0], step.row):
        return "A stray entry was written there, and Claude Code resumes from that."
    return ""


def _is_stray(session: Session, row: int, prompt: int) -> bool:
    index = session.index
    if not Kind.SYSTEM <= index.kind[row] <= Kind.PROGRESS or index.flags[row] & Flag.WHILE_IDLE:
        return False
    return abs(index.time[prompt] - index.time[row]) > _SAME_WRITE_SECONDS
