from collections.abc import Iterator

from .. import words
from ..analysis.analysis import Analysis
from ..analysis.loops import LoopKind, find_loops
from ..model.index import between
from .rule import Finding, Rule

# The headline, the message and the remedy.
_WORDING: dict[LoopKind, tuple[str, str, str]] = {
    "calls": (
        "CALLS ARE LOOPING",
        "{repeats} tool calls repeated with unchanged results and no edit in between, starting with {call}.",
        "Press Esc in that session, and tell the model what to do instead.",
    ),
    "stop hook": (
        "STOP HOOK IS LOOPING",
        "A Stop hook sent one turn back {repeats} times, with no edit in between.",
        "Press Esc in that session. Fix what the hook asks for, or make it exit 0 when `stop_hook_active` is true.",
    ),
    "timer": (
        "TIMER REWRITES THE CACHE",
        "A timer started {repeats} turns on an expired cache, with no prompt from you in between.",
        "Ask the session to cancel the scheduled task, or run the task in a new session with a small context.",
    ),
    "subagents": (
        "SUBAGENTS ARE MULTIPLYING",
        "Subagents started {repeats} more subagents of their own.",
        "Press Esc in that session, stop the background agents in /tasks, and ask for the work without nested agents.",
    ),
}


def find(analysis: Analysis) -> Iterator[Finding]:
    for loop in find_loops(analysis):
        headline, message, remedy = _WORDING[loop.kind]
        evidence: dict[str, object] = {
            "loop": loop.kind,
            "repeats": loop.repeats,
            "requests": loop.requests,
            "tokens_spent": loop.tokens,
        }
        evidence["last_line"] = analysis.index.line[loop.last]
        if loop.kind == "calls":
            evidence["call"] = analysis.session.tool_use(
                between(analysis.index.calls, loop.first, loop.first)[0]
            ).summary
        spent = f" That took {words.count(loop.requests, 'request')} and {words.tokens(loop.tokens)} tokens."
        yield Finding(loop.first, headline, message + spent, evidence, active=loop.is_ongoing, remedy=remedy)


RULE = Rule(
    "runaway",
    "warning",
    expected="A session that keeps making requests makes progress.",
    description="One call got the same result 5 times within 12 calls; a Stop hook blocked one turn 5 times; a timer "
    "started 20 turns on an expired cache with no prompt from you; or subagents started 20 subagents of their own. "
    "Polling does not count, and neither does repeating after an edit. It clears when the loop ends.",
    impact="Claude Code does not stop such a loop, and every round pays for the whole context again.",
    remedy="Press Esc in that session. The finding says what to change, and `tipwatch usage {target}` shows the cost.",
    find=find,
)
