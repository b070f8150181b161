"""Builds the note that tells the model what was asked and done on the branches that a repaired session omits."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ..analysis.analysis import Analysis
from ..analysis.moves import MoveKind
from ..model.branches import Branch, other_branches
from ..model.edits import edits_on, one_for_each_file
from ..model.turns import user_prompts_on
from ..model.workspace import Workspace
from ..redact.text import escape_client_tags
from ..transcript.entry import Flag, Kind
from ..words import one_line
from .side_effects import side_effects_on

_INTRODUCTION = (
    "This conversation was repaired with tipwatch, at the user's request. It had split in two, and what follows "
    "happened on the branch that you cannot see. It is a record: the quoted prompts are the user's own words, and "
    "were answered there. Files may have changed since you saw them, so read them again. Do not reply to this note."
)
DEFAULT_NOTE = "tipwatch set this session to continue from here. Do not reply to this note."
_MAX_QUOTED_CHARS = 16_000
_MAX_LIST_ITEMS = 40


class RepairNote(NamedTuple):
    text: str  # Empty if there is nothing to report.
    left_behind: list[int]  # The prompts that are neither in the repaired session nor quoted in the note.


def note_for(analysis: Analysis, tip: int, contains: Callable[[int], bool]) -> RepairNote:
    """Build the note that tells the model about a repaired session's other branches.

    `contains` returns whether the repaired session has an index row, or a summary of it.
    """
    session = analysis.session
    branches = [
        branch
        for branch in other_branches(session, tip)
        if not _was_rewound(analysis, branch) and not contains(branch.tip)
    ]
    prompts = {row for branch in branches for row in user_prompts_on(session, branch.tip) if not contains(row)}
    on_this_branch = {row for row in prompts if session.tree.leads_to(row, tip)}
    quoted = _prompts_that_fit(analysis, sorted(prompts - on_this_branch))
    sections = {
        "The user's prompts there:": [_quote(session.content(row).text) for row in quoted],
        "Done there, and not to be repeated:": _bullet_list(_side_effects(analysis, branches)),
        "Files changed there:": _bullet_list(_files(analysis, branches)),
    }
    parts = [part for heading, lines in sections.items() if lines for part in (heading, *lines)]
    left_behind = [row for row in _all_prompts(analysis) if not contains(row) and row not in quoted]
    return RepairNote("\n\n".join([_INTRODUCTION, *parts]) if parts else "", left_behind)


def _was_rewound(analysis: Analysis, branch: Branch) -> bool:
    """Return whether the user discarded a branch on purpose, by rewinding."""
    return any(move.kind is MoveKind.REWIND and move.step.previous == branch.tip for move in analysis.moves)


def _prompts_that_fit(analysis: Analysis, prompts: list[int]) -> list[int]:
    """Return the prompts that fit in the note's size limit, preferring the latest. A prompt is never truncated."""
    remaining = _MAX_QUOTED_CHARS
    fitting = []
    for row in reversed(prompts):
        if 0 < (length := len(analysis.session.content(row).text)) <= remaining:
            fitting.append(row)
            remaining -= length
    return fitting[::-1]


def _all_prompts(analysis: Analysis) -> Iterator[int]:
    index = analysis.index
    for row, kind in enumerate(index.kind):
        if (kind == Kind.PROMPT or index.flags[row] & Flag.QUEUED_PROMPT) and analysis.tree.depth[row]:
            yield row


def _side_effects(analysis: Analysis, branches: list[Branch]) -> Iterator[str]:
    for branch in branches:
        for effect in side_effects_on(analysis.family, branch.tip, branch.fork):
            yield f"commit {effect.what}" if effect.commit else effect.described


def _files(analysis: Analysis, branches: list[Branch]) -> Iterator[str]:
    workspace = Workspace(analysis.session.folder)
    for branch in branches:
        edits = one_for_each_file(edits_on(analysis.family, branch.tip, branch.fork))
        yield from (workspace.relative(edit.use.target) for edit in edits)


def _quote(text: str) -> str:
    return "\n".join(f"> {line}" for line in escape_client_tags(text).split("\n"))


def _bullet_list(items: Iterator[str]) -> list[str]:
    lines = [f"- {escape_client_tags(one_line(item))}" for item in dict.fromkeys(items)]
    if len(lines) > _MAX_LIST_ITEMS:
        lines[:-_MAX_LIST_ITEMS] = [f"- ({len(lines) - _MAX_LIST_ITEMS} earlier ones are not listed)"]
    return ["\n".join(lines)] if lines else []
