"""The view model of a compaction: its summary, what the summary omits, and what was kept verbatim."""

from typing import NamedTuple

from .. import words
from ..analysis.analysis import Analysis
from ..context.compaction_audit import CompactionAudit
from ..model.session import Session
from ..model.workspace import Workspace

_MAX_SUMMARY_CHARS = 60_000  # Laying out more would delay key presses.


class ListedEntry(NamedTuple):
    row: int
    text: str
    is_pinned: bool


class CompactionView(NamedTuple):
    audit: CompactionAudit
    missing_instructions: list[ListedEntry]
    missing_prompts: list[ListedEntry]
    missing_files: list[ListedEntry]
    kept: list[ListedEntry]
    summary: str


def compaction_view(analysis: Analysis, row: int, pins: list[int]) -> CompactionView:
    session = analysis.session
    audit = analysis.audit(row)
    workspace = Workspace(session.folder)

    def listed(row: int, text: str) -> ListedEntry:
        return ListedEntry(row, words.one_line(text), row in pins)

    return CompactionView(
        audit,
        [listed(prompt.row, prompt.instruction) for prompt in audit.prompts if prompt.instruction],
        [listed(prompt.row, prompt.text) for prompt in audit.prompts if not prompt.instruction],
        [listed(file.row, workspace.relative(file.path)) for file in audit.files],
        [listed(kept, _text_of(session, kept)) for kept in audit.kept],
        words.sanitize(session.content(audit.summary).text[:_MAX_SUMMARY_CHARS]),
    )


def _text_of(session: Session, row: int) -> str:
    content = session.content(row)
    return content.text or content.output or ", ".join(use.summary for use in content.calls) or "(thinking)"
