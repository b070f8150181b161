"""Simulates the last stage of a resume: loading the chain above the tip, and selecting what the next request sends."""

from bisect import bisect_right
from collections import defaultdict
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

from ..model.index import between
from ..reader.columns import NONE
from ..transcript.entry import Kind
from .client_tree import ClientTree
from .clients import BRIDGE_SECONDS
from .tip_choice import descendants

_USER_ROLE_KINDS = (Kind.PROMPT, Kind.AUTO_PROMPT, Kind.SUMMARY, Kind.COMMAND, Kind.USER_META)


class _Walk(NamedTuple):
    chain: list[int]
    cut_at: int
    met_a_cycle: bool


class _ToolIds:
    """Maps each transcript entry to the ids of the tool calls that it makes or answers."""

    def __init__(self, tree: ClientTree) -> None:
        index = tree.index
        first = min(tree.parent, default=0)
        self.called: dict[int, list[int]] = {}
        self.answered: dict[int, list[int]] = {}
        self.caller: dict[int, int] = {}  # Maps each call id to the entry that made the call.
        for call in between(index.calls, first, len(index)):
            self.called.setdefault(call.row, []).append(call.id)
            self.caller[call.id] = call.row
        for row, call_id in index.results(first, len(index)):
            self.answered.setdefault(row, []).append(call_id)


class LoadedChain:
    """Describes the entries that a client loads when it resumes from a tip. If the tip is NONE, it loads nothing."""

    def __init__(self, tree: ClientTree, tip: int) -> None:
        self._tree = tree
        self._tip = tip
        # `cut_at` is the entry whose broken link ended the walk.
        self.walked, self.cut_at, self.met_a_cycle = _walk_up(tree, tip) if tip != NONE else _Walk([], NONE, False)

    @cached_property
    def chain(self) -> list[int]:
        """All loaded entries, before unpaired tool calls and results are dropped."""
        chain = self.walked
        if self._tree.client.restores_parallel:
            chain = _with_parallel_calls(self._tree, self._tools, chain)
        if chain and self._tree.client.tip_by == "bookmark":
            chain = chain + _entries_below(self._tree, self._tip, set(chain))
        return chain

    @cached_property
    def sent(self) -> list[int]:
        return _messages_sent(self._tree, self._tools, self._paired[0])

    @property
    def attaches_to(self) -> int:
        kept, closed_call = self._paired
        return closed_call if closed_call != NONE else _attachment_point(self._tree, kept)

    @cached_property
    def _paired(self) -> tuple[list[int], int]:
        return _without_unanswered_calls(self._tree, self._tools, self.chain)

    @cached_property
    def _tools(self) -> _ToolIds:
        return _ToolIds(self._tree)


def _walk_up(tree: ClientTree, tip: int) -> _Walk:
    visited = {tip: None}  # Used as an ordered set.
    bridges: _Bridges | None = None  # Built lazily, at the first broken link.
    entry = tip
    met_a_cycle = False
    while (parent := tree.parent[entry]) != NONE:
        if parent in visited or parent not in tree.parent:
            met_a_cycle |= parent in visited
            parent = NONE
            if tree.client.bridges_gaps:
                bridges = bridges or _Bridges(tree)
                parent = bridges.cross(entry, visited)
            if parent == NONE:
                return _Walk(list(reversed(visited)), entry, met_a_cycle)
        visited[parent] = None
        entry = parent
    return _Walk(list(reversed(visited)), NONE, met_a_cycle)


class _Bridges:
    """Finds a substitute parent for a broken link: the nearest entry up to a few seconds older, on any branch."""

    def __init__(self, tree: ClientTree) -> None:
        self._tree = tree
        by_time = sorted(tree.parent, key=lambda entry: (tree.time(entry), -entry))
        self._main = [entry for entry in by_time if tree.is_main(entry)]
        self._sidechain = [entry for entry in by_time if not tree.is_main(entry)]

    def cross(self, entry: int, visited: dict[int, None]) -> int:
        time = self._tree.time
        candidates = self._main if self._tree.is_main(entry) else self._sidechain
        position = bisect_right(candidates, time(entry), key=time) - 1
        while position >= 0 and candidates[position] in visited:
            del candidates[position]  # Avoids skipping the same entry twice.
            position -= 1
        if position < 0 or not time(entry):
            return NONE
        nearest = candidates[position]
        return nearest if time(entry) - time(nearest) <= BRIDGE_SECONDS else NONE


