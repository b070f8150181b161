from collections import defaultdict
from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from .rule import Finding, Rule

_WITHIN = 1800  # seconds
_ASKED = Outcome.APPROVED | Outcome.DENIED


def find(analysis: Analysis) -> Iterator[Finding]:
    time, least = analysis.index.time, analysis.limits.permission_prompts
    asked: dict[int, list[Call]] = defaultdict(list)
    for call in analysis.index.calls:
        if call.outcome & _ASKED and call.effect not in (Effect.ASK, Effect.MODE):
            asked[call.target or call.digest].append(call)
    for calls in asked.values():
        close = (
            last
            for first, last in zip(calls, calls[least - 1 :], strict=False)
            if time[last.row] - time[first.row] <= _WITHIN
        )
        if again := next(close, None):
            denied = sum(bool(each.outcome & Outcome.DENIED) for each in calls)
            evidence = {"action": analysis.session.tool_use(again).summary, "prompts": len(calls), "denied": denied}
            yield Finding(
                again.row, "Asked again and again", f"You were asked {len(calls)} times to allow {{action}}", evidence
            )


RULE = Rule(
    "repeated-permission",
    "notice",
    expected="A permission is asked for once.",
    sees="Three permission prompts for one command or file within 30 minutes. Older clients record only refusals.",
    matters="Each prompt stalls the session until you come back to it.",
    remedy="Allow or deny it for good with /permissions.",
    find=find,
)
