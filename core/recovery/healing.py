"""Steers the next resume to a branch by appending to the transcript. This is the only code that writes to one."""

import io
import os
import time
from array import array

from ..analysis.analysis import Analysis
from ..check.follower import read_session
from ..errors import TipwatchError, describe_error
from ..model.session import Session
from ..reader.scan import scan
from ..resume.clients import Client, client_for
from ..resume.predict import Prediction
from ..transcript.entry import key_of
from ..transcript.rewrite import bookmark_line, note_lines

_CLOCK_SLACK = 60  # seconds


class CannotHeal(TipwatchError):
    def __init__(self, why: str) -> None:
        super().__init__(f"it cannot be healed in place: {why}")
        self.why = why


def lines_that_heal(analysis: Analysis, tip: int, note: str) -> bytes:
    """They are tried on the resume model first."""
    session, index = analysis.session, analysis.index
    plan = analysis.repair_plan(tip)
    if plan.needs_rewriting:
        raise CannotHeal("the branch itself needs mending, which only a copy can have")
    _refuse_if_in_use(analysis)
    clients = {analysis.inputs.next_client, client_for(index.version)}
    now = time.time()
    newest = max(index.time)
    if newest > now + _CLOCK_SLACK and any(client.tip_by == "clock" for client in clients):
        raise CannotHeal("this client resumes from the newest entry, and one is dated in the future")
    end = max(plan.rows, key=analysis.tree.depth.__getitem__)
    when = round(max(now, min(newest, now + _CLOCK_SLACK)) * 1000) + 1
    note_id, lines = note_lines(session.content(tip), index.uuid(end), note, session.id, when)
    _try_out(session, lines, note_id, clients)
    return lines


def bookmark_that_heals(analysis: Analysis) -> bytes:
    """A bookmark on the current tip, and no entry: a process that is still at work there just carries on from it."""
    tip = analysis.index.uuid(analysis.tree.tip)
    line = bookmark_line(tip, analysis.session.id)
    _try_out(analysis.session, line, tip, {analysis.inputs.next_client})
    return line


def append(session: Session, lines: bytes) -> None:
    """In one write, and only if the file is still as it was judged."""
    try:
        with session.path.open("rb") as file:
            file.seek(session.index.end)
            if file.read().strip():
                raise CannotHeal("it has just been written to; try again")
            file.seek(-1, os.SEEK_END)
            separator = b"" if file.read() == b"\n" else b"\n"
        with session.path.open("ab", buffering=0) as file:
            written = file.write(separator + lines)
            os.fsync(file.fileno())
    except OSError as error:
        raise TipwatchError(f"{session.path}: could not be appended to: {describe_error(error)}") from None
    if written != len(separator + lines):
        raise TipwatchError(f"{session.path}: only part of the lines could be appended; is the disk full?")


def _refuse_if_in_use(analysis: Analysis) -> None:
    """One process at rest can be told to load the session again."""
    processes = analysis.inputs.processes
    if len(processes) > 1:
        raise CannotHeal(f"{len(processes)} processes have it open, and each would undo that as it closes")
    if any(process.status in ("busy", "waiting") for process in processes):
        raise CannotHeal("Claude Code is in the middle of a turn; stop that first")


def _try_out(original: Session, lines: bytes, tip_id: str, clients: set[Client]) -> None:
    with original.path.open("rb") as file:
        if file.read(2) in (b"\xff\xfe", b"\xfe\xff"):
            raise CannotHeal("it is saved as UTF-16, which Claude Code does not read")
    session = read_session(original.path)  # an index of its own, as it is about to get rows that the file lacks
    batch = scan(io.BytesIO(lines), 0, len(lines))
    batch.offset = array("Q", (session.index.end + offset for offset in batch.offset))
    session.add(batch)
    tip = session.index.row_of(key_of(tip_id))
    for client in clients:
        prediction = Prediction(session, client)
        if tip not in prediction.sent or not prediction.loads_every_turn or session.tree.tip != tip:
            raise CannotHeal(f"a resume on {client.name} would still not load the whole branch")
        if prediction.uncertainty:
            raise CannotHeal(f"the result could not be verified, as {prediction.uncertainty}")
