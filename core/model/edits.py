"""The changes to files that a session made, itself or through its subagents."""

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
    author: Session  # whose transcript holds the call
    call: Call
    row: int  # in the session itself: the call, or the one that started the subagent
    done_row: int  # in the session itself: the last row that was written by the time it was done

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
    """Those that succeeded, each once, in the order in which they reached the disk."""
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
    """On any branch."""
    return edits_among(family, family.session.index.calls, family.by_row())


def edits_on(family: SessionFamily, tip: int, fork: int = NONE) -> list[FileEdit]:
    """Those after `fork` on the way to `tip`."""
    calls = calls_on(family.session, tip, fork)
    rows = {call.row for call in calls}
    if family.subagents:
        rows.update(family.session.tree.path(tip, fork))
    return edits_among(family, calls, (pair for pair in family.by_row() if pair[0] in rows))


def by_file(edits: Iterable[FileEdit]) -> dict[int, list[FileEdit]]:
    """By each file's key, as its path may be spelled in several ways."""
    grouped: dict[int, list[FileEdit]] = {}
    for edit in edits:
        grouped.setdefault(edit.call.target, []).append(edit)
    return grouped


def one_for_each_file(edits: Iterable[FileEdit]) -> list[FileEdit]:
    return [same_file[0] for same_file in by_file(edits).values()]


def is_edit(call: Call) -> bool:
    return call.effect in Effect.FILE_CHANGES and call.target != 0 and call.succeeded
