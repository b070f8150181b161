"""Adds pinned prompts back to the model's context, verbatim."""

import time
from collections.abc import Sequence

from ..check.environment import Environment
from ..check.pins import Pin, pins_of
from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..redact.text import escape_client_tags
from ..store.journal import Journal, JournalEvent, PinsGiven, Started

_HEADING = "The user pinned these earlier prompts. They are the user's own words, and still apply."
_HOOK_TIME_TOLERANCE = 10  # Seconds. A compaction's hook may run before or after its entry's timestamp.


def all_pins(session: Session, journal: Journal) -> str:
    """Return the text of every pinned prompt, for use after a compaction that the transcript may not show yet."""
    return _deliver(journal, pins_of(session, *Environment().history_of(session.identity)))


def pins_not_in_context(session: Session, journal: Journal) -> str:
    events, lineage = Environment().history_of(session.identity)
    context = InContext(session, session.tree.tip)
    delivered = _delivered_since(events, _last_context_reset(session, context, events))
    pins = (pin for pin in pins_of(session, events, lineage) if pin.entry not in delivered)
    return _deliver(journal, [pin for pin in pins if pin.row == NONE or context.where(pin.row) != "in context"])


def _last_context_reset(session: Session, context: InContext, events: list[JournalEvent]) -> float:
    """Return the time of the last compaction, resume, rewind or jump. Earlier hook output may have left the context."""
    times = [event.at for event in events if isinstance(event, Started) and event.resumed]
    times += [session.index.time[step.row] - _HOOK_TIME_TOLERANCE for step in session.tree.steps[-1:]]
    if context.compaction != NONE:
        times.append(session.index.time[context.compaction] - _HOOK_TIME_TOLERANCE)
    return max(times, default=0.0)


def _delivered_since(events: list[JournalEvent], since: float) -> set[str]:
    return {entry for event in events if isinstance(event, PinsGiven) and event.at >= since for entry in event.entries}


def _deliver(journal: Journal, pins: Sequence[Pin]) -> str:
    if not pins:
        return ""
    journal.add(PinsGiven(time.time(), tuple(pin.entry for pin in pins)))
    texts = (escape_client_tags(pin.text) for pin in pins)
    return "\n\n".join([_HEADING, *(f"Pinned prompt {number}:\n{text}" for number, text in enumerate(texts, 1))])
