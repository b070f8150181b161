"""Finds the part of a reply that matters most to the user: the question that ends it, or its opening."""

import re
from itertools import chain

from ..words import one_line, without_bold

_OFFER = re.compile(
    r"(?i)\b(?:let me know|your call|(?:want|like) me to(?=[^\n]*\?)|(?:shall|should) I(?=[^\n]*\?)"
    r"|say the word|(?:when|if) you say|tell me (?:if|which|when|whether)"
    r"|if you(?:'d| would)? (?:want|like))\b"
    r"|(?:^|[.!\n] ?)(?:I'm )?ready (?:to (?:push|commit|merge|open|create)|for the next)\b"
)
_DEFERRAL = re.compile(
    r"(?i)\b(?:not yet (?:implemented|done|tested|verified|fixed)|not (?:implemented|done|tested|verified|fixed) yet"
    r"|(?:in|for|as|worth) a (?:separate )?follow-?up(?! (?:task|message|commit|comment))|(?:I|we) (?:have )?deferred"
    r"|deferred (?:to|until|for)|(?:left|leave|leaving) (?:\w+ ){0,2}for later"
    r"|(?:deliberately|intentionally) (?:out of scope|left|skipped)|(?:tracked|noted|flagged) for follow-?up"
    r"|worth a separate \w+|carry-forwards?|still open|unaddressed|I(?:'d|'ll) (?:skip|leave))\b"
    r"|^(?:what I (?:didn't|did not) do|remaining(?: (?:for \w+|work|steps|items))?|still (?:to do|open)|not done"
    r"|follow-?ups?|known (?:issues|gaps))"
    r"(?:,[^:.]{0,40})?\s*(?::|$)"
)
_NEXT_STEPS = re.compile(
    r"(?i)(?:suggested |recommended )?(?:next(?: steps?| up)?|what(?:'s| is) (?:next|left))"
    r"\b(?!\.| time)[^\n:]{0,25}(?::|\n|$)"
)
_MAX_HEADING_CHARS = 40
_LISTED_LINES = 6
_CLOSING_PARAGRAPHS = 2
MAX_SCANNED_CHARS = 4000
_MARKUP = re.compile(r"^ *(?:(?:#+|[>*-]) +)+|^ +|^(?:```\w*|-{3,})$|`", re.MULTILINE)
_LEADING_MARKUP = re.compile(r"\A(?:\s*(?:#+ |```|\||---).*)+")
_TABLE = re.compile(r"(?:^\|.*\n?)+", re.MULTILINE)


def closing_question(reply: str) -> str:
    """Return the question or offer that ends a reply, or an empty string if there is none."""
    paragraphs = re.split(r"\n\s*\n", reply.strip())[-_CLOSING_PARAGRAPHS:]
    for position, paragraph in reversed(list(enumerate(paragraphs))):
        is_asked = re.search(r"[?？][*_)\s]*$", paragraph, re.MULTILINE) or _OFFER.search(paragraph)
        # A question may be followed by a list of choices.
        is_the_end = position == len(paragraphs) - 1 or re.match(r"\s*(?:[-*]|\d+\.) ", paragraphs[-1])
        if is_asked and is_the_end and not paragraph.lstrip().startswith(("|", "```")):
            return "\n\n".join(paragraphs[position:])
    return ""


def question_in(reply: str) -> str:
    """Return the sentence with which a reply asks the user something, on one line, or an empty string."""
    closing = _plain(closing_question(reply[-MAX_SCANNED_CHARS:]))
    sentences = re.split(r"(?<=[.!?？:])\s+|\n", closing)
    questions = (sentence for sentence in sentences if sentence.rstrip("*_) ").endswith(("?", "？")))
    return one_line(next(chain(questions, filter(_OFFER.search, sentences)), closing))


def option_in(reply: str, label: str) -> str:
    """Return the last line of a reply that starts with a list label such as "2." or "(C)", or an empty string."""
    lines = re.findall(
        rf"(?im)^(?:(?:option|item|fix|step|path|approach) )?[(\[]?{re.escape(label)}(?:[.):\]]| [\u2013\u2014-]) .*",
        _plain(reply),
    )
    return one_line(lines[-1]) if lines else ""


def opening_of(reply: str, limit: int = 200) -> str:
    """Return the start of a reply on one line, without its title and Markdown marks. A table becomes an ellipsis."""
    text = reply[:MAX_SCANNED_CHARS]
    body = _TABLE.sub("…\n", _LEADING_MARKUP.sub("", text))
    return one_line(_plain(body).strip() or _plain(text), limit)


def ending_of(reply: str, limit: int) -> str:
    """Return the end of a reply on one line, without Markdown marks."""
    text = " ".join(_plain(reply[-MAX_SCANNED_CHARS:]).split())
    return text if len(text) <= limit else f"… {text[2 - limit :].partition(' ')[2]}"


def deferrals_in(reply: str) -> list[str]:
    """Return the lines with which a reply puts work off. A heading comes with the lines that follow it."""
    lines = [line for line in _plain(reply[-4 * MAX_SCANNED_CHARS :]).split("\n") if line.strip()]
    return [
        " ".join(lines[at : at + _LISTED_LINES]) if _is_heading(line) else line
        for at, line in enumerate(lines)
        if _DEFERRAL.search(line) and not line.startswith("|") and not line.rstrip().endswith("?")
    ]


def next_steps_in(reply: str) -> list[str]:
    """Return the paragraphs in which a reply names the next steps. A heading comes with the paragraph below it."""
    paragraphs = re.split(r"\n\s*\n", _plain(reply[-MAX_SCANNED_CHARS:]).strip())
    return [
        " ".join(paragraphs[at : at + 2]) if _is_heading(paragraph) else paragraph
        for at, paragraph in enumerate(paragraphs)
        if _NEXT_STEPS.match(paragraph)
    ]


def _is_heading(text: str) -> bool:
    return len(text) < _MAX_HEADING_CHARS or text.rstrip().endswith(":")


def _plain(markdown: str) -> str:
    return _MARKUP.sub("", without_bold(markdown))
