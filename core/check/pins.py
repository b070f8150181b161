"""Manages the prompts that the user has pinned. The journal stores only their ids, and never their text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..analysis.lineage import Lineage
from ..client import folders
from ..errors import TipwatchError
from ..model.session import Session
from ..model.user_words import typed_at
from ..reader.columns import NONE
from ..redact.text import escape_client_tags
from ..store.journal import Journal, JournalEvent, Pinned
from ..transcript.entry import key_of
from .follower import read_sessions

MAX_PINNED_CHARS = 8_000
# The client truncates a hook's output at 10,000 UTF-16 code units, and a warning may share that output with the pins.
_MAX_MESSAGE_LENGTH = 9_000
PINS_HEADING = "The user pinned these earlier prompts. They are the user's own words, and still apply."


class Pin(NamedTuple):
    entry: str  # The prompt's uuid.
    text: str
    row: int  # NONE if the prompt is only in an earlier transcript of the conversation.


def pins_of(session: Session, events: Sequence[JournalEvent], lineage: Lineage) -> list[Pin]:
    """Return a conversation's pins, oldest first.

    A fork or a background session has only the entries since the last compaction, so an older pin is read from the
    transcript that it came from.
    """
    latest = {event.entry: event for event in events if isinstance(event, Pinned)}
    wanted = {entry for entry, event in latest.items() if not event.undone}
    pins = list(_pins_in(session, wanted))
    earlier = read_sessions((link.path for link in lineage.earlier), folders.ignore)
    while (missing := wanted - {pin.entry for pin in pins}) and (ancestor := next(earlier, None)):
        pins[:0] = (pin._replace(row=NONE) for pin in _pins_in(ancestor, missing))
    return pins


def _pins_in(session: Session, entries: set[str]) -> Iterator[Pin]:
    for row in sorted(session.index.row_of(key_of(entry)) for entry in entries):
        if row != NONE and (text := typed_at(session, row)):
            yield Pin(session.index.uuid(row), text, row)


def rows_of(pins: Sequence[Pin]) -> list[int]:
    return [pin.row for pin in pins if pin.row != NONE]


def add_pin(session: Session, journal: Journal, pins: Sequence[Pin], row: int) -> None:
    line = f"line {session.index.line[row]:,}"
    if not (text := typed_at(session, row)):  # Nothing else may be resent as an instruction.
        raise TipwatchError(f"{line} is not a prompt that you typed, and only those can be pinned")
    texts = [*(pin.text for pin in pins if pin.row != row), text]
    length = sum(map(len, texts))
    if length > MAX_PINNED_CHARS:
        raise TipwatchError(
            f"with {line} the pins would be {length:,} characters long, but the limit is {MAX_PINNED_CHARS:,}"
        )
    if len(pins_message(texts).encode("utf-16-le", errors="replace")) // 2 > _MAX_MESSAGE_LENGTH:
        raise TipwatchError(f"with {line} the pins would not fit in what a hook can give the model; unpin one first")
    journal.add(Pinned(session.index.uuid(row)))


def pins_message(texts: Iterable[str]) -> str:
    """Return the text that gives pinned prompts to the model."""
    numbered = (f"Pinned prompt {number}:\n{escape_client_tags(text)}" for number, text in enumerate(texts, 1))
    return "\n\n".join([PINS_HEADING, *numbered])


def remove_pin(journal: Journal, pin: Pin) -> None:
    journal.add(Pinned(pin.entry, undone=True))
