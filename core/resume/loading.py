"""The last stage of a resume: the chain above the tip, and what of it goes into the next request."""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from ..model.index import between
from ..reader.columns import NONE
from ..transcript.entry import Kind
from .choosing import descendants
from .client_tree import ClientTree
from .clients import BRIDGE_SECONDS

_FROM_THE_USER = (Kind.PROMPT, Kind.AUTO_PROMPT, Kind.SUMMARY, Kind.COMMAND, Kind.ASIDE)


class Load(NamedTuple):
    chain: list[int]  # before the client tidies it
    sent: list[int]
    attaches_to: int
    cut_at: int  # the entry whose broken link ended the walk, or NONE
    cycle: bool


def load(tree: ClientTree, tip: int) -> Load:
    chain, cut_at, cycle = _walk_up(tree, tip)
    tools = _Tools(tree)
    if tree.client.restores_parallel:
        chain = _with_parallel(tree, tools, chain)
    if tree.client.tip_by == "pointer":
        loaded = set(chain)
        below = descendants(tree, tip, lambda entry: not tree.is_message(entry) and entry not in loaded)
        times = {tip: 0.0}
        for entry in below:  # by time, but never before a parent
            times[entry] = max(tree.time(entry), times.get(tree.parent[entry], 0.0))
        chain += sorted(below, key=times.__getitem__)
    return Load(chain, *_tidy(tree, tools, chain), cut_at, cycle)


class _Tools:
    """The ids of the calls that each entry makes, and of those that it answers."""

    def __init__(self, tree: ClientTree) -> None:
        index = tree.index
        first = min(tree.parent, default=0)
        self.calls: dict[int, list[int]] = {}
        self.answers: dict[int, list[int]] = {}
        self.maker: dict[int, int] = {}
        for call in between(index.calls, first, len(index)):
            self.calls.setdefault(call.row, []).append(call.id)
            self.maker[call.id] = call.row
        for row, call_id in index.results(first, len(index)):
            self.answers.setdefault(row, []).append(call_id)


def _walk_up(tree: ClientTree, tip: int) -> tuple[list[int], int, bool]:
    chain = {tip: None}
    bridges: _Bridges | None = None
    entry, cycle = tip, False
    while (parent := tree.parent[entry]) != NONE:
        if parent in chain or parent not in tree.parent:
            cycle |= parent in chain
            if tree.client.bridges_gaps:
                bridges = bridges or _Bridges(tree)
            if not bridges or (parent := bridges.cross(entry, chain)) == NONE:
                return list(reversed(chain)), entry, cycle
        chain[entry := parent] = None
    return list(reversed(chain)), NONE, cycle


class _Bridges:
    """Finds the nearest entry a few seconds older than one whose link is broken, even on another branch."""

    def __init__(self, tree: ClientTree) -> None:
        self.tree = tree
        by_time = sorted(tree.parent, key=lambda entry: (tree.time(entry), -entry))
        self.threads = {main: [e for e in by_time if tree.is_main(e) == main] for main in (True, False)}

    def cross(self, entry: int, taken: dict[int, None]) -> int:
        time = self.tree.time
        candidates = self.threads[self.tree.is_main(entry)]
        at = bisect_right(candidates, time(entry), key=time)
        while at and candidates[at - 1] in taken:
            at -= 1
            del candidates[at]  # so that no entry is passed over twice
        return (
            candidates[at - 1]
            if at and time(entry) and time(entry) - time(candidates[at - 1]) <= BRIDGE_SECONDS
            else NONE
        )


def _with_parallel(tree: ClientTree, tools: _Tools, chain: list[int]) -> list[int]:
    """Bring back the other blocks of each reply on the chain, and their results, after its last block."""
    request, on_chain = tree.index.request, set(chain)
    beside: dict[int, list[int]] = defaultdict(list)
    results: dict[int, list[int]] = defaultdict(list)
    for entry, parent in tree.parent.items():
        if entry in tools.answers:
            makers = [tools.maker.get(tools.answers[entry][0], NONE)] if tree.client.orders_results else []
            for reply in {request[maker] for maker in (parent, *makers) if maker in tree.parent} - {NONE}:
                results[reply].append(entry)
        elif request[entry] != NONE and entry not in on_chain:
            beside[request[entry]].append(entry)
    last_block = {request[entry]: entry for entry in chain if request[entry] != NONE}
    whole = []
    for entry in chain:
        whole.append(entry)
        if last_block.get(reply := request[entry]) == entry:
            for part in (beside.get(reply), results.get(reply)):
                if part and (extra := [e for e in part if e not in on_chain]):
                    whole += sorted(extra, key=tree.time)
                    on_chain.update(extra)
    if tree.client.orders_results and (several := [results[r] for r in last_block if len(results.get(r, ())) > 1]):
        place = {entry: at for at, entry in enumerate(whole)}
        for group in several:
            for at, entry in zip(sorted(place[entry] for entry in group), group, strict=True):
                whole[at], place[entry] = entry, at
    return whole


def _tidy(tree: ClientTree, tools: _Tools, chain: list[int]) -> tuple[list[int], int]:
    """Drop calls with no result and results with no call. Gives what is sent, and what the next entry hangs from."""
    client, kind = tree.client, tree.index.kind
    answered = {call for entry in chain for call in tools.answers.get(entry, ())}
    dropped = {entry for entry in chain if entry in tools.calls and not answered.issuperset(tools.calls[entry])}
    closed = NONE
    for entry in reversed(chain) if client.closes_calls else ():
        if kind[entry] in _FROM_THE_USER:
            break
        if entry in dropped:
            dropped.remove(closed := entry)
    chain = [entry for entry in chain if entry not in dropped]
    called = {call for entry in chain for call in tools.calls.get(entry, ())}
    sent = [e for e in chain if kind[e] <= Kind.LAST_MESSAGE and called.issuperset(tools.answers.get(e, ()))]
    if closed != NONE:
        return sent, closed
    written = [entry for entry in chain if kind[entry] != Kind.ATTACHMENT or client.keeps_attachments]
    spoken = next((e for e in reversed(written) if kind[e] <= Kind.LAST_MESSAGE or kind[e] == Kind.ATTACHMENT), NONE)
    if spoken != NONE and (kind[spoken] in _FROM_THE_USER or (client.closes_calls and kind[spoken] == Kind.RESULT)):
        return sent, spoken  # a made-up reply goes in straight after an unanswered prompt
    return sent, written[-1] if written else NONE
