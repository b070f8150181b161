"""Whether a past step landed just where a resume would have.

This reads what the tree noted at the time of the step, because a full prediction at every step would be quadratic.
"""

from ..model.index import any_between
from ..model.session import Session
from ..model.step import Step
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind
from .clients import client_for

_WRITTEN_TOGETHER = 2.0  # seconds: an entry this close to a prompt was written with it


def why_resumed_there(session: Session, step: Step) -> str:
    """What led a resuming client to the step's parent, or "" if nothing in the file would have."""
    return _led_by_the_choice_of_tip(session, step) or _led_by_entries_written_there(session, step)


def was_typed_after_a_rewind(session: Session, old_tip: int, command: int) -> bool:
    """Whether a command at an old point came from the process that had the tip, and not from a stale one."""
    return not any_between(session.index.stale_exits, old_tip, command)


def _led_by_the_choice_of_tip(session: Session, step: Step) -> str:
    tree = session.tree
    tip_by = client_for(session.index.version_at(step.row)).tip_by
    if tip_by == "clock":
        if _leads_to_the_base(session, step, step.newest):
            return "Claude Code resumes from the newest timestamp, and that point had it."
        return ""
    if tip_by == "bookmark" and _leads_to_the_base(session, step, step.bookmark):
        unbroken = tree.root[step.bookmark] == tree.root[step.previous]
        client_follows_it_down = unbroken and tree.leads_to(step.bookmark, step.previous)
        if not client_follows_it_down:
            return "Claude Code resumed from an outdated bookmark."
    if _leads_to_the_base(session, step, step.repeated):
        return "That entry had just been written again, and Claude Code resumes from the last one written."
    return ""


def _leads_to_the_base(session: Session, step: Step, row: int) -> bool:
    """Whether a resume from `row` would go on from what the step went on from."""
    if NONE in (row, step.base) or session.tree.spoken[row] == NONE:
        return False
    spoken = session.tree.spoken[row]
    # The blocks of one reply often share a timestamp, and are loaded together.
    return spoken == step.base or session.index.same_reply(spoken, step.base)


def _led_by_entries_written_there(session: Session, step: Step) -> str:
    index = session.index
    lead_in = list(session.tree.path(session.tree.up[step.row], step.parent))[::-1]
    has_command = any(index.kind[row] == Kind.COMMAND for row in lead_in)
    if has_command and was_typed_after_a_rewind(session, step.previous, step.row):
        return ""
    if any(index.flags[row] & Flag.RESUMED for row in (*lead_in, step.row)):
        return "The session was resumed there."
    if any(index.flags[row] & Flag.EXITED for row in lead_in):
        return "Another process wrote its exit there, and Claude Code resumes from that."
    if lead_in and _is_stray(session, lead_in[0], step.row):
        return "A stray entry was written there, and Claude Code resumes from that."
    return ""


def _is_stray(session: Session, row: int, prompt: int) -> bool:
    index = session.index
    if not Kind.SYSTEM <= index.kind[row] <= Kind.PROGRESS or index.flags[row] & Flag.WHILE_IDLE:
        return False
    return abs(index.time[prompt] - index.time[row]) > _WRITTEN_TOGETHER
