"""What to take out of a conversation so that the API accepts it again: just what its error names."""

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
_LONGEST_SIDE, _LARGEST_IMAGE = 8000, 5 << 20
_IMAGES_KEPT, _IMAGE_BYTES_KEPT = 10, 12 << 20
_SHRUNK_TO = 0.5  # of the size that was refused, which leaves room to work and to compact
_STILL_TOO_LONG = 0.85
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


class RequestFix(NamedTuple):
    works: bool
    removals: Mapping[int, set[Removal]] = {}  # by row


class RefusedBranch(NamedTuple):
    """A branch whose last requests were refused."""

    session: Session
    rows: list[int]  # those that a copy holds
    dropped: list[int]  # the refused prompts, and what came with them
    error: int
    has_unpaired_calls: bool

    def suspects(self, row: int) -> RecordDefects:
        return self.session.remember(("suspects", row), lambda: find_defects(self.session.raw(row)))

    def rows_with(self, defect: Defect) -> list[int]:
        messages = (row for row in (*self.rows, *self.dropped) if self.session.index.kind[row] < Kind.ERROR)
        return [row for row in messages if defect in self.suspects(row).kinds]

    def unanswered(self, rows: Iterable[int]) -> list[int]:
        """What a real reply followed was accepted once."""
        kind = self.session.index.kind
        last_reply = max((row for row in self.rows if kind[row] == Kind.REPLY), default=NONE)
        return [row for row in rows if row > last_reply]


def fix_for(branch: RefusedBranch, refusal: Refusal) -> RequestFix:
    if refusal in _MENDED_IN_EVERY_COPY:
        return RequestFix(bool(branch.rows_with(_MENDED_IN_EVERY_COPY[refusal])))
    if refusal in _NAMED:
        defect, removal = _NAMED[refusal]
        return _removing(removal, branch.rows_with(defect))
    return _CURES.get(refusal, _remove_the_last_arrival)(branch)


def _removing(removal: Removal, rows: list[int]) -> RequestFix:
    return RequestFix(bool(rows), {row: {removal} for row in rows})


def _pair_the_calls(branch: RefusedBranch) -> RequestFix:
    """Every copy also joins a server's call with its result."""
    index = branch.session.index
    up = branch.session.tree.up
    is_split = any(not index.same_reply(up[row], row) for row in branch.rows_with("server result"))
    return RequestFix(branch.has_unpaired_calls or is_split)


def _remove_bad_images(branch: RefusedBranch) -> RequestFix:
    stated = _PIXELS.search(branch.session.content(branch.error).text)
    longest = int(stated[1]) if stated else _LONGEST_SIDE
    images = {row: branch.suspects(row) for row in branch.rows_with("image")}
    oversized = [
        row for row, each in images.items() if each.longest_side > longest or each.largest_image > _LARGEST_IMAGE
    ]
    return _removing("image", oversized or branch.unanswered(images) or list(images))


def _remove_old_images(branch: RefusedBranch) -> RequestFix:
    old = []
    count = size = 0
    for row in reversed(branch.rows_with("image")):
        count += branch.suspects(row).images
        size += branch.session.index.size[row]
        if count > _IMAGES_KEPT or size > _IMAGE_BYTES_KEPT:
            old.append(row)
    cures = (
        _removing("image", old),
        _remove_the_last_arrival(branch),
        _removing("document", branch.rows_with("document")),
    )
    return next((request_fix for request_fix in cures if request_fix.works), RequestFix(False))


def _remove_the_last_arrival(branch: RefusedBranch) -> RequestFix:
    """For an error that names nothing."""
    documents = _removing("document", branch.unanswered(branch.rows_with("document")))
    return documents if documents.works else _removing("image", branch.unanswered(branch.rows_with("image")))


def _stub_large_results(branch: RefusedBranch) -> RequestFix:
    """The largest first, and of equal ones the oldest."""
    session = branch.session
    tokens = tokens_by_row(session, [*branch.rows, *branch.dropped])
    sizes = {row: tokens[row] for row in branch.rows if session.index.kind[row] == Kind.RESULT}
    last_answered = session.tree.reply[branch.error]
    refused = context_size(session, last_answered) + sum(tokens[row] for row in branch.unanswered(tokens))
    left = refused - sum(tokens[row] for row in branch.dropped)
    stubbed = []
    for row in sorted(sizes, key=lambda row: -round(sizes[row], -3)):
        if left <= refused * _SHRUNK_TO or sizes[row] < _WORTH_A_STUB:
            break
        stubbed.append(row)
        left -= sizes[row]
    return RequestFix(bool(refused) and left <= refused * _STILL_TOO_LONG, {row: {"result"} for row in stubbed})


_CURES: dict[Refusal, Callable[[RefusedBranch], RequestFix]] = {
    "tool-pairing": _pair_the_calls,
    "image": _remove_bad_images,
    "too-large": _remove_old_images,
    "too-long": _stub_large_results,
    "previous-id": lambda _: RequestFix(True),  # no copy holds an error as a reply
    "policy": lambda _: RequestFix(False),
}
