"""Reports what a compaction kept, and which prompts and edited files its summary omits."""

from itertools import pairwise
from typing import NamedTuple

from .. import words
from ..client.folders import is_client_note
from ..model.edits import edits_on
from ..model.in_context import InContext, kept_by
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.user_words import user_words_on
from ..reader.columns import NONE
from ..transcript.entry import Kind
from .size import context_size
from .summary_match import SummaryMatcher, own_text, standing_instructions

_SUMMARY_SEARCH_ROWS = 60


class MissingPrompt(NamedTuple):
    row: int
    instruction: str  # A standing instruction from the prompt that the summary omits, or "".
    text: str = ""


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
    in_other_language: int = 0  # The prompts that cannot be compared with the summary.

    @property
    def sizes(self) -> str:
        return f"{words.tokens(self.before)} → {words.tokens(self.after) if self.after else '?'}"

    @property
    def finding(self) -> str:
        if self.summary == NONE:
            return "It has no summary."
        counts = ((len(self.prompts), "prompt"), (len(self.files), "edited file"))
        missing = " and ".join(words.count(number, noun) for number, noun in counts if number)
        sentences = [f"Not in the summary: {missing}."] * bool(missing)
        if self.in_other_language:
            prompts = words.count(self.in_other_language, "prompt")
            sentences.append(f"Cannot tell whether it has {prompts} in another language.")
        return " ".join(sentences) or "No prompt or edited file was found missing from the summary."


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
    prompts = _audit_prompts(session, compaction)
    files = session.cached(("audit", compaction, len(family.subagents)), lambda: _missing_files(family, audit))
    kept = tuple(row for row in kept_by(session, compaction) if session.index.kind[row] <= Kind.LAST_SPOKEN)
    return audit._replace(kept=kept, prompts=prompts.missing, files=files, in_other_language=prompts.in_other_language)


class _PromptAudit(NamedTuple):
    missing: tuple[MissingPrompt, ...] = ()
    in_other_language: int = 0
    instructions_kept: tuple[MissingPrompt, ...] = ()  # The next summary is checked for these.


def _audit_prompts(session: Session, compaction: int) -> _PromptAudit:
    """Check a summary for what the user said since the previous one, and for the instructions that that one kept."""
    audits: dict[int, _PromptAudit] = session.cached("prompt audits", lambda: {NONE: _PromptAudit()})
    chain = [compaction]
    while chain[-1] not in audits:
        chain.append(_previous_compaction(session, chain[-1]))
    for previous, row in pairwise(reversed(chain)):
        audits[row] = _compare(session, row, previous, audits[previous].instructions_kept)
    return audits[compaction]


def _previous_compaction(session: Session, compaction: int) -> int:
    end = session.tree.up[compaction]
    root = session.tree.root[end] if end != NONE else NONE
    previous = root if root in session.index.compactions else InContext(session, end).compaction
    return previous if previous < compaction else NONE


def _compare(session: Session, compaction: int, previous: int, inherited: tuple[MissingPrompt, ...]) -> _PromptAudit:
    summary = SummaryMatcher(session.content(summary_of(session, compaction)).text)
    kept = kept_by(session, compaction)
    instructions = list(inherited)
    unmentioned = []
    for said in user_words_on(session, session.tree.up[compaction], previous):
        if said.kind in ("prompt", "refusal", "answer"):
            own = [MissingPrompt(said.row, each, said.text) for each in standing_instructions(said.text)]
            instructions += own
            if said.kind != "answer" and said.row not in kept and not summary.mentions(own_text(said.text)):
                unmentioned.append(MissingPrompt(said.row, "", said.text))
    lost = [each for each in instructions if each.row not in kept and not summary.repeats(each.instruction)]
    by_row = {each.row: each for each in (*unmentioned, *reversed(lost))}.values()
    missing = [each for each in by_row if summary.shares_language_with(each.text)]
    return _PromptAudit(
        tuple(sorted(missing, key=lambda prompt: (not prompt.instruction, prompt.row))),
        len(by_row) - len(missing),
        tuple(each for each in instructions if each not in lost),
    )


def _missing_files(family: SessionFamily, audit: CompactionAudit) -> tuple[MissingFile, ...]:
    session = family.session
    summary = SummaryMatcher(session.content(audit.summary).text)
    kept = kept_by(session, audit.row)
    end = session.tree.up[audit.row]
    edits = edits_on(family, end, _previous_compaction(session, audit.row)) if end != NONE else []
    last_edits = {edit.call.target: edit for edit in edits}.values()
    files = (MissingFile(edit.row, edit.use.target) for edit in last_edits if edit.row not in kept)
    return tuple(file for file in files if not summary.names(file.path) and not is_client_note(file.path))
