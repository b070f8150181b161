"""Parses what the user types to find a conversation: words in any order, quoted phrases, dates and filters."""

import re
from collections.abc import Iterable
from typing import NamedTuple, get_args

from ..dates import Period, end_of, period_of, start_of
from ..errors import TipwatchError
from .search import Query, Role

_TOKEN = re.compile(r'"([^"]*)"?|(\S+)')
_FILTER = re.compile(r"(?<!\S)(project|role|since|until|is):(\S*)")
_SUFFIX = re.compile(r"(?<=[a-z]{4})(?:ing|ed|es|s)$")
_MAX_WORDS_IN_A_DATE = 3


class FinderQuery(NamedTuple):
    terms: tuple[str, ...] = ()  # In lower case. A word has lost its ending, so that "tests" finds "testing".
    period: Period = Period()
    project: str = ""
    role: str = ""
    regex: str = ""
    only_alerts: bool = False

    @property
    def full_search(self) -> Query | None:
        """Return the query for a search of whole transcripts, if prompts and replies are not enough for this one."""
        if not (self.regex or (self.role == "tool" and self.terms)):
            return None
        return Query(self.regex or max(self.terms, key=len), bool(self.regex), "", self.role, *self.period)


def parse_finder_query(line: str) -> FinderQuery:
    """Parse a line such as `feed "rate limit" tuesday project:app`, or `/a.*b/ role:user since:7d`."""
    filters = dict(_FILTER.findall(line))
    text = _FILTER.sub("", line).strip()
    if (role := filters.get("role", "")) not in ("", *get_args(Role)):
        raise TipwatchError(f"role:{role}: the roles are {', '.join(get_args(Role))}")
    query = FinderQuery(
        period=Period(start_of(filters.get("since", "")), end_of(filters.get("until", ""))),
        project=filters.get("project", "").lower(),
        role=role,
        only_alerts=filters.get("is") == "alert",
    )
    if len(text) > 2 and text[0] == text[-1] == "/":
        return query._replace(regex=text[1:-1])
    tokens = _TOKEN.findall(text)
    words, period = _without_date([word for _, word in tokens if word])
    phrases = (phrase for phrase, _ in tokens if phrase.strip())
    return query._replace(terms=_terms_of(words, phrases), period=period or query.period)


def terms_in(text: str) -> tuple[str, ...]:
    """Return the words and quoted phrases of a text, with no special meaning for dates or filters."""
    tokens = _TOKEN.findall(text)
    return _terms_of((word for _, word in tokens if word), (phrase for phrase, _ in tokens if phrase.strip()))


def _terms_of(words: Iterable[str], phrases: Iterable[str]) -> tuple[str, ...]:
    stems = (_SUFFIX.sub("", word.lower()) for word in words)
    return tuple(dict.fromkeys((*(" ".join(phrase.lower().split()) for phrase in phrases), *stems)))


def _without_date(words: list[str]) -> tuple[list[str], Period | None]:
    """Remove the longest run of words that is a date. A bare number is not one."""
    for length in range(_MAX_WORDS_IN_A_DATE, 0, -1):
        for start in range(len(words) - length + 1):
            text = " ".join(words[start : start + length])
            if not text.isdecimal() and (period := period_of(text)):
                return words[:start] + words[start + length :], period
    return words, None
