from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    room = analysis.headroom
    mark = room.compacts_at * analysis.limits.context_high_percent / 100
    if analysis.tokens < mark or not analysis.requests:
        return
    crossed = analysis.requests[-1]
    if analysis.in_context.compaction > crossed.row:
        return  # The context has just been compacted, and no request has measured it yet.
    for request in reversed(analysis.requests):
        if request.tokens < mark:
            break
        crossed = request
    point = f"{'about ' if room.is_estimate else ''}{words.tokens(room.compacts_at)}"
    yield Finding(
        crossed.row,
        "Context nearly full",
        f"The context holds {words.tokens(analysis.tokens)} tokens, and {room.event} comes at {point}.",
        {"tokens": analysis.tokens, "window": analysis.window.tokens, "compacts_at": room.compacts_at},
    )


RULE = Rule(
    "context-high",
    "notice",
    expected="The context has room for the next turns.",
    sees="The context has reached 90% of the size at which the client will compact it, or else of the window.",
    matters="A compaction is near, and a summary keeps less than the conversation did.",
    remedy="Pin what must outlast it, and compact at a moment that suits you; or start afresh from "
    "`tipwatch handoff {target}`. If the point is wrong, set `window`, or run `tipwatch install` so that the client reports it.",
    find=find,
)
