"""Describes what fills the context, and why its size rose or fell at a request."""

import re
from itertools import chain
from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.context_drops import cause_of_drop
from ..context.attribution import ContextItem, growth_between, request_before
from ..context.breakdown import Breakdown, ItemGroup, breakdown_at
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..reader.columns import NONE
from ..transcript.entry import Request, key_of
from ..transcript.pieces import MCP_SERVER, SETUP

_MAX_SECTION_LINES = 10
_LARGE_CHANGE = 5_000  # tokens
_QUOTED = {"prompts": "prompt", "replies": "reply", "summary": "summary"}


class UsageShare(NamedTuple):
    name: str
    tokens: int
    is_measured: bool
    row: int = NONE  # The index row of its largest item.

    @property
    def size(self) -> str:
        return f"{'' if self.is_measured else '~'}{words.tokens(self.tokens)}"


class UsageSummary(NamedTuple):
    """A summary of context usage for the main screen, with all setup items combined into one part."""

    parts: tuple[UsageShare, ...] = ()
    largest: UsageShare | None = None


class ContextChange(NamedTuple):
    """The change in the context between one request and the previous one."""

    request: int  # The request's index row.
    time: float
    tokens: int
    growth: int
    cause: str
    row: int  # The index row of the cause.
    is_compaction: bool


def summarize_usage(analysis: Analysis) -> UsageSummary:
    breakdown = breakdown_at(analysis.session, analysis.tree.tip)
    groups = breakdown.parts
    parts = [_group_share(group.first.part, group) for group in groups if group.first.part not in SETUP]
    if setup := sum(group.tokens for group in groups if group.first.part in SETUP):
        parts.append(UsageShare("setup", setup, is_measured=False))
    largest = (_item_share(analysis.session, item) for item in breakdown.largest)
    return UsageSummary(tuple(sorted(parts, key=lambda share: -share.tokens)), next(largest, None))


def is_unused_server(family: SessionFamily, item: ContextItem) -> bool:
    """Return whether an item belongs to an MCP server that neither the session nor its subagents have called."""
    if not item.name.startswith(MCP_SERVER):
        return False
    server = key_of(item.name.removeprefix(MCP_SERVER))
    sessions = chain([family.session], (subagent.session for subagent in family.subagents))
    return not any(call.server == server for session in sessions for call in session.index.calls)


def sections_of(family: SessionFamily, breakdown: Breakdown) -> dict[str, list[UsageShare]]:
    """Return the non-empty sections of a context breakdown, by heading."""
    session = family.session
    sections = {
        "Parts": [_group_share(group.first.part, group) for group in breakdown.parts],
        "Setup, sent with every request": [
            _group_share(
                name_of(session, group.first) + " (never called)" * is_unused_server(family, group.first), group
            )
            for group in breakdown.setup
        ],
        "Largest items": [_item_share(session, item) for item in breakdown.largest[:_MAX_SECTION_LINES]],
        "Repeated items": [
            _group_share(f"{len(group.items)} × {name_of(session, group.first)}", group)
            for group in breakdown.repeated[:_MAX_SECTION_LINES]
        ],
        "Results by tool": [
            _group_share(_with_count(group.first.tool, group), group)
            for group in breakdown.by_tool[:_MAX_SECTION_LINES]
        ],
        "Results by file or command": [
            _group_share(_with_count(name_of(session, group.first), group), group)
            for group in breakdown.by_target[:_MAX_SECTION_LINES]
        ],
    }
    return {heading: shares for heading, shares in sections.items() if shares}


def name_of(session: Session, item: ContextItem) -> str:
    if item.part in _QUOTED and not item.name:
        return words.one_line(f"{_QUOTED[item.part]}: {session.preview(item.row)}")
    folder = session.folder
    title = re.sub(rf"(?<![\w/]){re.escape(folder)}[/\\]", "", item.title) if folder else item.title
    return words.one_line(f"call: {title}" if item.part == "tool calls" else title)


def _with_count(name: str, group: ItemGroup) -> str:
    return f"{name} ({len(group.items)})" if len(group.items) > 1 else name


def _group_share(name: str, group: ItemGroup) -> UsageShare:
    return UsageShare(words.one_line(name), group.tokens, group.is_measured, group.first.row)


def _item_share(session: Session, item: ContextItem) -> UsageShare:
    return UsageShare(name_of(session, item), round(item.tokens), item.is_measured and item.is_alone, item.row)


def change_at(analysis: Analysis, position: int) -> ContextChange:
    """Return how the context changed at a request. `position` is an index into the session's requests."""
    request = analysis.requests[position]
    previous = analysis.requests[position - 1] if position else None
    cause, row = _cause(analysis, previous, request) if previous else ("the first request", request.row)
    growth = request.tokens - (previous.tokens if previous else 0)
    when = analysis.index.time[request.row]
    return ContextChange(request.row, when, request.tokens, growth, cause, row, row in analysis.index.compactions)


def next_large_change(analysis: Analysis, position: int, direction: int) -> int:
    """Return the position of the next request in `direction` at which the context rose or fell sharply.

    If there is none, return the position of the last request in that direction.
    """
    requests = analysis.requests
    if direction > 0:
        end = len(requests) - 1
        positions = range(position + 1, len(requests))
    else:
        end = 0
        positions = range(position - 1, 0, -1)
    large = (at for at in positions if abs(requests[at].tokens - requests[at - 1].tokens) >= _LARGE_CHANGE)
    return next(large, end)


def _cause(analysis: Analysis, previous: Request, request: Request) -> tuple[str, int]:
    session = analysis.session
    if compacted := [row for row in analysis.compactions if previous.row < row < request.row]:
        return "a compaction", compacted[-1]
    if request_before(session, request) != previous:
        return "the conversation continued from another point", request.row
    if request.tokens < previous.tokens:
        cause = cause_of_drop(session, analysis.restarts, previous, request)
        return cause or "unexplained: the transcript shows no cause", request.row
    items = growth_between(session, previous, request).items
    if not items:
        return "nothing new", request.row
    largest = max(items, key=lambda item: item.tokens)
    cause = name_of(session, largest)
    if len(items) > 1:
        cause += f", and {len(items) - 1} more"
    return cause, max(largest.row, previous.row)
