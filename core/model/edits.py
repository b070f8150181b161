"""Lists the file edits that a session made, directly or through its subagents."""

from collections.abc import Iterable
from typing import NamedTuple

from ..reader.columns import NONE
from ..transcript.content import Content, ToolUse
from ..transcript.effect import Effect
from ..transcript.entry import Call
from .session import Session
from .subagent import SessionFamily, Subagent
from .turns import calls_on


class FileEdit(NamedTuple):
    author: Session  # The session or subagent whose transcript contains the call.
    call: Call
    row: int  # The main session's row for the call, or for the call that started the subagent.
    done_row: int  # The last row that the main session had written when the edit finished.

    @property
    def use(self) -> ToolUse:
        return self.author.tool_use(self.call)

    @property
    def result(self) -> Content:
        return self.author.content(self.call.result)

    @property
    def time(self) -> float:
        return self.author.index.time[self.call.result]


def edits_among(
    family: SessionFamily, calls: Iterable[Call], subagents: Iterable[tuple[int, Subagent]]
) -> list[FileEdit]:
    """Return the successful edits by the given calls and subagents, without duplicates, in order of completion."""
    session = family.session
    edits: dict[int, FileEdit] = {}
    for call in filter(is_edit, calls):
        edits.setdefault(call.id, FileEdit(session, call, call.row, call.result))
    for row, subagent in subagents:
        for call in filter(is_edit, subagent.session.index.calls):
            done_row = max(row, family.row_at_time(subagent.session.index.time[call.result]))
            edits.setdefault(call.id, FileEdit(subagent.session, call, row, done_row))
    return sorted(edits.values(), key=lambda edit: (edit.done_row, edit.author is not session, edit.time))


def all_edits(family: SessionFamily) -> list[FileEdit]:
    """Return the successful edits on every branch of a session, including those of its subagents."""
    return edits_among(family, family.session.index.calls, family.by_row())


def edits_on(family: SessionFamily, tip: int, fork: int = NONE) -> list[FileEdit]:
    """Return the successful edits after `fork` on the path to `tip`, including those of subagents."""
    calls = calls_on(family.session, tip, fork)
    rows = {call.row for call in calls}
    if family.subagents:
        rows.update(family.session.tree.path(tip, fork))
    return edits_among(family, calls, family.started_on(rows))


def by_file(edits: Iterable[FileEdit]) -> dict[int, list[FileEdit]]:
    """Group edits by file key, because the path of one file may be spelled in several ways."""
    grouped: dict[int, list[FileEdit]] = {}
    for edit in edits:
        grouped.setdefault(edit.call.target, []).append(edit)
    return grouped


def one_for_each_file(edits: Iterable[FileEdit]) -> list[FileEdit]:
    return [same_file[0] for same_file in by_file(edits).values()]


def is_edit(call: Call) -> bool:
    return call.effect in Effect.FILE_CHANGES and call.target != 0 and call.succeeded
