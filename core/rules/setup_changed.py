from collections.abc import Iterator
from itertools import groupby
from typing import Any

from ..analysis.analysis import Analysis
from ..model.setup import SetupChange
from .rule import Finding, Rule

_ADVICE = {
    "client version": " Pin the version if the session got worse.",
    "betas": " CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1 turns experiments off.",
}


def find(analysis: Analysis) -> Iterator[Finding]:
    unasked = [change for change in analysis.changes if not change.asked and (change.part != "model" or change.restart)]
    versions_seen: set[str] = set()
    for row, together in groupby(unasked, lambda change: change.row):
        evidence: dict[str, Any] = {}
        sentences = []
        for change in together:
            if change.part == "client version":
                if {change.before, change.after} <= versions_seen:
                    continue  # old clients copy earlier entries, each with its own version
                versions_seen |= {change.before, change.after}
            sentences.append(_describe(change, evidence) + _ADVICE.get(change.part, ""))
        if sentences:
            yield Finding(row, "Setup changed", " ".join(sentences), evidence)


def _describe(change: SetupChange, evidence: dict[str, Any]) -> str:
    name = change.part.replace(" ", "_")
    evidence |= {f"{name}_before": change.before, f"{name}_after": change.after}
    if change.part not in ("betas", "tools"):
        return f"The {change.part} changed from {{{name}_before}} to {{{name}_after}}."
    before, after = set(change.before.split()), set(change.after.split())
    moves = {"added": " ".join(sorted(after - before)), "removed": " ".join(sorted(before - after))}
    evidence |= {f"{name}_{how}": names for how, names in moves.items() if names}
    parts = [f"{how} {{{name}_{how}}}" for how, names in moves.items() if names]
    return f"The {change.part} changed: {'; '.join(parts)}."


RULE = Rule(
    "setup-changed",
    "notice",
    expected="The setup changes only when the user changes it.",
    sees="The client version, effort, thinking setting, betas, system prompt or tools changed, or the model did at a "
    "restart. What you asked for is only a mark on the timeline. Older clients record only version and model.",
    matters="If a session is worse than yesterday's, this is what differs.",
    remedy="Compare before and after with `tipwatch compare {target}`. To hold the setup still, pin the client version and "
    "set CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1.",
    find=find,
)
