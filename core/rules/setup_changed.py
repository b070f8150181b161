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
    unrequested = [
        change for change in analysis.changes if not change.asked and (change.part != "model" or change.restart)
    ]
    versions_seen: set[str] = set()
    for row, simultaneous in groupby(unrequested, lambda change: change.row):
        evidence: dict[str, Any] = {}
        sentences = []
        for change in simultaneous:
            if change.part == "client version":
                if {change.before, change.after} <= versions_seen:
                    continue  # Old clients copy earlier entries, each with its original version.
                versions_seen |= {change.before, change.after}
            sentences.append(_describe(change, evidence) + _ADVICE.get(change.part, ""))
        if sentences:
            yield Finding(row, "Setup changed", " ".join(sentences), evidence)


def _describe(change: SetupChange, evidence: dict[str, Any]) -> str:
    name = change.part.replace(" ", "_")
    evidence |= {f"{name}_before": change.before, f"{name}_after": change.after}
    if change.part not in ("betas", "tools"):
        label = "Claude Code version" if change.part == "client version" else change.part
        return f"The {label} changed from {{{name}_before}} to {{{name}_after}}."
    before, after = set(change.before.split()), set(change.after.split())
    differences = {"added": " ".join(sorted(after - before)), "removed": " ".join(sorted(before - after))}
    evidence |= {f"{name}_{how}": names for how, names in differences.items() if names}
    parts = [f"{how} {{{name}_{how}}}" for how, names in differences.items() if names]
    return f"The {change.part} changed: {'; '.join(parts)}."


RULE = Rule(
    "setup-changed",
    "notice",
    expected="The setup changes only when the user changes it.",
    description="The Claude Code version, effort, thinking setting, betas, system prompt or tools changed, or the "
    "model changed at a restart. A change that you asked for is only marked on the timeline. Older Claude Code "
    "versions record only the version and model.",
    impact="If a session performs worse than it did yesterday, these changes show what is different.",
    remedy="Compare before and after with `tipwatch compare {target}`. To keep the setup stable, pin the Claude Code "
    "version and set CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1.",
    find=find,
)
