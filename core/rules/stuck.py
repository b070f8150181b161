from collections.abc import Iterator
from itertools import groupby

from ..analysis.analysis import Analysis
from ..transcript.entry import Flag, Kind, Refusal
from .rule import Finding, Rule

_ERRORS: dict[Refusal, str] = {
    "too-long": "the request is too long",
    "tool-pairing": "a tool call and its result do not match",
    "thinking": "a thinking block is not accepted",
    "empty-text": "a text block is empty",
    "image": "an image is not accepted",
    "previous-id": "the last reply was never a real one",
    "encoding": "the request holds broken text",
    "other": "the request is invalid",
}
_DEFECTS: dict[Refusal, int] = {"thinking": Flag.UNSIGNED, "empty-text": Flag.BLANK, "image": Flag.IMAGE}
_OTHERWISE: dict[Refusal, str] = {"too-long": "rewind or pick a larger window, then compact"}


def find(analysis: Analysis) -> Iterator[Finding]:
    index, tree = analysis.index, analysis.tree
    refused = [(row, failure.refusal) for row, failure in index.failures.items() if failure.refusal and tree.depth[row]]
    for (reply, refusal), run in groupby(refused, lambda pair: (tree.reply[pair[0]], pair[1])):
        rows = list({tree.opener[row]: row for row, _ in run}.values())  # one a prompt
        if len(rows) < 2:
            continue
        active = tree.reply[tree.tip] == reply if tree.tip >= 0 else True
        mendable = active and _mendable(analysis, refusal, rows[-1])
        otherwise = _OTHERWISE.get(refusal, "restart or update Claude Code, then rewind")
        advice = "Repair can remove the cause." if mendable else f"Repair cannot help: {otherwise}."
        yield Finding(
            rows[1],
            "EVERY PROMPT FAILS",
            f"{len(rows)} prompts in a row were refused: {_ERRORS[refusal]}." + f" {advice}" * active,
            {"error": refusal, "prompts": len(rows), "first_line": index.line[rows[0]], "repair_can_help": mendable},
            active=active,
        )


def _mendable(analysis: Analysis, refusal: Refusal, row: int) -> bool:
    """Whether the file holds the defect that the error names. Often only the running process has it."""
    index, start = analysis.index, analysis.compactions[-1] if analysis.compactions else 0
    if refusal == "tool-pairing":
        calls = {call.id for call in index.calls if call.row >= start}
        return calls != {call_id for _, call_id in index.results(start, len(index))}
    if refusal in _DEFECTS:
        return any(index.flags[at] & _DEFECTS[refusal] and index.kind[at] != Kind.ERROR for at in range(start, row))
    return refusal in ("previous-id", "encoding")


RULE = Rule(
    "stuck",
    "alarm",
    sees="The API refused prompt after prompt with the same error, and no real reply came between. Rate limits, "
    "overload and network errors do not count.",
    matters="Something in the history is sent with every request, so trying again cannot succeed.",
    remedy="The finding says whether the cause is in the file. If it is, `tipwatch repair` writes a copy without "
    "it. If not, restart or update the client and rewind past the error.",
    find=find,
)
