"""Decides what to remove from a conversation so that the API accepts it again: only what the API's error names."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from ..context.attribution import tokens_by_row
from ..context.size import context_size
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.defects import Defect, RecordDefects, find_defects
from ..transcript.entry import Kind, Refusal
from ..transcript.rewrite import Removal

_PIXELS = re.compile(r"(\d{4,5}) ?(?:px|pixels)")
_MAX_IMAGE_SIDE_PIXELS = 8000
_MAX_IMAGE_BYTES = 5 << 20
_MAX_IMAGES_KEPT = 10
_MAX_IMAGE_BYTES_KEPT = 12 << 20
_TARGET_SIZE_RATIO = 0.5  # of the refused size; this leaves room to work and to compact
_MAX_SIZE_RATIO = 0.85  # of the refused size; anything larger counts as still too long
_MIN_TOKENS_TO_STUB = 500
_FIXED_IN_EVERY_COPY: dict[Refusal, Defect] = {
    "empty-text": "empty text",
    "invalid-field": "invalid field",
    "encoding": "broken text",
}
_FIXED_BY_REMOVAL: dict[Refusal, tuple[Defect, Removal]] = {
    "document": ("document", "document"),
    "vanished-tool": ("tool reference", "tool reference"),
    "thinking": ("thinking", "thinking"),
}


class RequestFix(NamedTuple):
    works: bool
    removals: Mapping[int, set[Removal]] = {}  # by row


class RefusedBranch(NamedTuple):
    """A branch whose last requests the API refused."""

    session: Session
    rows: list[int]  # the rows that a repaired copy contains
    dropped: list[int]  # the refused prompts, and their attachments
    error: int
    has_unpaired_calls: bool

    def defects_of(self, row: int) -> RecordDefects:
        return self.session.cached(("suspects", row), lambda: find_defects(self.session.raw(row)))

    def rows_with(self, defect: Defect) -> list[int]:
        messages = (row for row in (*self.rows, *self.dropped) if self.session.index.kind[row] < Kind.ERROR)
        return [row for row in messages if defect in self.defects_of(row).kinds]

    def unanswered(self, rows: Iterable[int]) -> list[int]:
        """Return the given index rows that come after the last real reply. The API has already accepted the others."""
        kind = self.session.index.kind
        last_reply = max((row for row in self.rows if kind[row] == Kind.REPLY), default=NONE)
        return [row for row in rows if row > last_reply]


def fix_for(branch: RefusedBranch, refusal: Refusal) -> RequestFix:
    if refusal in _FIXED_IN_EVERY_COPY:
        return RequestFix(bool(branch.rows_with(_FIXED_IN_EVERY_COPY[refusal])))
    if refusal in _FIXED_BY_REMOVAL:
        defect, removal = _FIXED_BY_REMOVAL[refusal]
        return _removal_fix(removal, branch.rows_with(defect))
    return _FIXERS.get(refusal, _remove_unanswered_media)(branch)


def _removal_fix(removal: Removal, rows: list[int]) -> RequestFix:
    return RequestFix(bool(rows), {row: {removal} for row in rows})


def _pair_the_calls(branch: RefusedBranch) -> RequestFix:
    """Return a fix that works if the branch has unpaired tool calls, or a server call split from its result.

    Every repaired copy corrects both, so the fix needs no removals.
    """
    index = branch.session.index
    up = branch.session.tree.up
    is_split = any(not index.same_reply(up[row], row) for row in branch.rows_with("server result"))
    return RequestFix(branch.has_unpaired_calls or is_split)


def _remove_bad_images(branch: RefusedBranch) -> RequestFix:
    stated = _PIXELS.search(branch.session.content(branch.error).text)
    longest = int(stated[1]) if stated else _MAX_IMAGE_SIDE_PIXELS
    images = {row: branch.defects_of(row) for row in branch.rows_with("image")}
    oversized = [
        row for row, each in images.items() if each.longest_side > longest or each.largest_image > _MAX_IMAGE_BYTES
    ]
    return _removal_fix("image", oversized or branch.unanswered(images) or list(images))


def _remove_old_images(branch: RefusedBranch) -> RequestFix:
    old = []
    count = size = 0
    for row in reversed(branch.rows_with("image")):
        count += branch.defects_of(row).images
        size += branch.session.index.size[row]
        if count > _MAX_IMAGES_KEPT or size > _MAX_IMAGE_BYTES_KEPT:
            old.append(row)
    fixes = (
        _removal_fix("image", old),
        _remove_unanswered_media(branch),
        _removal_fix("document", branch.rows_with("document")),
    )
    return next((request_fix for request_fix in fixes if request_fix.works), RequestFix(False))


def _remove_unanswered_media(branch: RefusedBranch) -> RequestFix:
    """Return a fix that removes the documents, or else the images, added since the last reply.

    This is the fallback for an API error that names no cause.
    """
    documents = _removal_fix("document", branch.unanswered(branch.rows_with("document")))
    return documents if documents.works else _removal_fix("image", branch.unanswered(branch.rows_with("image")))


def _stub_large_results(branch: RefusedBranch) -> RequestFix:
    """Return a fix that replaces large tool results with stubs: the largest first, and the oldest among equals."""
    session = branch.session
    tokens = tokens_by_row(session, [*branch.rows, *branch.dropped])
    sizes = {row: tokens[row] for row in branch.rows if session.index.kind[row] == Kind.RESULT}
    last_answered = session.tree.reply[branch.error]
    refused = context_size(session, last_answered) + sum(tokens[row] for row in branch.unanswered(tokens))
    remaining = refused - sum(tokens[row] for row in branch.dropped)
    stubbed = []
    for row in sorted(sizes, key=lambda row: -round(sizes[row], -3)):
        if remaining <= refused * _TARGET_SIZE_RATIO or sizes[row] < _MIN_TOKENS_TO_STUB:
            break
        stubbed.append(row)
        remaining -= sizes[row]
    return RequestFix(bool(refused) and remaining <= refused * _MAX_SIZE_RATIO, {row: {"result"} for row in stubbed})


_FIXERS: dict[Refusal, Callable[[RefusedBranch], RequestFix]] = {
    "tool-pairing": _pair_the_calls,
    "image": _remove_bad_images,
    "too-large": _remove_old_images,
    "too-long": _stub_large_results,
    "previous-id": lambda _: RequestFix(True),  # A repaired copy never contains an error as a reply.
    "policy": lambda _: RequestFix(False),
    "request-setup": lambda _: RequestFix(False),
}
