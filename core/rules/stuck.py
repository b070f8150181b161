from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from ..analysis.analysis import Analysis
from ..reader.columns import NONE
from ..transcript.entry import Refusal
from .rule import Finding, Rule

_ERRORS: dict[Refusal, str] = {
    "too-long": "the conversation has more tokens than the model takes",
    "too-large": "the request has more bytes than the API takes",
    "invalid-field": "a field in the history is not valid",
    "vanished-tool": "the history refers to a tool that is gone",
    "document": "a document is not accepted",
    "policy": "the model declines the conversation on policy",
    "unknown": "each got the same error",
    "tool-pairing": "a tool call and its result do not match",
    "thinking": "a thinking block is not accepted",
    "empty-text": "a text block is empty",
    "image": "an image is not accepted",
    "previous-id": "the last reply was never a real one",
    "encoding": "the request holds broken text",
    "other": "the request is invalid",
}
_LEAST_PROMPTS = 2
_REPAIR = "`{repair}` writes a copy without the cause."
_SHORTEN = (
    "Run `tipwatch repair {target} --keep-turns 5` to write a copy with only the last turns, or switch to a model "
    "with a larger context window."
)
_HAND_OVER = "No repair can help. Rewind to before it began, or start afresh from `tipwatch handoff {target}`."
_RESTART = (
    "No cause was found in the file. Restart or update Claude Code, and rewind past the error; or start afresh from "
    "`tipwatch handoff {target}`."
)


def find(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    tree = analysis.tree
    refused = [
        ((tree.reply[row], failure.refusal, failure.wording if failure.refusal == "unknown" else 0), row)
        for row, failure in index.failures.items()
        if failure.refusal and tree.depth[row]
    ]
    for (last_reply, refusal, _), run in groupby(refused, itemgetter(0)):
        rows = list({tree.opener[row]: row for _, row in run}.values())  # one a prompt
        if len(rows) < _LEAST_PROMPTS:
            continue
        active = tree.tip == NONE or tree.reply[tree.tip] == last_reply
        repairable = active and _repair_cures(analysis)
        yield Finding(
            rows[_LEAST_PROMPTS - 1],
            "EVERY PROMPT FAILS",
            f"{len(rows)} prompts in a row were refused: {_ERRORS[refusal]}.",
            {"error": refusal, "prompts": len(rows), "first_line": index.line[rows[0]], "repair_can_help": repairable},
            active=active,
            remedy=_remedy(refusal, repairable),
            repair_tip=tree.tip if repairable else NONE,
        )


def _repair_cures(analysis: Analysis) -> bool:
    tip = analysis.tree.tip
    if tip == NONE or analysis.session.is_subagent:
        return False
    return analysis.repair_plan(tip).request_fix.works


def _remedy(refusal: Refusal, repairable: bool) -> str:
    if repairable:
        return _REPAIR
    if refusal == "policy":
        return _HAND_OVER
    return _SHORTEN if refusal == "too-long" else _RESTART


RULE = Rule(
    "stuck",
    "alarm",
    expected="The API accepts the conversation that the client has built.",
    sees="The API refused prompt after prompt with the same error, and no real reply came between. Limits, "
    "overload, the network and signing in do not count.",
    matters="Something in the history is sent with every request, so trying again cannot succeed.",
    remedy="The finding says whether the cause is in the file. If it is, `tipwatch repair {target}` writes a copy without "
    "it. If not, restart or update the client and rewind past the error.",
    find=find,
)
