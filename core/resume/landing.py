"""Whether a past step landed just where a resume would have. It reads what the tree noted at the time, because
a full prediction at every step would be quadratic."""

from ..model.index import any_between
from ..model.session import Session
from ..model.step import Step
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind
from .clients import client_for

_SAME_BREATH = 2.0  # seconds: an entry this close to a prompt was written with it


def why_resumed_there(session: Session, step: Step) -> str | None:
    """What led a resuming client to the step's parent, or None if nothing in the file would have."""
    index, tree = session.index, session.tree
    tip_by = client_for(index.version_at(step.row)).tip_by
    base = step.base

    def leads_there(row: int) -> bool:
        if NONE in (row, base) or tree.spoken[row] == NONE:
            return False
        # The blocks of one reply often share a timestamp, and are loaded together.
        return tree.spoken[row] == base or index.request[tree.spoken[row]] == index.request[base] != NONE

    if tip_by == "clock" and leads_there(step.newest):
        return "Claude Code resumes from the newest timestamp, and that point had it."
    if tip_by == "pointer" and leads_there(step.bookmark):
        linked = tree.root[step.bookmark] == tree.root[step.previous] and tree.leads_to(step.bookmark, step.previous)
        if not linked:
            return "Claude Code resumed from an outdated bookmark."
    if tip_by != "clock" and leads_there(step.repeated):
        return "That entry had just been written again, and Claude Code resumes from the last one written."
    stub = list(tree.path(tree.up[step.row], step.parent))[::-1]
    if any(index.kind[row] == Kind.COMMAND for row in stub) and rewound_by_hand(session, step.previous, step.row):
        return None
    if any(index.flags[row] & Flag.RESUMED for row in (*stub, step.row)):
        return "The session was resumed there."
    if any(index.flags[row] & Flag.EXITED for row in stub):
        return "Another process wrote its exit there, and Claude Code resumes from that."
    if stub and _is_stray(session, stub[0], step.row):
        return "A stray entry was written there, and Claude Code resumes from that."
    return None


def rewound_by_hand(session: Session, tip: int, upto: int) -> bool:
    """For a command typed at an old point: whether it came from the process that had the tip, after a rewind."""
    return not any_between(session.index.stale_exits, tip, upto)


def _is_stray(session: Session, row: int, prompt: int) -> bool:
    index = session.index
    if not Kind.SYSTEM <= index.kind[row] <= Kind.PROGRESS or index.flags[row] & Flag.WHILE_IDLE:
        return False
    return abs(index.time[prompt] - index.time[row]) > _SAME_BREATH
