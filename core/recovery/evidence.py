"""What a run of calls left behind, checked against what exists now. Checking only reads."""

import re
from typing import Literal, NamedTuple

from ..model.edits import edits_among
from ..model.session import Session
from ..model.subagent import Family
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..transcript.entry import Call, Effect, Outcome
from ..transcript.tool_results import commit_in, link_in

_CHECK = re.compile(
    r"(?:^|[;&|(\n]|\b(?:run|exec|npx)\b|-m\b)[ \t]{0,9}(?:\w+=\S* )*(?:\S{0,200}/)?"
    r"(?:pytest|unittest|tox|mypy|ruff check|jest|vitest|tsc|eslint|rspec|ctest|make"
    r"|(?:npm|pnpm|yarn|bun|cargo|go|dotnet|mvn|gradlew?|mise|just|swift)(?: run)? (?:test|check|build|lint|vet))\b"
)


class Evidence(NamedTuple):
    kind: Literal["file", "commit", "check", "action"]
    what: str
    line: int
    holds: bool | None  # None: it cannot be checked from here

    @property
    def state(self) -> str:
        good, bad = ("passed", "failed") if self.kind == "check" else ("exists", "is gone")
        return {True: good, False: bad, None: "unverified"}[self.holds]


def gather(family: Family, calls: list[Call], workspace: Workspace) -> list[Evidence]:
    """The files, commits and outside changes of these calls, and the last check among them."""
    session = family.session
    line = session.index.line
    found: dict[object, Evidence] = {}
    rows = {call.row for call in calls}
    for edit in edits_among(family, calls, (pair for pair in family.by_row() if pair[0] in rows)):
        if edit.call.target not in found:
            path = edit.use.target
            found[edit.call.target] = Evidence(
                "file", workspace.relative(path), line[edit.row], workspace.has_file(path)
            )
    for call in calls:
        if call.effect in Effect.COMMANDS and call.result != NONE and not call.outcome & Outcome.DENIED:
            command = session.tool_use(call).target
            if _CHECK.search(command):
                found["check"] = Evidence("check", re.sub(r"^cd \S+ && ", "", command), line[call.row], call.succeeded)
        if effect := side_effect(session, call, workspace):
            found[call.id] = effect
    return sorted(found.values(), key=lambda evidence: evidence.line)


def side_effect(session: Session, call: Call, workspace: Workspace | None = None) -> Evidence | None:
    """What a call did that must not be done again, if anything."""
    if call.effect not in (Effect.PUBLISH, Effect.CREATE, Effect.OVERWRITE, Effect.PATCH) or not call.succeeded:
        return None
    use, result, line = session.tool_use(call), session.content(call.result), session.index.line[call.row]
    if call.effect == Effect.PUBLISH and (commit := commit_in(result)):
        pushed = " (and pushed)" if "git push" in use.target else ""
        return Evidence(
            "commit", f"{commit[0]} {commit[1]}{pushed}", line, workspace.has_commit(commit[0]) if workspace else None
        )
    what = use.target.split("\n")[0] if call.effect == Effect.PUBLISH else use.summary
    return Evidence("action", f"{link_in(result)} {what}".strip(), line, None)
