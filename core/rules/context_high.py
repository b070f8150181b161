from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    room = analysis.headroom
    threshold = room.compacts_at * analysis.limits.context_high_percent / 100
    if analysis.tokens < threshold or not analysis.requests:
        return
    first_over_threshold = analysis.requests[-1]
    if analysis.in_context.compaction > first_over_threshold.row:
        return  # The context has just been compacted, and no request has measured it yet.
    for request in reversed(analysis.requests):
        if request.tokens < threshold:
            break
        first_over_threshold = request
    point = f"{'about ' if room.is_estimate else ''}{words.tokens(room.compacts_at)}"
    yield Finding(
        first_over_threshold.row,
        "Context nearly full",
        f"The context contains {words.tokens(analysis.tokens)} tokens, and {room.event} comes at {point}.",
        {"tokens": analysis.tokens, "window": analysis.window.tokens, "compacts_at": room.compacts_at},
    )


RULE = Rule(
    "context-high",
    "notice",
    expected="The context has room for the next turns.",
    description="The context has reached 90% of the size at which Claude Code will compact it, or of the context "
    "window if it will not compact.",
    impact="A compaction is near, and a summary keeps less than the conversation did.",
    remedy="Pin the prompts that must survive compaction, and run /compact when it suits you; or start a new session "
    "from `tipwatch handoff {target}`. If the compaction point is wrong, set `window`, or run `tipwatch install` so "
    "that Claude Code reports it.",
    find=find,
)
