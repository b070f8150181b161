"""Collects what a series of tool calls produced, and checks whether it still exists. The checks are read-only."""

from typing import Literal, NamedTuple

from ..model.check_results import find_check_result
from ..model.edits import edits_among
from ..model.subagent import SessionFamily
from ..model.workspace import Workspace
from ..recovery.side_effects import side_effects_among
from ..transcript.entry import Call

EvidenceState = Literal["edited", "made", "gone", "unconfirmed", "passed", "out of date", "failed", "unknown"]


class Evidence(NamedTuple):
    kind: Literal["file", "commit", "check", "action"]
    what: str
    row: int
    state: EvidenceState  # An existing file is only "edited", because it may no longer contain the change.

    @property
    def is_bad(self) -> bool:
        return self.state in ("gone", "failed")


def gather_evidence(family: SessionFamily, calls: list[Call], workspace: Workspace, last_edit: int) -> list[Evidence]:
    """Return the files, commits and other side effects of some tool calls, and their last test, lint or build run.

    `last_edit` is the index row of the branch's last edit. A run that passed before that edit is out of date.
    """
    rows = {call.row for call in calls}
    edits = edits_among(family, calls, (pair for pair in family.by_row() if pair[0] in rows))
    found = []
    state: EvidenceState
    for edit in {edit.call.target: edit for edit in edits}.values():
        path = edit.use.target
        state = "gone" if workspace.has_file(path) is False else "edited"
        found.append(Evidence("file", workspace.relative(path), edit.row, state))
    for effect in side_effects_among(family, calls, rows):
        if effect.commit and workspace.has_commit(effect.commit) is False:
            state = "gone"
        else:
            state = "made" if effect.is_certain else "unconfirmed"
        found.append(Evidence("commit" if effect.commit else "action", effect.what, effect.row, state))
    for call in reversed(calls):
        if check := find_check_result(family.session, call):
            state = "out of date" if check.state == "passed" and call.row < last_edit else check.state
            found.append(Evidence("check", check.command, call.row, state))
            break
    return sorted(found, key=lambda evidence: evidence.row)
