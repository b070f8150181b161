"""Extracts a session's goal and open work from its prompts, plans, summaries and replies."""

import re
from collections.abc import Container
from itertools import islice
from typing import NamedTuple

from ..context.compaction_audit import summary_of
from ..context.summary_match import content_words, standing_instructions
from ..model.in_context import InContext
from ..model.replies import closing_question, option_in, question_in
from ..model.session import Session
from ..model.turns import calls_on, last_text_reply
from ..model.user_words import UserWords
from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Kind

_MAX_REQUESTS = 4
_MIN_REQUEST_WORDS = 4
_MIN_STANDALONE_WORDS = 12
_SECTION = r"(?ims)^[#*\s\d.]*(?:{names})[*:\s]*$(.*?)(?=^[#*\s]*\d+\.[ *]*[A-Z][^\n]{{3,60}}:[*\s]*$|^#+ |\Z)"
_INTENT = re.compile(_SECTION.format(names="primary request and intent|primary request|goal"))
_PENDING = re.compile(_SECTION.format(names="pending tasks|next|open|to do"))
_WITHDRAWAL = re.compile(
    r"(?i)(?:(?:no|actually|wait|oh|sorry)\W+)*"
    r"(?:never ?mind|nvm|(?:forget|scratch|ignore|cancel|undo|revert) (?:it|that))\b"
)
_YES_OR_NO = re.compile(r"(?i)(?:y|yes|yeah|yep|no|nope|ok|okay|sure|go|do|both|all|option)\b")
_CHOICE = re.compile(r"(?i)(?:[\w']+,? ){0,4}\(?(\d|[a-fy])\)?[.!]?|(\d)[.)] .*")  # "go with b", or "2. Agreed"
_NUMBERED_ANSWER = re.compile(r"[2-9][.)] .{0,60}")
_COUNT = re.compile(r"(?i)\b(?:all|the|these|those|first|last|top) \d")  # "Fix all 7" chooses no item.
_REASON = re.compile(r"(?i)(?<=[.!]) +(?:it|they|that|because)\b[^.!\n]*[.!]?$")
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


def latest_plan(session: Session, tip: int, said: list[UserWords]) -> Plan | None:
    """Return a branch's latest plan that the user did not turn down.

    A plan that was refused without a word, at the very end, may have been approved into a fresh session.
    """
    plans = [Plan(each.row, each.text, True) for each in said if each.kind == "plan"]
    last_words = max((each.row for each in said if each.text), default=NONE)
    for call in calls_on(session, tip):
        may_stand = call.effect == Effect.MODE and (call.succeeded or call.row > last_words)
        if may_stand and (text := session.tool_use(call).plan or session.content(call.result).plan):
            plans.append(Plan(call.row, text, call.succeeded))
    return max(plans, default=None)


def _current_request(said: list[UserWords], led_to_work: Container[int]) -> UserWords | None:
    """Return what the user last asked for and did not withdraw. A bare "yes" or a mere question asks for nothing."""
    is_withdrawn = False
    for each in reversed(said):
        if _WITHDRAWAL.match(each.text) and not says_enough(_WITHDRAWAL.sub("", each.text)):
            is_withdrawn = True
        elif _is_request(each, led_to_work):
            if not is_withdrawn:
                return each
            is_withdrawn = False
    return None


def latest_requests(session: Session, said: list[UserWords], led_to_work: Container[int]) -> list[UserWords]:
    """Return the request behind the latest turns, and then the few before it.

    What was typed during a turn adds to that turn's request, and does not replace it.
    """
    opening = [each for each in said if each.kind != "prompt" or session.index.kind[each.row] == Kind.PROMPT]
    request = _current_request(opening, led_to_work) or _current_request(said, led_to_work)
    requests: list[UserWords] = []
    while request and len(requests) < _MAX_REQUESTS:
        requests.append(request)
        request = _current_request([each for each in opening if each.row < requests[-1].row], ())
    return requests


def _is_request(said: UserWords, led_to_work: Container[int]) -> bool:
    if said.kind == "command":
        return not said.text.startswith("!") and (not said.text.endswith("?") or said.row in led_to_work)
    if said.kind not in ("prompt", "queued", "plan", "refusal") or (
        said.text.endswith("?") and said.row not in led_to_work
    ):
        return False
    if _NUMBERED_ANSWER.fullmatch(said.text.strip()):
        return False
    rule = _REASON.sub("", said.text.strip())
    if standing_instructions(rule) == [rule]:  # It is a rule for the work, and not the work.
        return False
    return says_enough(said.text) or (said.row in led_to_work and len(content_words(said.text)) > 1)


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


def question_before(session: Session, said: int, text: str) -> str:
    """Return the question that a short or yes-or-no prompt was typed after, or ""."""
    is_reply = not says_enough(text) or _YES_OR_NO.match(text)
    before = session.tree.up[said] if session.index.kind[said] == Kind.PROMPT and is_reply else NONE
    reply = last_text_reply(session, before) if before != NONE else NONE
    if reply == NONE:
        return ""
    asked = session.content(reply).text
    if (choice := _CHOICE.fullmatch(text.strip())) and not _COUNT.search(text):
        label = choice[1] or choice[2]
        if (option := option_in(asked, label)) or label not in "yY":
            return option
    # One of several questions or options, quoted alone, would look like the one that was answered.
    question = question_in(asked) if len(re.findall("[?？]", closing_question(asked))) <= 1 else ""
    if "?" in question or "？" in question:
        return question
    is_menu = re.search(r"(?m)^ *(?:[-*]|\d+\.) ", closing_question(asked))
    return question if _YES_OR_NO.match(text) and not is_menu else ""  # A mere offer is answered only by yes or no.


def reply_referred_to(session: Session, request: UserWords) -> int:
    """Return the reply before a request that is too short to stand alone, such as "do both", or NONE."""
    is_short = len(content_words(request.text[:2000])) < _MIN_STANDALONE_WORDS
    opens_a_turn = session.tree.opener[request.row] == request.row and request.kind == "prompt"
    before = session.tree.up[request.row] if is_short and opens_a_turn else NONE
    return last_text_reply(session, before) if before != NONE else NONE


def says_enough(text: str) -> bool:
    """Return whether a prompt can be understood alone. "Yes" and "go on" cannot."""
    return len(content_words(text[:2000])) >= _MIN_REQUEST_WORDS
