"""Gives pinned prompts back to the model, word for word."""

import time

from ..analysis.pins import pinned_rows
from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..redact.text import escape_client_tags
from ..store.journal import Journal, JournalEvent, PinsGiven, Started

_HEADING = "The user pinned these earlier prompts. They are the user's own words, and still apply."
_SAME_COMPACTION = 10  # seconds; its hook may run before or after its entry is stamped


def all_pins(session: Session, journal: Journal) -> str:
    """For the moment after a compaction, which the transcript may not show yet."""
    return _give(session, journal, pinned_rows(session, journal.read()))


def pins_not_in_context(session: Session, journal: Journal) -> str:
    events = journal.read()
    context = InContext(session, session.tree.tip)
    given = _given_since(events, _sight_begins(session, context, events))
    rows = (row for row in pinned_rows(session, events) if session.index.uuid(row) not in given)
    return _give(session, journal, [row for row in rows if context.where(row) != "in context"])


def _sight_begins(session: Session, context: InContext, events: list[JournalEvent]) -> float:
    """What a hook said before the last compaction, resume or step back may be gone."""
    times = [event.at for event in events if isinstance(event, Started) and event.resumed]
    times += [session.index.time[step.row] - _SAME_COMPACTION for step in session.tree.steps[-1:]]
    if context.compaction != NONE:
        times.append(session.index.time[context.compaction] - _SAME_COMPACTION)
    return max(times, default=0.0)


def _given_since(events: list[JournalEvent], since: float) -> set[str]:
    return {entry for event in events if isinstance(event, PinsGiven) and event.at >= since for entry in event.entries}


def _give(session: Session, journal: Journal, rows: list[int]) -> str:
    if not rows:
        return ""
    journal.add(PinsGiven(time.time(), tuple(map(session.index.uuid, rows))))
    texts = (escape_client_tags(session.content(row).text) for row in rows)
    return "\n\n".join([_HEADING, *(f"Pinned prompt {number}:\n{text}" for number, text in enumerate(texts, 1))])
