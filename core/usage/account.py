"""Reads the usage of one transcript. It depends only on the file's bytes, so it is cached until the file changes."""

import time
from array import array
from collections import defaultdict
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from ..analysis.analysis import Analysis
from ..analysis.inputs import Clock, Inputs
from ..check.follower import read_session
from ..errors import TipwatchError, describe_error
from ..model.label import SessionLabel
from ..model.session import Session
from ..model.subagent import SubagentOutline
from ..reader.checkpoint import FileStamp
from ..reader.pool import OnProgress, map_files
from ..reader.source import UnreadableError
from ..resume.clients import client_for
from ..settings import Settings
from ..store.cache import Cache
from ..store.debug_log import log_failure
from .causes import charges_by_request
from .charge import SLOT_SECONDS, Cause, Charge
from .prices import price_list_version

_decode_charges = msgspec.msgpack.Decoder(list[list[Charge]]).decode


class Account(Struct, array_like=True):
    """The usage of one transcript."""

    stamp: FileStamp
    prices: str  # The version of the price list.
    label: SessionLabel
    is_copy: bool  # It began as a fork, a background session or a repaired copy of another.
    span: tuple[float, float]  # The times of its first and its last entry.
    keys: bytes  # The key of each request.
    totals: list[Charge]  # The sum for each quarter of an hour, model and cause, on the line of its largest part.
    encoded_charges: Raw  # Most reports need only the totals, so these are decoded on demand.

    @property
    def request_keys(self) -> "array[int]":
        return array("Q", self.keys)

    def charges(self) -> dict[int, list[Charge]]:
        return dict(zip(self.request_keys, _decode_charges(self.encoded_charges), strict=True))


_ACCOUNTS = Cache("usage", Account)


def read_accounts(
    stamps: dict[Path, FileStamp], on_progress: OnProgress, *, saving: bool, parallel: bool
) -> tuple[dict[Path, Account], list[UnreadableError]]:
    """Return the account of each readable transcript, and an error for each of the others."""
    cached = _ACCOUNTS.load_many(stamps) if saving else {}
    prices = price_list_version()
    accounts = {path: each for path, each in cached.items() if (each.stamp, each.prices) == (stamps[path], prices)}
    missing = [path for path in stamps if path not in accounts]
    errors = []
    results = map_files(partial(_read, saving), missing, on_progress, parallel=parallel)
    for path, result in zip(missing, results, strict=True):
        if isinstance(result, str):
            errors.append(UnreadableError(path, result))
        else:
            accounts[path] = msgspec.msgpack.decode(result, type=Account)
    return accounts, errors


def _read(saving: bool, path: Path, _: OnProgress) -> list[bytes | str]:
    """Return a transcript's encoded account, or the cause of an error."""
    try:
        stamp = FileStamp.of(path.stat())  # It is taken first, so that a write during the read invalidates the result.
        account = account_of(read_session(path, saving=saving), stamp)
    except Exception as error:
        if not isinstance(error, TipwatchError | OSError):
            log_failure(f"the usage of {path.name}", error)
        return [describe_error(error)]
    if saving:
        _ACCOUNTS.save(path, account)
    return [msgspec.msgpack.encode(account)]


def account_of(session: Session, stamp: FileStamp) -> Account:
    with session.kept_open():
        charges = charges_by_request(Analysis(session, Inputs(Settings(), client_for(""), Clock(time.time()))))
        identity, label = session.identity, session.label
    is_copy = bool(identity.forked_from or identity.is_background or session.index.notes)
    totals = summed([charge for parts in charges.values() for charge in parts])
    encoded = Raw(msgspec.msgpack.encode(list(charges.values())))
    outline = SubagentOutline.of(session)
    span = outline.started, outline.ended
    return Account(stamp, price_list_version(), label, is_copy, span, array("Q", charges).tobytes(), totals, encoded)


def summed(charges: list[Charge]) -> list[Charge]:
    """Return the sum of the charges for each quarter of an hour, model and cause."""
    groups: dict[tuple[float, str, Cause], list[Charge]] = defaultdict(list)
    for charge in charges:
        groups[charge.time // SLOT_SECONDS * SLOT_SECONDS, charge.model, charge.cause].append(charge)
    totals = []
    for (slot, model, cause), parts in groups.items():
        line = max(parts, key=lambda part: part.weighted_tokens).line
        totals.append(msgspec.structs.replace(Charge.sum_of(parts), time=slot, model=model, cause=cause, line=line))
    return totals
