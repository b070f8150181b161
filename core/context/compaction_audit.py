"""What one compaction kept, and what its summary does not mention."""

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

_ROWS_TO_A_SUMMARY = 60


class MissingPrompt(NamedTuple):
    row: int
    instruction: str  # the standing instruction in it that the summary lacks, or ""


class MissingFile(NamedTuple):
    row: int  # of its last edit
    path: str


class CompactionAudit(NamedTuple):
    row: int
    automatic: bool
    before: int
    after: int  # 0: not known yet
    summary: int  # its row, or NONE
    kept: tuple[int, ...] = ()
    prompts: tuple[MissingPrompt, ...] = ()  # standing instructions first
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
        return f"Not in the summary: {missing}." if missing else "The summary touches on each prompt and edited file."


def summary_of(session: Session, compaction: int) -> int:
    index = session.index
    near = range(compaction, min(compaction + _ROWS_TO_A_SUMMARY, len(index)))
    return next(
        (row for row in near if index.kind[row] == Kind.SUMMARY and session.tree.leads_to(compaction, row)), NONE
    )


def audit_of(family: SessionFamily, compaction: int, first_request_tokens: int) -> CompactionAudit:
    """The first request after it gives the true size: the client's own figure leaves out the setup."""
    session = family.session
    facts = session.index.compactions[compaction]
    before = facts.before or context_size(session, session.tree.up[compaction])
    summary = summary_of(session, compaction)
    after = first_request_tokens or context_size(session, max(compaction, summary)) or facts.after
    audit = CompactionAudit(compaction, facts.automatic, before, after, summary)
    if summary == NONE:
        return audit
    missing = session.remember(("audit", compaction, len(family.subagents)), lambda: _compare(family, audit))
    return missing._replace(after=audit.after)


def _compare(family: SessionFamily, audit: CompactionAudit) -> CompactionAudit:
    session = family.session
    summary = SummaryMatcher(session.content(audit.summary).text)
    kept = kept_by(session, audit.row)
    end = session.tree.up[audit.row]
    previous = InContext(session, end).compaction
    prompts = []
    for row in user_prompts_on(session, end) if end != NONE else ():
        if row in kept or session.content(row).prompt.source != "person":
            continue
        lacking = [each for each in _instructions_in(session, row) if not summary.repeats(each)]
        # Of what an earlier compaction has summed up, only standing instructions still matter.
        if lacking or (row > previous and not summary.mentions(session.content(row).text)):
            prompts.append(MissingPrompt(row, lacking[0] if lacking else ""))
    edits = edits_on(family, end, previous) if end != NONE else []
    last_edits = {edit.call.target: edit for edit in edits}.values()
    files = [MissingFile(edit.row, edit.use.target) for edit in last_edits if edit.row not in kept]
    return audit._replace(
        kept=tuple(row for row in kept if session.index.kind[row] <= Kind.LAST_SPOKEN),
        prompts=tuple(sorted(prompts, key=lambda prompt: not prompt.instruction)),
        files=tuple(file for file in files if not summary.names(file.path)),
    )


def _instructions_in(session: Session, row: int) -> list[str]:
    return session.remember(("instructions", row), lambda: standing_instructions(session.content(row).text))
