"""Defines the usage of one transcript."""

from array import array
from collections import defaultdict

import msgspec
from msgspec import Raw, Struct

from ..model.label import SessionLabel
from ..reader.checkpoint import FileStamp
from .charge import SLOT_SECONDS, Cause, Charge

_decode_charges = msgspec.msgpack.Decoder(list[list[Charge]]).decode


class Account(Struct, array_like=True):
    """The usage of one transcript."""

    stamp: FileStamp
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
