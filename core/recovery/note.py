"""Builds the note that tells the model what was asked and done on the branches that a repaired session omits."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from ..analysis.analysis import Analysis
from ..analysis.moves import MoveKind
from ..check.follower import read_sessions
from ..client import folders
from ..model.branches import other_branches
from ..model.edits import edits_on, one_for_each_file
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.turns import user_prompts_on
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..redact.text import escape_client_tags
from ..transcript.entry import Flag, Kind, key_of
from ..words import one_line
from .side_effects import side_effects_on

_INTRODUCTION = (
    "This conversation was repaired with tipwatch, at the user's request. It had split, and what follows "
    "happened on a branch that you cannot see. It is a record: the quoted prompts are the user's own words, and "
    "were answered there. Files may have changed since you saw them, so read them again. Do not reply to this note."
)
DEFAULT_NOTE = "tipwatch set this session to continue from here. Do not reply to this note."
_RESTORED_HEADING = "The user has undone that branch's changes to these working files, even where it committed them:"
_MAX_QUOTED_CHARS = 16_000
_MAX_LIST_ITEMS = 40


class _OtherBranch(NamedTuple):
    family: SessionFamily
    tip: int
    fork: int


class RepairNote(NamedTuple):
    text: str  # Empty if there is nothing to report.
    left_behind: list[int]  # The prompts that are neither in the repaired session nor quoted in the note.


def note_for(
    analysis: Analysis,
    tip: int,
    contains: Callable[[int], bool],
    max_quoted_chars: int = _MAX_QUOTED_CHARS,
    restored_files: Collection[str] = (),
) -> RepairNote:
    """Build the note that tells the model about a repaired session's other branches.

    `contains` returns whether the repaired session has an index row, or a summary of it.
    """
    session = analysis.session
    rewinds = {move.step.previous: move for move in analysis.moves if move.kind is MoveKind.REWIND}
    branches = [
        _OtherBranch(analysis.family, branch.tip, branch.fork)
        for branch in other_branches(session, tip)
        if not contains(branch.tip) and not (branch.tip in rewinds and rewinds[branch.tip].certain)
    ]
    # The user may have withdrawn the prompts of a possible rewind, but its side effects remain either way.
    rows = {row for branch in branches if branch.tip not in rewinds for row in user_prompts_on(session, branch.tip)}
    prompts = [(session, row) for row in sorted(rows) if not contains(row) and not session.tree.leads_to(row, tip)]
    if later := _branch_in_background(analysis):
        branches.append(later)
        moved = later.family.session
        prompts += [(moved, row) for row in user_prompts_on(moved, later.tip) if row > later.fork]
    quoted = _prompts_that_fit(prompts, max_quoted_chars)
    sections = {
        "Done there, and not to be repeated:": _bullet_list(_side_effects(branches)),
        "Files changed there:": _bullet_list(name for name in _files(analysis, branches) if name not in restored_files),
        _RESTORED_HEADING: _bullet_list(iter(restored_files)),
        "The user's prompts there:": [_quote(author.content(row).text) for author, row in quoted],
    }
    parts = [part for heading, lines in sections.items() if lines for part in (heading, *lines)]
    quoted_rows = {row for author, row in quoted if author is session}
    left_behind = [row for row in _all_prompts(analysis) if not contains(row) and row not in quoted_rows]
    return RepairNote("\n\n".join([_INTRODUCTION, *parts]) if parts else "", left_behind)


def _branch_in_background(analysis: Analysis) -> _OtherBranch | None:
    """Return the turns that were added after the conversation was moved to the background, if there are any."""
    moved_as = next(reversed(analysis.index.continuations.values()), "")
    path = folders.find_beside(analysis.session.path, moved_as)
    for moved in read_sessions([path] if path else [], folders.ignore):
        if (tip := moved.tree.tip) != NONE:
            shared = (
                row for row in moved.tree.path(tip) if analysis.index.row_of(key_of(moved.index.uuid(row))) != NONE
            )
            return _OtherBranch(SessionFamily(moved, ()), tip, next(shared, NONE))
    return None


def _prompts_that_fit(prompts: list[tuple[Session, int]], max_chars: int) -> list[tuple[Session, int]]:
    """Return the prompts that fit in the note's size limit, preferring the latest. A prompt is never truncated."""
    fitting = []
    for session, row in reversed(prompts):
        if 0 < (length := len(session.content(row).text)) <= max_chars:
            fitting.append((session, row))
            max_chars -= length
    return fitting[::-1]


def _all_prompts(analysis: Analysis) -> Iterator[int]:
    index = analysis.index
    for row, kind in enumerate(index.kind):
        if (kind == Kind.PROMPT or index.flags[row] & Flag.QUEUED_PROMPT) and analysis.tree.depth[row]:
            yield row


def _side_effects(branches: list[_OtherBranch]) -> Iterator[str]:
    for branch in branches:
        for effect in side_effects_on(*branch):
            yield f"commit {effect.described}" if effect.commit else effect.described


def _files(analysis: Analysis, branches: list[_OtherBranch]) -> Iterator[str]:
    workspace = Workspace(analysis.session.folder)
    for branch in branches:
        edits = one_for_each_file(edits_on(*branch))
        yield from (workspace.relative(edit.use.target) for edit in edits)


def _quote(text: str) -> str:
    return "\n".join(f"> {line}" for line in escape_client_tags(text).split("\n"))


def _bullet_list(items: Iterator[str]) -> list[str]:
    lines = [f"- {escape_client_tags(one_line(item))}" for item in dict.fromkeys(items)]
    if len(lines) > _MAX_LIST_ITEMS:
        lines[:-_MAX_LIST_ITEMS] = [f"- ({len(lines) - _MAX_LIST_ITEMS} earlier ones are not listed)"]
    return ["\n".join(lines)] if lines else []