def _with_parallel_calls(tree: ClientTree, tools: _ToolIds, chain: list[int]) -> list[int]:
    """Return the chain with each reply's parallel blocks and tool results restored after its last loaded block."""
    request_of = tree.index.request
    loaded = set(chain)
    blocks, results = _parts_by_request(tree, tools, loaded)
    last_block = {request_of[entry]: entry for entry in chain if request_of[entry] != NONE}
    expanded = []
    for entry in chain:
        expanded.append(entry)
        request = request_of[entry]
        if last_block.get(request) != entry:
            continue
        for parts in (blocks.get(request, ()), results.get(request, ())):
            missing = [part for part in parts if part not in loaded]
            if missing:
                expanded += sorted(missing, key=tree.time)
                loaded.update(missing)
    if tree.client.orders_results:
        _put_in_file_order(expanded, [results[request] for request in last_block if len(results.get(request, ())) > 1])
    return expanded


def _parts_by_request(
    tree: ClientTree, tools: _ToolIds, on_chain: set[int]
) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
    """Return two maps keyed by request: its reply blocks that are not on the chain, and all of its tool results."""
    request_of = tree.index.request
    blocks = defaultdict(list)
    results = defaultdict(list)
    for entry, parent in tree.parent.items():
        if entry in tools.answered:
            # A result belongs to its parent's reply. Newer clients also match it by call id.
            owners = [parent]
            if tree.client.orders_results:
                owners.append(tools.caller.get(tools.answered[entry][0], NONE))
            for request in {request_of[owner] for owner in owners if owner in tree.parent} - {NONE}:
                results[request].append(entry)
        elif request_of[entry] != NONE and entry not in on_chain:
            blocks[request_of[entry]].append(entry)
    return blocks, results


def _put_in_file_order(chain: list[int], groups: list[list[int]]) -> None:
    """Put each group's entries in file order, using only the positions that the group occupies in the chain."""
    if not groups:
        return
    position_of = {entry: position for position, entry in enumerate(chain)}
    for group in groups:
        positions = sorted(position_of[entry] for entry in group)
        for position, entry in zip(positions, group, strict=True):
            chain[position] = entry
            position_of[entry] = position


def _entries_below(tree: ClientTree, tip: int, loaded: set[int]) -> list[int]:
    """Return the system entries and attachments below the tip, ordered by time but never before their parents."""
    below = descendants(tree, tip, lambda entry: not tree.is_message(entry) and entry not in loaded)
    order = {tip: 0.0}
    for entry in below:
        order[entry] = max(tree.time(entry), order.get(tree.parent[entry], 0.0))
    return sorted(below, key=order.__getitem__)


def _without_unanswered_calls(tree: ClientTree, tools: _ToolIds, chain: list[int]) -> tuple[list[int], int]:
    """Return the chain without unanswered tool calls, and the first call that gets a synthetic result, or NONE.

    Newer clients keep the unanswered calls of the last turn and synthesise results for them.
    """
    answered = {call for entry in chain for call in tools.answered.get(entry, ())}
    dropped = {entry for entry in chain if entry in tools.called and not answered.issuperset(tools.called[entry])}
    closed_call = NONE
    if tree.client.closes_calls:
        for entry in reversed(chain):
            if tree.index.kind[entry] in _USER_ROLE_KINDS:
                break
            if entry in dropped:
                dropped.remove(entry)
                closed_call = entry
    return [entry for entry in chain if entry not in dropped], closed_call


def _messages_sent(tree: ClientTree, tools: _ToolIds, chain: list[int]) -> list[int]:
    """Return the messages that a resume sends to the API, which excludes tool results whose calls are missing."""
    kind = tree.index.kind
    called = {call for entry in chain for call in tools.called.get(entry, ())}
    messages = (entry for entry in chain if kind[entry] <= Kind.LAST_MESSAGE)
    paired = (entry for entry in messages if called.issuperset(tools.answered.get(entry, ())))
    # Consecutive user-role entries are merged into one message, with the tool results first.
    runs = groupby(paired, lambda entry: kind[entry] == Kind.RESULT or kind[entry] in _USER_ROLE_KINDS)
    return [entry for _, run in runs for entry in sorted(run, key=lambda entry: kind[entry] != Kind.RESULT)]


def _attachment_point(tree: ClientTree, chain: list[int]) -> int:
    """Return the parent of the next entry to be written after a resume.

    This is the end of the chain, unless the client has to insert a synthetic reply before that point.
    """
    kind = tree.index.kind
    if not tree.client.keeps_attachments:
        chain = [entry for entry in chain if kind[entry] != Kind.ATTACHMENT]
    for entry in reversed(chain):
        awaits_a_reply = kind[entry] in _USER_ROLE_KINDS or (tree.client.closes_calls and kind[entry] == Kind.RESULT)
        if awaits_a_reply:
            return entry
        if tree.is_message(entry) or kind[entry] == Kind.ATTACHMENT:
            break
    return chain[-1] if chain else NONE
