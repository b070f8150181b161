"""Ranks conversations by how well their prompts and replies match some words, in any order."""

import re
from collections.abc import Iterable, Sequence
from math import log
from pathlib import Path
from typing import NamedTuple

from ..check.follower import read_session
from ..model.in_context import InContext, Visibility
from ..model.label import SessionLabel
from ..transcript.entry import Flag, Kind
from ..words import sanitize
from .finder_query import FinderQuery
from .search import Hit, Role, snippet

_MAX_CACHED_CHARS = 48 << 20
_MAX_HITS = 5  # For each conversation.
_TITLE_WEIGHT = 2.0
_FIRST_PROMPT_WEIGHT = 1.0
_REPEATS_FOR_HALF_WEIGHT = 3  # A word counts for more the more often it occurs, with diminishing returns.


class _Message(NamedTuple):
    line: int
    uuid: str
    time: float
    role: Role
    where: Visibility
    text: str  # On one line, so that a phrase matches across a line break.


class WordMatch(NamedTuple):
    path: str
    weights: tuple[float, ...]  # How strongly the conversation has each term. It is 0 for a missing one.
    hits: tuple[Hit, ...]  # The messages that have the most terms.

    @property
    def has_every_term(self) -> bool:
        return all(self.weights)


class WordSearch:
    """Keeps the text that it has read in memory, up to a limit, so that refining a query is quick."""

    def __init__(self, *, saving: bool = True) -> None:
        self.saving = saving
        self._messages: dict[str, tuple[float, list[_Message]]] = {}
        self._cached_chars = 0

    def match(self, path: str, label: SessionLabel, query: FinderQuery, modified: float = 0.0) -> WordMatch:
        """Search one conversation. Raise PathError if its transcript cannot be read."""
        messages = [message for message in self._read(path, modified) if query.role in ("", message.role)]
        lowered = [message.text.lower() for message in messages]
        counts = [[text.count(term) for term in query.terms] for text in lowered]
        name = searchable_name(label)
        weights = []
        for position, term in enumerate(query.terms):
            repeats = sum(row[position] for row in counts)
            is_in_first = bool(counts and counts[0][position])
            bonus = _TITLE_WEIGHT * (term in name) + _FIRST_PROMPT_WEIGHT * is_in_first
            weights.append(bonus + repeats / (repeats + _REPEATS_FOR_HALF_WEIGHT))
        found = sorted((-sum(map(bool, row)), position) for position, row in enumerate(counts) if any(row))
        hits = (_hit(Path(path), label, messages[position], query.terms) for _, position in found[:_MAX_HITS])
        return WordMatch(path, tuple(weights), tuple(filter(None, hits)))

    def _read(self, path: str, modified: float) -> list[_Message]:
        if (cached := self._messages.get(path)) and cached[0] == modified:
            return cached[1]
        messages = list(_messages_in(Path(path), saving=self.saving))
        size = sum(len(message.text) for message in messages)
        if self._cached_chars + size <= _MAX_CACHED_CHARS:
            self._cached_chars += size
            self._messages[path] = modified, messages
        return messages


def searchable_name(label: SessionLabel) -> str:
    return f"{label.title}\n{label.project}\n{label.branch}".lower()


def best_first(matches: Sequence[WordMatch]) -> list[WordMatch]:
    """Return the matches that have at least half of the terms, best first. A rare term counts for more."""
    columns = zip(*(match.weights for match in matches), strict=True)
    rarities = [log(1 + len(matches) / max(sum(map(bool, column)), 1)) for column in columns]

    def score(match: WordMatch) -> float:
        return sum(rarity * (1 + weight) for rarity, weight in zip(rarities, match.weights, strict=True) if weight)

    close = (match for match in matches if 2 * sum(map(bool, match.weights)) >= max(len(match.weights), 1))
    return sorted(close, key=score, reverse=True)


def _messages_in(path: Path, *, saving: bool) -> Iterable[_Message]:
    session = read_session(path, saving=saving)
    index = session.index
    in_context = InContext(session, session.tree.tip)
    with session.kept_open():
        for row, (kind, flags) in enumerate(zip(index.kind, index.flags, strict=True)):
            is_typed = kind in Kind.TYPED or flags & Flag.QUEUED_PROMPT
            if (is_typed or (kind == Kind.REPLY and flags & Flag.TEXT)) and row not in index.repeats:
                role: Role = "user" if is_typed else "assistant"
                text = sanitize(" ".join(session.content(row).text.split()))
                yield _Message(index.line[row], index.uuid(row), index.time[row], role, in_context.where(row), text)


def _hit(path: Path, label: SessionLabel, message: _Message, terms: Sequence[str]) -> Hit | None:
    patterns = (re.escape(term) for term in sorted(terms, key=len, reverse=True))
    found = next(filter(None, (re.search(pattern, message.text, re.IGNORECASE) for pattern in patterns)), None)
    place = (message.line, message.uuid, message.time, message.role, message.where)
    return found and Hit(path, label.project, label.title, *place, *snippet(message.text, *found.span()))
