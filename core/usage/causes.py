"""Divides each request of a transcript among its causes, so that every token has exactly one.

A request in a loop, on a lost branch or by a subagent goes whole to that cause, in that order. Of any other, the tokens
that were written to the cache again go to the reason for that, the setup takes its share of the rest, and what remains
is the conversation.
"""

from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..analysis.loops import find_loops
from ..analysis.moves import MoveKind
from ..client.subagent_metadata import is_compaction_agent
from ..context.size import setup_size
from ..model.model_names import canonical_name
from ..model.prompt_cache import lifetime
from ..transcript.entry import Request, key_of
from .charge import Cause, Charge
from .prices import rates_for


def charges_by_request(analysis: Analysis) -> dict[int, list[Charge]]:
    """Return the charges of each request, under a key that is the same in every transcript that repeats the request."""
    index = analysis.index
    splitter = _Splitter(analysis)
    charges: dict[int, list[Charge]] = {}
    for request_id, request in zip(index.request_ids.keys, index.requests, strict=True):
        if request.tokens or request.output:
            # Behind a relay that reuses its ids, only the time tells the requests of two sessions apart.
            detail = index.time[request.row] if request_id in index.reused_ids else request.tokens
            charges[request_id ^ key_of(str(detail))] = splitter.split(request)
    for side in index.side_requests:
        key = side.request.id ^ key_of(str(side.request.tokens))
        if key not in charges or sum(charge.output for charge in charges[key]) < side.request.output:
            charges[key] = [splitter.whole(side.request, "subagents" if side.is_delegated else "conversation")]
    return charges


class _Splitter:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._whole_causes: dict[int, Cause] = dict.fromkeys(_lost_requests(analysis), "lost-branch")
        for loop in find_loops(analysis):
            looping = analysis.index.requests.between(loop.first + 1, loop.last)
            self._whole_causes |= {request.row: "runaway" for request in looping}
        self._rewrites = dict(_rewrites(analysis))
        requests = analysis.requests
        self._setup = min(setup_size(analysis.session, requests[0]), *requests.tokens) if requests else 0
        self._delegated: Cause = "compaction" if is_compaction_agent(analysis.session.path) else "subagents"

    def split(self, request: Request) -> list[Charge]:
        if cause := self._whole_causes.get(request.row):
            return [self.whole(request, cause)]
        if self._analysis.session.is_subagent or not self._analysis.tree.depth[request.row]:
            return [self.whole(request, self._delegated)]
        rest = self._unpriced(request, "conversation")
        parts = [rest]
        cause, rewritten = self._rewrites.get(request.row, (None, 0))
        if cause and rewritten:
            parts.append(_take(rest, cause, cache_write=rewritten))
        # The setup starts the context, so it is read from the cache first. A rewrite includes whatever was not read.
        read = min(self._setup, rest.cache_read)
        written = min(max(self._setup - read - rewritten, 0), rest.cache_write)
        plain = min(max(self._setup - read - rewritten - written, 0), rest.input)
        if read or written or plain:
            parts.append(_take(rest, "setup", cache_read=read, cache_write=written, plain=plain))
        return [_priced(part, request) for part in parts]

    def whole(self, request: Request, cause: Cause) -> Charge:
        return _priced(self._unpriced(request, cause), request)

    def _unpriced(self, request: Request, cause: Cause) -> Charge:
        return Charge(
            requests=1,
            input=request.tokens - request.cache_read - request.cache_write,
            output=request.output,
            cache_write=request.cache_write,
            cache_read=request.cache_read,
            time=self._analysis.session.time_near(request.row),
            model=canonical_name(request.model),
            cause=cause,
            line=self._analysis.index.line[request.row],
        )


def _take(source: Charge, cause: Cause, *, cache_read: int = 0, cache_write: int = 0, plain: int = 0) -> Charge:
    """Move tokens from a charge to a new one, and return that. The request itself stays counted in the first."""
    source.cache_read -= cache_read
    source.cache_write -= cache_write
    source.input -= plain
    return Charge(0, plain, 0, cache_write, cache_read, 0.0, 0, source.time, source.model, cause, source.line)


def _priced(charge: Charge, request: Request) -> Charge:
    if rates := rates_for(charge.model, request, charge.time):
        cached = charge.cache_write * rates.cache_write + charge.cache_read * rates.cache_read
        charge.usd = charge.input * rates.input + charge.output * rates.output + cached
    else:
        charge.unpriced = charge.tokens
    return charge


def _rewrites(analysis: Analysis) -> Iterator[tuple[int, tuple[Cause, int]]]:
    """Yield the row of each request that wrote known content to the cache, with the cause and the tokens."""
    for miss in analysis.misses:
        has_expired = miss.idle > lifetime(analysis.requests, miss.position - 1)
        yield miss.request.row, ("cache-expired" if has_expired else "cache-missed", miss.wasted)
    for row in analysis.compactions:
        if request := analysis.request_after(row):
            yield request.row, ("compaction", request.cache_write)


def _lost_requests(analysis: Analysis) -> set[int]:
    """Return the rows of the requests whose work is not in the conversation, other than by a rewind."""
    tree, index = analysis.tree, analysis.index
    if not analysis.moves:
        return set()
    work = analysis.work_tip
    tips = [move.step.previous for move in analysis.moves if move.kind is not MoveKind.REWIND and not move.is_replay]
    rewound = [move.step for move in analysis.moves if move.kind is MoveKind.REWIND]
    seen = set(tree.path(work))
    kept = {index.request[row] for row in seen}
    seen.update(row for step in rewound for row in tree.path(step.previous, step.fork))
    lost = set()
    for tip in (*tips, tree.tip):
        for row in tree.path(tip):
            if row in seen:
                break
            seen.add(row)
            lost.add(index.request[row])
    return {index.requests.row[position] for position in lost - kept if position >= 0}
