"""What to take out of a conversation so that the API accepts it again: just what its error names."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.defects import Defect, Suspects, suspects_in
from ..transcript.entry import Kind, Refusal
from ..transcript.rewrite import Removal

_PIXELS = re.compile(r"(\d{4,5}) ?(?:px|pixels)")
_LONGEST_SIDE, _LARGEST_IMAGE = 8000, 5 << 20
_IMAGES_KEPT, _IMAGE_BYTES_KEPT = 10, 12 << 20
_SHRUNK_TO = 0.5  # of the size that was refused, which leaves room to work and to compact
_STILL_TOO_LONG = 0.85
_BYTES_A_TOKEN = 8  # a record holds its text twice
_WORTH_A_STUB = 500  # tokens
_MENDED_IN_EVERY_COPY: dict[Refusal, Defect] = {
    "empty-text": "empty text",
    "invalid-field": "invalid field",
    "encoding": "broken text",
}
_NAMED: dict[Refusal, tuple[Defect, Removal]] = {
    "document": ("document", "document"),
    "vanished-tool": ("tool reference", "tool reference"),
    "thinking": ("thinking", "thinking"),
}


class Cure(NamedTuple):
    works: bool
    removals: Mapping[int, set[Removal]] = {}  # by row


class Patient(NamedTuple):
    """A branch whose last requests were refused."""

    session: Session
    rows: list[int]  # those that a copy holds
    dropped: list[int]  # the refused prompts, and what came with them
    error: int
    has_unpaired_calls: bool

    def suspects(self, row: int) -> Suspects:
        return self.session.remember(("suspects", row), lambda: suspects_in(self.session.raw(row)))

    def rows_with(self, defect: Defect) -> list[int]:
        messages = (row for row in (*self.rows, *self.dropped) if self.session.index.kind[row] < Kind.ERROR)
        return [row for row in messages if defect in self.suspects(row).kinds]

    def unanswered(self, rows: Iterable[int]) -> list[int]:
        """What a real reply followed was accepted once."""
        kind = self.session.index.kind
        last_reply = max((row for row in self.rows if kind[row] == Kind.REPLY), default=NONE)
        return [row for row in rows if row > last_reply]


def cure_for(patient: Patient, refusal: Refusal) -> Cure:
    if refusal in _MENDED_IN_EVERY_COPY:
        return Cure(bool(patient.rows_with(_MENDED_IN_EVERY_COPY[refusal])))
    if refusal in _NAMED:
        defect, removal = _NAMED[refusal]
        return _removing(removal, patient.rows_with(defect))
    return _CURES.get(refusal, _remove_the_last_arrival)(patient)


def _removing(removal: Removal, rows: list[int]) -> Cure:
    return Cure(bool(rows), {row: {removal} for row in rows})


def _pair_the_calls(patient: Patient) -> Cure:
    """Every copy also joins a server's call with its result."""
    index = patient.session.index
    up = patient.session.tree.up
    is_split = any(not index.same_reply(up[row], row) for row in patient.rows_with("server result"))
    return Cure(patient.has_unpaired_calls or is_split)


def _remove_bad_images(patient: Patient) -> Cure:
    stated = _PIXELS.search(patient.session.content(patient.error).text)
    longest = int(stated[1]) if stated else _LONGEST_SIDE
    images = {row: patient.suspects(row) for row in patient.rows_with("image")}
    oversized = [
        row for row, each in images.items() if each.longest_side > longest or each.largest_image > _LARGEST_IMAGE
    ]
    return _removing("image", oversized or patient.unanswered(images) or list(images))


def _remove_old_images(patient: Patient) -> Cure:
    old = []
    count = size = 0
    for row in reversed(patient.rows_with("image")):
        count += patient.suspects(row).images
        size += patient.session.index.size[row]
        if count > _IMAGES_KEPT or size > _IMAGE_BYTES_KEPT:
            old.append(row)
    cures = (
        _removing("image", old),
        _remove_the_last_arrival(patient),
        _removing("document", patient.rows_with("document")),
    )
    return next((cure for cure in cures if cure.works), Cure(False))


def _remove_the_last_arrival(patient: Patient) -> Cure:
    """For an error that names nothing."""
    documents = _removing("document", patient.unanswered(patient.rows_with("document")))
    return documents if documents.works else _removing("image", patient.unanswered(patient.rows_with("image")))


def _stub_large_results(patient: Patient) -> Cure:
    """The largest first, and of equal ones the oldest."""
    sizes = _result_sizes(patient)
    unanswered = patient.unanswered([*patient.rows, *patient.dropped])
    refused = patient.session.tokens_at(patient.error) + sum(_estimate(patient, row) for row in unanswered)
    left = refused - sum(_estimate(patient, row) for row in patient.dropped)
    stubbed = []
    for row in sorted(sizes, key=lambda row: -round(sizes[row], -3)):
        if left <= refused * _SHRUNK_TO or sizes[row] < _WORTH_A_STUB:
            break
        stubbed.append(row)
        left -= sizes[row]
    return Cure(bool(refused) and left <= refused * _STILL_TOO_LONG, {row: {"result"} for row in stubbed})


def _result_sizes(patient: Patient) -> dict[int, float]:
    """The results of one reply share the growth that followed it."""
    session = patient.session
    index = session.index
    sizes = {}
    waiting: list[int] = []
    for row in patient.rows:
        if index.kind[row] == Kind.RESULT:
            sizes[row] = _estimate(patient, row)
            waiting.append(row)
        elif index.kind[row] == Kind.REPLY and waiting:
            before = session.request_at(waiting[0])
            growth = session.tokens_at(row) - before.tokens - before.output if before else 0
            total = sum(index.size[result] for result in waiting)
            sizes |= {result: growth * index.size[result] / total for result in waiting if growth > 0}
            waiting = []
    return sizes


def _estimate(patient: Patient, row: int) -> float:
    return patient.session.index.size[row] / _BYTES_A_TOKEN


_CURES: dict[Refusal, Callable[[Patient], Cure]] = {
    "tool-pairing": _pair_the_calls,
    "image": _remove_bad_images,
    "too-large": _remove_old_images,
    "too-long": _stub_large_results,
    "previous-id": lambda _: Cure(True),  # no copy holds an error as a reply
    "policy": lambda _: Cure(False),
}
