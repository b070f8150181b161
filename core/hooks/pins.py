"""Adds pinned prompts back to the model's context, verbatim."""

import time
from collections.abc import Sequence
from contextlib import suppress

from ..check.environment import Environment
from ..check.pins import PINS_HEADING, Pin, pins_message, pins_of
from ..errors import TipwatchError
from ..model.in_context import InContext
from ..model.session import Session
from ..reader.columns import NONE
from ..redact.text import escape_client_tags
from ..store.journal import Journal, JournalEvent, PinsGiven, Started
from ..transcript.entry import Kind

_HOOK_TIME_TOLERANCE = 10  # Seconds. A compaction's hook may run before or after its entry's timestamp.


def all_pins(session: Session, journal: Journal) -> str:
    """Return the text of every pinned prompt, for use after a compaction that the transcript may not show yet."""
    return _deliver(journal, pins_of(session, *Environment().history_of(session.identity)))


def pins_not_in_context(session: Session, journal: Journal) -> str:
    events, lineage = Environment().history_of(session.identity)
    context = InContext(session, session.tree.tip)
    delivered = _delivered_since(events, _last_context_reset(session, context, events))
    pins = (pin for pin in pins_of(session, events, lineage) if pin.entry not in delivered)
    missing = [pin for pin in pins if pin.row == NONE or context.where(pin.row) != "in context"]
    saved = _saved_in_context(session, context, missing) if missing else []
    _record(journal, saved)  # The next prompt then needs no search.
    return _deliver(journal, [pin for pin in missing if pin not in saved])


def _saved_in_context(session: Session, context: InContext, pins: Sequence[Pin]) -> list[Pin]:
    """Return the pins that an earlier hook output still provides. Newer clients save that output, and load it again."""
    rows = (row for row in context.chain() if session.index.kind[row] == Kind.ATTACHMENT)
    outputs = [session.content(row).hook_context for row, data in session.read(rows) if PINS_HEADING.encode() in data]
    return [pin for pin in pins if any(f":\n{escape_client_tags(pin.text)}\n\n" in f"{text}\n\n" for text in outputs)]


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
    _record(journal, pins)
    return pins_message(pin.text for pin in pins) if pins else ""


def _record(journal: Journal, pins: Sequence[Pin]) -> None:
    if pins:
        with suppress(TipwatchError):  # On a full disk, the model must still get its pins.
            journal.add(PinsGiven(time.time(), tuple(pin.entry for pin in pins)))
