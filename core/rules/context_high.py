from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    window = analysis.window
    mark = window.tokens * analysis.limits.context_high_percent / 100
    if analysis.tokens < mark or not analysis.requests:
        return
    crossed = analysis.requests[-1]
    for request in reversed(analysis.requests):
        if request.tokens < mark:
            break
        crossed = request
    size = words.tokens(window.tokens) + (", inferred" if window.source == "inferred" else "")
    evidence = {"tokens": analysis.tokens, "window": window.tokens}
    yield Finding(
        crossed.row, "Context nearly full", f"The window ({size}) is {window.percent(analysis.tokens)}% full.", evidence
    )


RULE = Rule(
    "context-high",
    "notice",
    sees="The context fills 90% of the window or more.",
    matters="A compaction is near, and a summary keeps less than the conversation did.",
    remedy="Compact at a moment that suits you, or start afresh from `tipwatch handoff`. If the window's size is "
    "wrong, set `window`, or run `tipwatch install` so that the client reports it.",
    find=find,
)
