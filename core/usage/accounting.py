"""Works out the account of one transcript. It depends only on the file's bytes."""

import time
from array import array
from pathlib import Path

import msgspec
from msgspec import Raw

from ..analysis.analysis import Analysis
from ..analysis.inputs import Clock, Inputs
from ..check.follower import read_session
from ..errors import TipwatchError, describe_error
from ..model.session import Session
from ..model.subagent import SubagentOutline
from ..reader.checkpoint import FileStamp
from ..reader.pool import OnProgress
from ..resume.clients import client_for
from ..settings import Settings
from ..store.debug_log import log_failure
from .account import Account, summed
from .causes import charges_by_request


def read_encoded_account(saving: bool, path: Path, _: OnProgress) -> list[bytes | str]:
    """Return a transcript's encoded account, or the cause of an error."""
    try:
        stamp = FileStamp.of(path.stat())  # It is taken first, so that a write during the read invalidates the result.
        return [msgspec.msgpack.encode(account_of(read_session(path, saving=saving), stamp))]
    except Exception as error:
        if not isinstance(error, TipwatchError | OSError):
            log_failure(f"the usage of {path.name}", error)
        return [describe_error(error)]


def account_of(session: Session, stamp: FileStamp) -> Account:
    with session.kept_open():
        charges = charges_by_request(Analysis(session, Inputs(Settings(), client_for(""), Clock(time.time()))))
        identity, label = session.identity, session.label
    is_copy = bool(identity.forked_from or identity.is_background or session.index.notes)
    totals = summed([charge for parts in charges.values() for charge in parts])
    encoded = Raw(msgspec.msgpack.encode(list(charges.values())))
    outline = SubagentOutline.of(session)
    span = outline.started, outline.ended
    return Account(stamp, label, is_copy, span, array("Q", charges).tobytes(), totals, encoded)
