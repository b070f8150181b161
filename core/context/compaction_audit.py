"""Reports what a compaction kept, and which prompts and edited files its summary omits."""

from typing import NamedTuple

from .. import words
from ..model.edits import edits_on
from ..model.in_context import InContext, kept_by
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.turns import user_prompts_on
from ..reader.columns import NONE
from ..transcript.entry import Kind
from .size import context_size
from .summary_match import SummaryMatcher, standing_instructions

_SUMMARY_SEARCH_ROWS = 60


class MissingPrompt(NamedTuple):
    row: int
    instruction: str  # A standing instruction from the prompt that the summary omits, or "".


class MissingFile(NamedTuple):
    row: int  # The row of the file's last edit.
    path: str


class CompactionAudit(NamedTuple):
    row: int
    automatic: bool
    before: int
    after: int  # 0 if not known yet.
    summary: int  # The summary's row, or NONE.
    kept: tuple[int, ...] = ()
    prompts: tuple[MissingPrompt, ...] = ()  # Prompts with standing instructions come first.
    files: tuple[MissingFile, ...] = ()

    @property
    def sizes(self) -> str:
        return f"{words.tokens(self.before)} → {words.tokens(self.after) if self.after else '?'}"

    @property
    def finding(self) -> str:
        if self.summary == NONE:
            return "It has no summary."
        counts = ((len(self.prompts), "prompt"), (len(self.files), "edited file"))
        missing = " and ".join(words.count(number, noun) for number, noun in counts if number)
        return f"Not in the summary: {missing}." if missing else "The summary mentions each prompt and edited file."


def summary_of(session: Session, compaction: int) -> int:
    index = session.index
    for row in range(compaction, min(compaction + _SUMMARY_SEARCH_ROWS, len(index))):
        if index.kind[row] == Kind.SUMMARY and session.tree.leads_to(compaction, row):
            return row
    return NONE


def audit_of(family: SessionFamily, compaction: int, first_request_tokens: int) -> CompactionAudit:
    """Return a compaction's sizes, the messages that it kept and what its summary omits.

    The size afterwards comes from the next request if possible, because Claude Code's own figure excludes the system
    prompt and other setup.
    """
    session = family.session
    recorded = session.index.compactions[compaction]
    before = recorded.before or context_size(session, session.tree.up[compaction])
    summary = summary_of(session, compaction)
    after = first_request_tokens or context_size(session, max(compaction, summary)) or recorded.after
    audit = CompactionAudit(compaction, recorded.automatic, before, after, summary)
    if summary == NONE:
        return audit
    missing = session.cached(("audit", compaction, len(family.subagents)), lambda: _find_omissions(family, audit))
    return missing._replace(after=audit.after)


def _find_omissions(family: SessionFamily, audit: CompactionAudit) -> CompactionAudit:
    session = family.session
    summary = SummaryMatcher(session.content(audit.summary).text)
    kept = kept_by(session, audit.row)
    end = session.tree.up[audit.row]
    previous = InContext(session, end).compaction
    prompts = []
    prompt_rows = user_prompts_on(session, end) if end != NONE else []
    for row in prompt_rows:
        if row in kept or session.content(row).prompt.source != "person":
            continue
        omitted = [each for each in _instructions_in(session, row) if not summary.repeats(each)]
        # For prompts that an earlier compaction already summarised, only standing instructions still matter.
        if omitted or (row > previous and not summary.mentions(session.content(row).text)):
            prompts.append(MissingPrompt(row, omitted[0] if omitted else ""))
    edits = edits_on(family, end, previous) if end != NONE else []
    last_edits = {edit.call.target: edit for edit in edits}.values()
    files = [MissingFile(edit.row, edit.use.target) for edit in last_edits if edit.row not in kept]
    return audit._replace(
        kept=tuple(row for row in kept if session.index.kind[row] <= Kind.LAST_SPOKEN),
        prompts=tuple(sorted(prompts, key=lambda prompt: not prompt.instruction)),
        files=tuple(file for file in files if not summary.names(file.path)),
    )


def _instructions_in(session: Session, row: int) -> list[str]:
    return session.cached(("instructions", row), lambda: standing_instructions(session.content(row).text))
