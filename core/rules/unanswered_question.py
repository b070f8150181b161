from collections.abc import Iterator
from itertools import takewhile

from ..analysis.analysis import Analysis
from ..model.index import between
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from ..transcript.phrases import TIMED_OUT
from .rule import Finding, Rule

_WRITES = (*Effect.FILE_CHANGES, *Effect.MCP_WRITES)
_ANSWER_REMEDY = "Answer it, if you have not yet, and review what was done since."
_MAX_ROWS_SEARCHED = 500  # after the question, to find the rest of its turn


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    opener = analysis.tree.opener
    for call in analysis.calls_with(Effect.ASK):
        if not call.outcome & Outcome.UNANSWERED:
            continue
        last_row = call.result + _MAX_ROWS_SEARCHED
        if not any(opener[reply.row] == opener[call.row] for reply in index.requests.between(call.result, last_row)):
            continue  # The model has not continued.
        later = [
            other for other in between(index.calls, call.result, last_row) if opener[other.row] == opener[call.row]
        ]
        before_asking_again = list(takewhile(lambda other: other.effect != Effect.ASK, later))
        writes = sum(
            other.effect in _WRITES or analysis.session.has_shell_effect(other, ShellEffect.NOT_REPEATABLE)
            for other in before_asking_again
        )
        timed_out = TIMED_OUT in analysis.session.content(call.result).output
        # A model that is told of a timeout knows that it has no answer, so stopping there is right.
        if not writes and (len(before_asking_again) < len(later) or (timed_out and not later)):
            continue
        yield Finding(
            call.result,
            "QUESTION UNANSWERED",
            f"A question {'timed out' if timed_out else 'came back with no answer'}, "
            f"and the model {'went on to make changes' if writes else 'continued'}.",
            {
                "question": analysis.session.tool_use(call).question,
                "asked_line": index.line[call.row],
                "writes_after": writes,
            },
            only_notice=timed_out and _was_asked_before(analysis, call),
            remedy=_ANSWER_REMEDY if timed_out else "",
        )


def _was_asked_before(analysis: Analysis, call: Call) -> bool:
    """Return whether the preceding tool call in the same turn was also an unanswered question.

    A model that has asked twice knows that it needs the answer, and usually postpones that work.
    """
    earlier = between(analysis.index.calls, analysis.tree.opener[call.row], call.row - 1)
    return bool(earlier) and earlier[-1].effect == Effect.ASK and bool(earlier[-1].outcome & Outcome.UNANSWERED)


RULE = Rule(
    "unanswered-question",
    "warning",
    expected="The model waits for the answer to its question.",
    description="A question to you came back empty or timed out, and the model carried on without asking again.",
    impact="The model acts as if you had agreed to something that you never saw.",
    remedy=f"{_ANSWER_REMEDY} The usual cause is a hook or skill that automatically allows AskUserQuestion: "
    "make it ask instead.",
    find=find,
)
