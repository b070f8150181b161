"""What a session set out to do, and what it left open, in its own words."""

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

_LEAST_WORDS = 4
_SECTION = r"(?ims)^[#*\s\d.]*(?:{names})[*:\s]*$(.*?)(?=^[#*\s]*\d+\.[ *]*[A-Z][^\n]{{3,60}}:[*\s]*$|^#+ |\Z)"
_INTENT = re.compile(_SECTION.format(names="primary request and intent|primary request|goal"))
_PENDING = re.compile(_SECTION.format(names="pending tasks|next|open|to do"))
_OFFER = re.compile(
    r"(?i)\b(?:let me know|say the word|(?:when|if) you say|tell me (?:if|which|when|whether)"
    r"|if you(?:'d| would)? (?:want|like)|ready (?:to (?:push|commit|merge|open|create)|for the next))\b"
)
_LAST_PARAGRAPHS = 2
_REPLIES_SEARCHED = 12
_SOME_LENGTH = 120  # characters


class Plan(NamedTuple):
    row: int
    text: str
    is_approved: bool


class CompactionSummary(NamedTuple):
    """The latest summary's."""

    row: int
    intent: str
    pending: str


def latest_plan(session: Session, tip: int) -> Plan | None:
    """From plan mode, or from the prompt that carries a plan into a fresh context."""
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
    intent, pending = (next(reversed(pattern.findall(text)), "").strip("\n") for pattern in (_INTENT, _PENDING))
    return CompactionSummary(row, intent, pending)


def first_long_reply(session: Session, tip: int) -> int:
    """The model's first reply of some length, which tends to say what it took the task to be."""
    index = session.index
    rows = (row for row in reversed(list(session.tree.path(tip))) if index.flags[row] & Flag.TEXT)
    return next((row for row in islice(rows, _REPLIES_SEARCHED) if len(session.content(row).text) > _SOME_LENGTH), NONE)


def answers_on(session: Session, tip: int) -> list[tuple[int, str, str]]:
    """The row, the question and the user's answer. After a slash command, the goal is often told only here."""
    results = (call.result for call in calls_on(session, tip) if call.effect == Effect.ASK and call.succeeded)
    return [(row, question, answer) for row in results for question, answer in session.content(row).answers]


def is_substantive_prompt(session: Session, row: int) -> bool:
    """Unlike "yes" or "go on". A slash command names its work in a word."""
    prompt = session.content(row).prompt
    is_a_command = session.index.kind[row] == Kind.COMMAND and not prompt.text.startswith("!")
    return prompt.source == "person" and (is_a_command or len(content_words(prompt.text[:2000])) >= _LEAST_WORDS)


def closing_question(reply: str) -> str:
    """The question or offer that a reply ends on, or ""."""
    paragraphs = re.split(r"\n\s*\n", reply.strip())[-_LAST_PARAGRAPHS:]
    for position, paragraph in reversed(list(enumerate(paragraphs))):
        is_asked = re.search(r"[?？][*_)\s]*$", paragraph, re.MULTILINE) or _OFFER.search(paragraph)
        # A question may stand above a list of the choices.
        is_the_end = position == len(paragraphs) - 1 or re.match(r"\s*(?:[-*]|\d+\.) ", paragraphs[-1])
        if is_asked and is_the_end and not paragraph.lstrip().startswith(("|", "```")):
            return "\n\n".join(paragraphs[position:])
    return ""
