from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..model.index import between
from ..transcript.entry import Effect, Outcome
from .rule import Finding, Rule

_WRITES = (Effect.EDIT, Effect.WRITE, Effect.PUBLISH, Effect.OVERWRITE, Effect.PATCH, Effect.CREATE)
_ROWS_SEARCHED = 500  # after the question, for the rest of its turn


def find(analysis: Analysis) -> Iterator[Finding]:
    index, opener = analysis.index, analysis.tree.opener
    for call in analysis.calls_by_effect[Effect.ASK]:
        if not call.outcome & Outcome.UNANSWERED:
            continue
        horizon = call.result + _ROWS_SEARCHED
        if not any(opener[reply.row] == opener[call.row] for reply in between(index.requests, call.result, horizon)):
            continue  # the model has not gone on
        later = between(index.calls, call.result, horizon)
        writes = sum(other.effect in _WRITES and opener[other.row] == opener[call.row] for other in later)
        yield Finding(
            call.result,
            "QUESTION UNANSWERED",
            f"A question came back with no answer, and the model went on{' to change things' if writes else ''}.",
            {
                "question": analysis.session.tool_use(call).question,
                "asked_line": index.line[call.row],
                "writes_after": writes,
            },
        )


RULE = Rule(
    "unanswered-question",
    "warning",
    sees="A question to you came back empty or timed out, and the model carried on.",
    matters="The model acts as if you had agreed to something that you never saw.",
    remedy="Answer it in your next prompt, and review what was done since. A hook or skill that allows "
    "AskUserQuestion by itself is the usual cause: have it ask instead.",
    find=find,
)
