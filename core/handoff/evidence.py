"""Collects what a series of tool calls produced, and checks whether it still exists. The checks are read-only."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ..client.folders import is_client_note
from ..model.check_results import find_check_result
from ..model.edits import edits_among
from ..model.subagent import SessionFamily
from ..model.workspace import Workspace
from ..recovery.outcomes import HAPPENED, SideEffect
from ..transcript.entry import Call

EvidenceState = Literal[
    "edited", "made", "gone", "unconfirmed", "replaced", "passed", "out of date", "failed", "unknown"
]


class Evidence(NamedTuple):
    kind: Literal["file", "commit", "check", "action"]
    what: str
    row: int
    state: EvidenceState  # An existing file is only "edited", because it may no longer contain the change.

    @property
    def is_bad(self) -> bool:
        return self.state in ("gone", "failed")


def gather_evidence(
    family: SessionFamily,
    calls: list[Call],
    effects: Mapping[int, list[SideEffect]],
    workspace: Workspace,
    last_edit: int,
) -> list[Evidence]:
    """Return the files, commits and other side effects of some tool calls, and their last test, lint or build run.

    `effects` are the branch's side effects by row. A run that passed before the row `last_edit` is out of date.
    """
    rows = {call.row for call in calls}
    edits = edits_among(family, calls, family.started_on(rows))
    found = []
    state: EvidenceState
    for edit in {edit.call.target: edit for edit in edits if not is_client_note(edit.use.target)}.values():
        path = edit.use.target
        state = "gone" if workspace.has_file(path) is False else "edited"
        found.append(Evidence("file", workspace.relative(path), edit.row, state))
    for effect in (effect for row in sorted(rows) for effect in effects.get(row, ())):
        if effect.state in ("amended", "reset"):
            state = "replaced"
        elif effect.commit and workspace.has_commit(effect.commit) is False:
            state = "gone"
        else:
            state = "made" if effect.state in HAPPENED else "unconfirmed"
        found.append(Evidence("commit" if effect.category == "Commits" else "action", effect.what, effect.row, state))
    for call in reversed(calls):
        if check := find_check_result(family.session, call):
            state = "out of date" if check.state == "passed" and call.row < last_edit else check.state
            found.append(Evidence("check", check.command, call.row, state))
            break
    return sorted(found, key=lambda evidence: evidence.row)
