"""Extracts a session's goal and open work from its prompts, plans, summaries and replies."""

import re
from itertools import islice
from typing import NamedTuple

from ..context.compaction_audit import summary_of
from ..context.summary_match import content_words
from ..model.in_context import InContext
from ..model.session import Session
from ..model.turns import calls_on, user_prompts_on
from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Kind

_MIN_REQUEST_WORDS = 4
_SECTION = r"(?ims)^[#*\s\d.]*(?:{names})[*:\s]*$(.*?)(?=^[#*\s]*\d+\.[ *]*[A-Z][^\n]{{3,60}}:[*\s]*$|^#+ |\Z)"
_INTENT = re.compile(_SECTION.format(names="primary request and intent|primary request|goal"))
_PENDING = re.compile(_SECTION.format(names="pending tasks|next|open|to do"))
_MAX_REPLIES_SEARCHED = 12
_LONG_REPLY_CHARS = 120


class Plan(NamedTuple):
    row: int
    text: str
    is_approved: bool


class CompactionSummary(NamedTuple):
    """Contains the goal and pending-work sections of a compaction summary."""

    row: int
    intent: str
    pending: str


def latest_plan(session: Session, tip: int) -> Plan | None:
    """Return a branch's latest plan, from plan mode or from a prompt that passes a plan to a fresh context."""
    flags = session.index.flags
    plans = [
        Plan(row, session.content(row).text, True)
        for row in user_prompts_on(session, tip)
        if session.index.kind[row] == Kind.PROMPT and flags[row] & Flag.FRESH
    ]
    for call in calls_on(session, tip):
        if call.effect == Effect.MODE and (text := session.tool_use(call).plan or session.content(call.result).plan):
            plans.append(Plan(call.row, text, call.succeeded))
    return max(plans, default=None)


def latest_summary(session: Session, tip: int) -> CompactionSummary | None:
    compaction = InContext(session, tip).compaction
    row = summary_of(session, compaction) if compaction != NONE else NONE
    if row == NONE:
        return None
    text = session.content(row).text
    return CompactionSummary(row, _last_section(_INTENT, text), _last_section(_PENDING, text))


def _last_section(pattern: re.Pattern[str], text: str) -> str:
    sections: list[str] = pattern.findall(text)
    return sections[-1].strip("\n") if sections else ""


def first_long_reply(session: Session, tip: int) -> int:
    """Return the index row of the model's first long reply, which usually restates the task, or NONE."""
    index = session.index
    rows = (row for row in reversed(list(session.tree.path(tip))) if index.flags[row] & Flag.TEXT)
    for row in islice(rows, _MAX_REPLIES_SEARCHED):
        if len(session.content(row).text) > _LONG_REPLY_CHARS:
            return row
    return NONE


def answers_on(session: Session, tip: int) -> list[tuple[int, str, str]]:
    """Return the index row, question and answer for each question that the user answered on a branch.

    After a slash command, these answers are often the only statement of the goal.
    """
    results = (call.result for call in calls_on(session, tip) if call.effect == Effect.ASK and call.succeeded)
    return [(row, question, answer) for row in results for question, answer in session.content(row).answers]


def is_substantive_prompt(session: Session, row: int) -> bool:
    """Return whether a prompt states a request. "Yes" and "go on" do not; a slash command does."""
    prompt = session.content(row).prompt
    is_a_command = session.index.kind[row] == Kind.COMMAND and not prompt.text.startswith("!")
    return prompt.source == "person" and (is_a_command or len(content_words(prompt.text[:2000])) >= _MIN_REQUEST_WORDS)
