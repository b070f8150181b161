"""Appends to a transcript so that the next resume loads a chosen branch. No other code modifies a transcript."""

import errno
import io
import os
import time
from array import array
from collections.abc import Callable
from pathlib import Path

from ..analysis.analysis import Analysis
from ..check.follower import read_session
from ..errors import TipwatchError, describe_error
from ..model.session import Session
from ..reader.scan import scan
from ..resume.clients import Client, client_for
from ..resume.predict import Prediction
from ..transcript.entry import key_of
from ..transcript.rewrite import bookmark_line, note_lines

_MAX_CLOCK_SKEW_SECONDS = 60


class CannotHeal(TipwatchError):
    def __init__(self, why: str) -> None:
        super().__init__(f"it cannot be healed in place: {why}")
        self.why = why


def build_healing_lines(analysis: Analysis, tip: int, note: str) -> bytes:
    """Return the lines to append so that a resume loads the branch at `tip`, verified by simulating the resume."""
    session = analysis.session
    index = analysis.index
    plan = analysis.repair_plan(tip)
    if plan.needs_rewriting:
        raise CannotHeal("the branch itself needs fixing, which requires a copy")
    _refuse_if_in_use(analysis)
    clients = {analysis.inputs.next_client, client_for(index.version)}
    now = time.time()
    newest = max(index.time)
    if newest > now + _MAX_CLOCK_SKEW_SECONDS and any(client.tip_by == "clock" for client in clients):
        raise CannotHeal("this Claude Code version resumes from the newest entry, and one is dated in the future")
    end = max(plan.rows, key=analysis.tree.depth.__getitem__)
    when = round(max(now, min(newest, now + _MAX_CLOCK_SKEW_SECONDS)) * 1000) + 1
    note_id, lines = note_lines(session.content(tip), index.uuid(end), note, session.id, when)
    _verify_by_simulation(session, lines, note_id, clients)
    return lines


def build_healing_bookmark(analysis: Analysis) -> bytes:
    """Return a bookmark line that points the next resume at the current tip.

    It adds no message, so a process that is still working on that branch continues unaffected.
    """
    _refuse_if_liveness_is_unknown(analysis)
    tip = analysis.index.uuid(analysis.tree.tip)
    line = bookmark_line(tip, analysis.session.id)
    _verify_by_simulation(analysis.session, line, tip, {analysis.inputs.next_client})
    return line


def append(session: Session, lines: bytes, then: Callable[[], None]) -> None:
    """Append lines to a transcript in a single write, unless the file has grown since it was checked.

    `then` records the healing. If it or the write fails, the appended bytes are removed again.
    """
    try:
        with session.path.open("rb", buffering=0) as file:
            file.seek(session.index.end)
            if file.read().strip():
                raise CannotHeal("it has just been written to; try again")
            file.seek(-1, os.SEEK_END)
            data = lines if file.read() == b"\n" else b"\n" + lines
            _append_or_take_back(session.path, data, file.tell(), then)
    except OSError as error:
        raise TipwatchError(f"{session.path}: could not be appended to: {describe_error(error)}") from None


def _append_or_take_back(path: Path, data: bytes, size: int, then: Callable[[], None]) -> None:
    with path.open("a+b", buffering=0) as file:
        try:
            if file.write(data) != len(data):
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            os.fsync(file.fileno())
            then()
        except (OSError, TipwatchError) as error:
            cause = error if isinstance(error, TipwatchError) else describe_error(error)
            file.seek(size)
            if not data.startswith(file.read()):  # Bytes that the client has added are never removed.
                raise TipwatchError(f"{path}: healing failed, and its lines could not be removed: {cause}") from None
            file.truncate(size)
            raise TipwatchError(f"{path}: not healed, and unchanged: {cause}") from None


def _refuse_if_in_use(analysis: Analysis) -> None:
    """Raise CannotHeal if a session is busy or open in several processes. A single idle process can reload it."""
    processes = analysis.inputs.processes
    _refuse_if_liveness_is_unknown(analysis)
    if len(processes) > 1:
        raise CannotHeal(f"{len(processes)} processes have it open, and each would undo the healing when it exits")
    if any(process.is_editor for process in processes):
        raise CannotHeal("an editor has it open, and cannot reload it; close it there, heal it, and open it again")
    if any(process.status in ("busy", "waiting") for process in processes):
        raise CannotHeal("Claude Code is in the middle of a turn; stop the turn first")


def _refuse_if_liveness_is_unknown(analysis: Analysis) -> None:
    if any(process.liveness == "unknown" for process in analysis.inputs.processes):
        raise CannotHeal("a Claude Code process in a container or on another system may still be writing to it")


def _verify_by_simulation(original: Session, lines: bytes, tip_id: str, clients: set[Client]) -> None:
    with original.path.open("rb") as file:
        if file.read(2) in (b"\xff\xfe", b"\xfe\xff"):
            raise CannotHeal("it is saved as UTF-16, which Claude Code does not read")
    session = read_session(original.path)  # A separate index, because it gets rows that are not in the file.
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
