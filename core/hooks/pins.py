"""Adds pinned prompts back to the model's context, verbatim."""

import time

from ..analysis.pins import pinned_rows
from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..redact.text import escape_client_tags
from ..store.journal import Journal, JournalEvent, PinsGiven, Started

_HEADING = "The user pinned these earlier prompts. They are the user's own words, and still apply."
_HOOK_TIME_TOLERANCE = 10  # Seconds. A compaction's hook may run before or after its entry's timestamp.


def all_pins(session: Session, journal: Journal) -> str:
    """Return the text of every pinned prompt, for use after a compaction that the transcript may not show yet."""
    return _deliver(session, journal, pinned_rows(session, journal.read()))


def pins_not_in_context(session: Session, journal: Journal) -> str:
    events = journal.read()
    context = InContext(session, session.tree.tip)
    delivered = _delivered_since(events, _last_context_reset(session, context, events))
    rows = (row for row in pinned_rows(session, events) if session.index.uuid(row) not in delivered)
    return _deliver(session, journal, [row for row in rows if context.where(row) != "in context"])


def _last_context_reset(session: Session, context: InContext, events: list[JournalEvent]) -> float:
    """Return the time of the last compaction, resume, rewind or jump. Earlier hook output may have left the context."""
    times = [event.at for event in events if isinstance(event, Started) and event.resumed]
    times += [session.index.time[step.row] - _HOOK_TIME_TOLERANCE for step in session.tree.steps[-1:]]
    if context.compaction != NONE:
        times.append(session.index.time[context.compaction] - _HOOK_TIME_TOLERANCE)
    return max(times, default=0.0)


def _delivered_since(events: list[JournalEvent], since: float) -> set[str]:
    return {entry for event in events if isinstance(event, PinsGiven) and event.at >= since for entry in event.entries}


def _deliver(session: Session, journal: Journal, rows: list[int]) -> str:
    if not rows:
        return ""
    journal.add(PinsGiven(time.time(), tuple(map(session.index.uuid, rows))))
    texts = (escape_client_tags(session.content(row).text) for row in rows)
    return "\n\n".join([_HEADING, *(f"Pinned prompt {number}:\n{text}" for number, text in enumerate(texts, 1))])
