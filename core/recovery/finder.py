"""Lists the conversations that match a query: by name and date at once, and then by what was said in them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..check.cleanup import deleted_sessions
from ..check.environment import Environment
from ..errors import TipwatchError
from ..model.label import SessionLabel, label_for
from ..monitor.state import UNREAD, SessionRow
from .finder_query import FinderQuery
from .search import Hit, search
from .word_search import WordMatch, WordSearch, searchable_name

_MAX_HITS = 5  # For each conversation.


class Conversation(NamedTuple):
    row: SessionRow
    hits: tuple[Hit, ...] = ()
    deleted_prompts: tuple[str, ...] = ()  # All that is left of a conversation whose transcript was deleted.

    @property
    def label(self) -> SessionLabel:
        return self.row.label or UNREAD


def deleted_conversations(environment: Environment, paths: Sequence[str]) -> list[Conversation]:
    conversations = []
    for session_id, prompts in deleted_sessions(environment, paths).items():
        label = label_for(Path(session_id), prompts[0].project, prompts[0].display)
        label = label._replace(session_id=session_id, started=prompts[0].time, ended=prompts[-1].time)
        texts = tuple(prompt.display for prompt in prompts)
        conversations.append(Conversation(SessionRow(session_id, label=label), deleted_prompts=texts))
    return conversations


def candidates(conversations: Iterable[Conversation], query: FinderQuery) -> list[Conversation]:
    """Return the conversations that pass the query's filters, newest first."""

    def passes(conversation: Conversation) -> bool:
        row, label = conversation.row, conversation.label
        is_in_period = query.period.overlaps(label.started or row.last_active, row.last_active)
        return (
            is_in_period and query.project in label.project.lower() and (row.needs_attention or not query.only_alerts)
        )

    return sorted(filter(passes, conversations), key=lambda conversation: -conversation.row.last_active)


def matches_by_name(conversation: Conversation, query: FinderQuery) -> bool:
    """Return whether every term is in a conversation's title, project or branch, or begins its id."""
    if query.regex or query.role:
        return False
    name = "\n".join((searchable_name(conversation.label), *map(str.lower, conversation.deleted_prompts)))
    session_id = conversation.row.session_id
    return all(term in name or (len(term) > 3 and session_id.startswith(term)) for term in query.terms)


def matches_by_content(
    conversations: Iterable[Conversation],
    query: FinderQuery,
    words: WordSearch,
    failed: Callable[[TipwatchError], object],
) -> Iterator[WordMatch]:
    """Yield a result for each conversation as it is searched, whether or not it matches."""
    full_search = query.full_search
    for conversation in (each for each in conversations if each.row.has_transcript):
        row = conversation.row
        if full_search:
            hits = tuple(islice(search([Path(row.path)], full_search, failed, saving=words.saving), _MAX_HITS))
            yield WordMatch(row.path, (float(bool(hits)),), hits)
            continue
        try:
            yield words.match(row.path, conversation.label, query, row.modified)
        except TipwatchError as error:
            failed(error)
