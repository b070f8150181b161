"""Converts transcript entries to columns. Workers do this, so the parent process only has to append the columns."""

from array import array
from itertools import accumulate

from xxhash import xxh3_64_intdigest

from ..transcript.entry import Call, Detail, Entry, Packed, Request
from .columns import NONE, Floats, Ints


class Batch(Packed):
    """Consecutive transcript entries, stored as columns. Within a batch, rows count from 0 and lines from 1."""

    lines: int
    end: int  # the offset after the last line read, or 0 if there was none
    # These columns have one value per row.
    kind: Ints
    flags: Ints
    line: Ints
    offset: Ints
    size: Ints
    time: Floats
    key: Ints
    parent: Ints  # the parent's key
    request: Ints  # an index into `requests`, or NONE
    uuid_end: Ints
    uuid_text: bytes
    # These lists are sorted by row.
    requests: list[Request] = []
    calls: list[Call] = []
    results: list[tuple[int, int, int]] = []  # row, call and outcome
    details: list[tuple[int, Detail]] = []
    writers: list[tuple[int, str, str]] = []  # row, version and session id, wherever either one changes


def batch_of(entries: list[Entry], lines: int, end: int) -> Batch:
    uuids = [entry.uuid.encode() for entry in entries]
    batch = Batch(
        lines=lines,
        end=end,
        kind=array("B", [entry.kind for entry in entries]),
        flags=array("Q", [entry.flags for entry in entries]),
        line=array("I", [entry.line for entry in entries]),
        offset=array("Q", [entry.offset for entry in entries]),
        size=array("I", [entry.size for entry in entries]),
        time=array("d", [entry.time for entry in entries]),
        key=array("Q", [xxh3_64_intdigest(uuid) if uuid else 0 for uuid in uuids]),  # `key_of`, inlined
        parent=array("Q", [entry.parent for entry in entries]),
        request=array("i", [NONE]) * len(entries),
        uuid_end=array("Q", accumulate(map(len, uuids))),
        uuid_text=b"".join(uuids),
    )
    _fill_lists(batch, entries)
    return batch


def _fill_lists(batch: Batch, entries: list[Entry]) -> None:
    requests = batch.requests
    version = session = ""
    for row, entry in enumerate(entries):
        if (entry.version != version or entry.session != session) and entry.uuid:
            version = entry.version
            session = entry.session
            batch.writers.append((row, version, session))
        if request := entry.request:
            # The index decides about any line that does not directly follow the previous line of its reply.
            if (
                row
                and entries[row - 1].request
                and requests[-1].id == request.id
                and entry.parent == batch.key[row - 1]
            ):
                requests[-1].merge(request)
            else:
                request.row = row
                requests.append(request)
            batch.request[row] = len(requests) - 1
            for call in entry.calls:
                call.row = row
                batch.calls.append(call)
        for result in entry.results:
            batch.results.append((row, result.call, result.outcome))
        for detail in entry.details:
            batch.details.append((row, detail))
