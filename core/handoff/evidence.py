"""What a run of calls produced, set against what exists now. Checking only reads."""

from typing import Literal, NamedTuple

from ..model.edits import edits_among
from ..model.subagent import SessionFamily
from ..model.workspace import Workspace
from ..recovery.side_effects import side_effects_among
from ..transcript.entry import Call
from .test_results import check_in

EvidenceState = Literal["edited", "made", "gone", "unconfirmed", "passed", "out of date", "failed", "unknown"]


class Evidence(NamedTuple):
    kind: Literal["file", "commit", "check", "action"]
    what: str
    row: int
    state: EvidenceState  # that a file exists is no proof that the work is in it, so it is only "edited"

    @property
    def is_bad(self) -> bool:
        return self.state in ("gone", "failed")


def gather_evidence(family: SessionFamily, calls: list[Call], workspace: Workspace, last_edit: int) -> list[Evidence]:
    """The files, commits and outside changes of these calls, and the last check among them.

    `last_edit` is the row of the branch's last edit, before which no check says how things stand.
    """
    rows = {call.row for call in calls}
    edits = edits_among(family, calls, (pair for pair in family.by_row() if pair[0] in rows))
    found = []
    for edit in {edit.call.target: edit for edit in edits}.values():
        path = edit.use.target
        found.append(
            Evidence(
                "file", workspace.relative(path), edit.row, "gone" if workspace.has_file(path) is False else "edited"
            )
        )
    for effect in side_effects_among(family, calls, rows):
        is_gone = effect.commit and workspace.has_commit(effect.commit) is False
        state: EvidenceState = "gone" if is_gone else "made" if effect.is_certain else "unconfirmed"
        found.append(Evidence("commit" if effect.commit else "action", effect.what, effect.row, state))
    checks = ((call.row, check) for call in reversed(calls) if (check := check_in(family.session, call)))
    if last := next(checks, None):
        row, check = last
        found.append(
            Evidence(
                "check",
                check.command,
                row,
                "out of date" if check.state == "passed" and row < last_edit else check.state,
            )
        )
    return sorted(found, key=lambda evidence: evidence.row)
