from collections.abc import Iterator

from ..analysis.analysis import Analysis
from ..analysis.repeats import Repeats
from ..model.index import any_between
from ..transcript.entry import Outcome
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    repeats = Repeats(analysis)
    for position in repeats.candidates():
        call = index.calls[position]
        if call.outcome & Outcome.DENIED:
            continue
        original = repeats.original_of(call, position, call.row)
        if original is None:
            continue
        lapse = "a compaction" if any_between(analysis.compactions, original.row, call.row) else "a resume"
        line = index.line[original.row]
        yield Finding(
            call.row,
            "WORK DONE TWICE",
            f"After {lapse}, the model repeated what it had finished on line {line:,}: {{action}}",
            {"action": analysis.session.tool_use(call).summary, "first_line": line},
        )


RULE = Rule(
    "repeated-work",
    "warning",
    expected="Finished work is not done again after a compaction or resume.",
    description="Within ten tool calls of a compaction or resume, the model repeated a commit, push, pull request, "
    "deploy, MCP create call or identical edit that had succeeded, with no prompt or edit in between.",
    impact="The model has forgotten what it finished. Side effects happen twice, and more repeats may follow.",
    remedy="Undo the duplicate, and tell the model what is done: `tipwatch handoff {target}` lists it.",
    find=find,
)
