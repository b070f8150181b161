from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from ..analysis.analysis import Analysis
from ..model.index import between
from ..reader.columns import NONE
from ..transcript.entry import Flag, Kind, Refusal
from .rule import Finding, Rule

_ERRORS: dict[Refusal, str] = {
    "too-long": "the conversation has more tokens than the model accepts",
    "too-large": "the request has more bytes than the API accepts",
    "invalid-field": "a field of the request is not valid",
    "request-setup": "the API does not accept a setting that Claude Code sends, so the cause is not in the history",
    "vanished-tool": "the history refers to a tool that is no longer available",
    "document": "a document is not accepted",
    "policy": "the model declines the conversation for policy reasons",
    "unknown": "each got the same error",
    "tool-pairing": "a tool call and its result do not match",
    "thinking": "a thinking block is not accepted",
    "empty-text": "a text block is empty",
    "image": "an image is not accepted",
    "previous-id": "the last reply did not come from the API",
    "encoding": "the request contains invalid characters",
    "other": "the request is invalid",
}
_MIN_PROMPTS = 2
_REPAIR_REMEDY = "`{repair}` writes a copy without the cause."
_SHORTEN_REMEDY = (
    "Run `tipwatch repair {target} --keep-turns 5` to write a copy with only the last turns, or switch to a model "
    "with a larger context window."
)
_HANDOFF_REMEDY = (
    "No repair can help. Rewind to before the errors began, or start a new session from `tipwatch handoff {target}`."
)
_RESTART_REMEDY = (
    "No cause was found in the file. Restart or update Claude Code, and rewind past the error; or start a new "
    "session from `tipwatch handoff {target}`."
)


_SETUP_REMEDY = (
    "Update Claude Code. Behind a gateway or a cloud provider, set CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1. If the "
    "error names a tool, remove that MCP server."
)
_UNPARSABLE_REMEDY = (
    "The model copies its own malformed calls. Rewind to before the first one, or run /compact, or switch with /model."
)


def find(analysis: Analysis) -> Iterator[Finding]:
    yield from _refusals(analysis)
    yield from _unparsable_calls(analysis)


def _unparsable_calls(analysis: Analysis) -> Iterator[Finding]:
    """Yield a finding for each run of prompts that end in an unparsable tool call, with no good call between."""
    index, tree = analysis.index, analysis.tree
    failed = {
        tree.opener[row]: row for row, each in index.failures.items() if each.is_unparsable_call and tree.depth[row]
    }
    runs: list[list[int]] = []
    for row in failed.values():
        if not runs or tree.turns[row] > tree.turns[runs[-1][-1]] + 1 or between(index.calls, runs[-1][-1], row):
            runs.append([])
        runs[-1].append(row)
    for rows in runs:
        if len(rows) >= _MIN_PROMPTS:
            later = range(rows[-1], len(index))
            has_recovered = any(
                index.flags[row] & (Flag.CALLS | Flag.ENDS_TURN) and index.kind[row] == Kind.REPLY for row in later
            )
            yield Finding(
                rows[_MIN_PROMPTS - 1],
                "EVERY PROMPT FAILS",
                f"{len(rows)} prompts in a row ended in a tool call that could not be parsed.",
                {
                    "error": "unparsable-call",
                    "prompts": len(rows),
                    "first_line": index.line[rows[0]],
                    "repair_can_help": False,
                },
                active=not has_recovered and tree.turns[tree.tip] == tree.turns[rows[-1]],
                remedy=_UNPARSABLE_REMEDY,
            )


def _refusals(analysis: Analysis) -> Iterator[Finding]:
    index = analysis.index
    tree = analysis.tree
    refused = [
        ((tree.reply[row], failure.refusal, failure.wording if failure.refusal == "unknown" else 0), row)
        for row, failure in index.failures.items()
        if failure.refusal and tree.depth[row]
    ]
    for (last_reply, refusal, _), run in groupby(refused, itemgetter(0)):
        rows = list({tree.opener[row]: row for _, row in run}.values())  # one row per prompt
        if len(rows) < _MIN_PROMPTS:
            continue
        active = tree.tip == NONE or tree.reply[tree.tip] == last_reply
        repairable = active and _repair_can_help(analysis)
        yield Finding(
            rows[_MIN_PROMPTS - 1],
            "EVERY PROMPT FAILS",
            f"{len(rows)} prompts in a row were refused: {_ERRORS[refusal]}.",
            {"error": refusal, "prompts": len(rows), "first_line": index.line[rows[0]], "repair_can_help": repairable},
            active=active,
            remedy=_remedy(refusal, repairable),
            repair_tip=tree.tip if repairable else NONE,
        )


def _repair_can_help(analysis: Analysis) -> bool:
    tip = analysis.tree.tip
    if tip == NONE or analysis.session.is_subagent:
        return False
    return analysis.repair_plan(tip).request_fix.works


def _remedy(refusal: Refusal, repairable: bool) -> str:
    if repairable:
        return _REPAIR_REMEDY
    if refusal == "request-setup":
        return _SETUP_REMEDY
    if refusal == "policy":
        return _HANDOFF_REMEDY
    return _SHORTEN_REMEDY if refusal == "too-long" else _RESTART_REMEDY


RULE = Rule(
    "stuck",
    "alarm",
    expected="The API accepts the conversation that Claude Code has built.",
    description="The API refused consecutive prompts with the same error, with no real reply in between. Or they each "
    "ended in a tool call that could not be parsed. Usage limits, overload, network errors and sign-in errors do not "
    "count.",
    impact="The cause, in the history or in the setup, is sent with every request, so retrying cannot succeed.",
    remedy="The finding says whether the cause is in the file. If it is, `tipwatch repair {target}` writes a copy "
    "without it. If not, restart or update Claude Code and rewind past the error.",
    find=find,
    affects_whole_session=True,
)
