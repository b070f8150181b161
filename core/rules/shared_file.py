from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from .. import words
from ..analysis.analysis import Analysis
from ..model.recent_edits import RECENT_SECONDS
from ..model.workspace import Workspace
from .rule import Finding, Rule


def find(analysis: Analysis) -> Iterator[Finding]:
    clock = analysis.inputs.clock
    recent = [each for each in analysis.inputs.shared_files if clock.is_before(each.earlier_edit + RECENT_SECONDS)]
    if analysis.session.is_subagent or not analysis.requests:
        return
    for other, group in groupby(recent, attrgetter("other_session")):
        files = list(group)
        path = Workspace(analysis.session.folder).relative(files[0].path)
        more = f" and {words.count(len(files) - 1, 'more file')}" * (len(files) > 1)
        yield Finding(
            max(analysis.family.row_at_time(files[0].own_edit), 0),
            "Shares a file",
            f"Another open session, {{other_session}}, has also edited {{path}}{more} in the last 30 minutes.",
            {"path": path, "files": len(files), "other_session": other},
            show_under_verdict=True,
        )


RULE = Rule(
    "shared-file",
    "notice",
    expected="One session at a time edits a file.",
    description="This session and another open one, or their subagents, have both edited one file within the last 30 "
    "minutes. Changes that shell commands make are not seen.",
    impact="Each works from its own view of the file, so edits are refused, and a rewind in one can undo the other's.",
    remedy="Let one finish first, or give each its own git worktree with `claude --worktree`.",
    find=find,
)
