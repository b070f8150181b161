from collections import defaultdict
from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from .rule import Finding, Rule

_PERIOD_SECONDS = 1800
_ASKED = Outcome.APPROVED | Outcome.DENIED


def find(analysis: Analysis) -> Iterator[Finding]:
    time = analysis.index.time
    min_prompts = analysis.limits.permission_prompts
    asked: dict[int, list[Call]] = defaultdict(list)
    for call in analysis.index.calls:
        if call.outcome & _ASKED and call.effect not in (Effect.ASK, Effect.MODE):
            asked[call.target or call.digest].append(call)
    for calls in asked.values():
        within_period = (
            last
            for first, last in zip(calls, calls[min_prompts - 1 :], strict=False)
            if time[last.row] - time[first.row] <= _PERIOD_SECONDS
        )
        if repeated_call := next(within_period, None):
            denied = sum(bool(each.outcome & Outcome.DENIED) for each in calls)
            evidence = {
                "action": analysis.session.tool_use(repeated_call).summary,
                "prompts": len(calls),
                "denied": denied,
            }
            yield Finding(
                repeated_call.row,
                "Asked again and again",
                f"You were asked {len(calls)} times to allow {{action}}",
                evidence,
            )


RULE = Rule(
    "repeated-permission",
    "notice",
    expected="A permission is asked for once.",
    description="Three permission prompts for one command or file within 30 minutes. Older Claude Code versions "
    "record only denials.",
    impact="Each prompt stalls the session until you come back to it.",
    remedy="Allow or deny it permanently with /permissions.",
    find=find,
)
