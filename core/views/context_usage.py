"""The context for people to read: what fills it, and why it rose or fell at a request."""

import re
from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.context_drops import cause_of_drop
from ..context.attribution import ContextItem, growth_between, request_before
from ..context.breakdown import Breakdown, ItemGroup, breakdown_at
from ..model.session import Session
from ..reader.columns import NONE
from ..transcript.entry import Request
from ..transcript.pieces import SETUP

_MOST = 10  # lines in a section
_LARGE_CHANGE = 5_000  # tokens
_QUOTED = {"prompts": "prompt", "replies": "reply", "summary": "summary"}


class UsageShare(NamedTuple):
    name: str
    tokens: int
    is_measured: bool
    row: int = NONE  # of its largest item

    @property
    def size(self) -> str:
        return f"{'' if self.is_measured else '~'}{words.tokens(self.tokens)}"


class UsageSummary(NamedTuple):
    """For the first screen, with the setup as one part."""

    parts: tuple[UsageShare, ...] = ()
    largest: UsageShare | None = None


class ContextChange(NamedTuple):
    """What one request found changed since the one before."""

    request: int  # its row
    time: float
    tokens: int
    growth: int
    cause: str
    row: int  # where to look
    is_compaction: bool


def summarize_usage(analysis: Analysis) -> UsageSummary:
    breakdown = breakdown_at(analysis.session, analysis.tree.tip)
    groups = breakdown.parts
    parts = [_share(group.first.part, group) for group in groups if group.first.part not in SETUP]
    if setup := sum(group.tokens for group in groups if group.first.part in SETUP):
        parts.append(UsageShare("setup", setup, is_measured=False))
    largest = (_single(analysis.session, item) for item in breakdown.largest)
    return UsageSummary(tuple(sorted(parts, key=lambda share: -share.tokens)), next(largest, None))


def sections_of(session: Session, breakdown: Breakdown) -> dict[str, list[UsageShare]]:
    """Those that have anything in them."""
    sections = {
        "Parts": [_share(group.first.part, group) for group in breakdown.parts],
        "Largest items": [_single(session, item) for item in breakdown.largest[:_MOST]],
        "There more than once": [
            _share(f"{len(group.items)} × {name_of(session, group.first)}", group)
            for group in breakdown.repeated[:_MOST]
        ],
        "Results by tool": [_share(_counted(group.first.tool, group), group) for group in breakdown.by_tool[:_MOST]],
        "Results by file or command": [
            _share(_counted(name_of(session, group.first), group), group) for group in breakdown.by_target[:_MOST]
        ],
    }
    return {heading: shares for heading, shares in sections.items() if shares}


def name_of(session: Session, item: ContextItem) -> str:
    if item.part in _QUOTED and not item.name:
        return words.one_line(f"{_QUOTED[item.part]}: {session.preview(item.row)}")
    folder = session.folder
    title = re.sub(rf"(?<![\w/]){re.escape(folder)}[/\\]", "", item.title) if folder else item.title
    return words.one_line(f"call: {title}" if item.part == "tool calls" else title)


def _counted(name: str, group: ItemGroup) -> str:
    return f"{name} ({len(group.items)})" if len(group.items) > 1 else name


def _share(name: str, group: ItemGroup) -> UsageShare:
    return UsageShare(words.one_line(name), group.tokens, group.is_measured, group.first.row)


def _single(session: Session, item: ContextItem) -> UsageShare:
    return UsageShare(name_of(session, item), round(item.tokens), item.is_measured and item.is_alone, item.row)


def change_at(analysis: Analysis, position: int) -> ContextChange:
    """`position` is among the session's requests."""
    request = analysis.requests[position]
    previous = analysis.requests[position - 1] if position else None
    cause, row = _cause(analysis, previous, request) if previous else ("the first request", request.row)
    growth = request.tokens - (previous.tokens if previous else 0)
    when = analysis.index.time[request.row]
    return ContextChange(request.row, when, request.tokens, growth, cause, row, row in analysis.index.compactions)


def next_large_change(analysis: Analysis, position: int, direction: int) -> int:
    """The position of the next request that way with a large rise or fall, or else of the end."""
    requests = analysis.requests
    onward = range(position + 1, len(requests)) if direction > 0 else range(position - 1, 0, -1)
    large = (at for at in onward if abs(requests[at].tokens - requests[at - 1].tokens) >= _LARGE_CHANGE)
    return next(large, len(requests) - 1 if direction > 0 else 0)


def _cause(analysis: Analysis, previous: Request, request: Request) -> tuple[str, int]:
    session = analysis.session
    if compacted := [row for row in analysis.compactions if previous.row < row < request.row]:
        return "a compaction", compacted[-1]
    if request_before(session, request) != previous:
        return "the conversation went on from another point", request.row
    if request.tokens < previous.tokens:
        cause = cause_of_drop(session, analysis.restarts, previous, request)
        return cause or "unexplained: the transcript shows no cause", request.row
    items = growth_between(session, previous, request).items
    if not items:
        return "nothing new", request.row
    largest = max(items, key=lambda item: item.tokens)
    return name_of(session, largest) + (f", and {len(items) - 1} more" if len(items) > 1 else ""), max(
        largest.row, previous.row
    )
