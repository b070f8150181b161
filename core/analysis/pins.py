"""Manages the prompts that the user has pinned. The journal stores only their ids; the text stays in the transcript."""

from collections.abc import Sequence

from ..errors import TipwatchError
from ..model.session import Session
from ..reader.columns import NONE
from ..store.journal import Journal, JournalEvent, Pinned
from ..transcript.entry import Flag, Kind, key_of

MAX_PINNED_CHARS = 8_000  # The client truncates a hook's output at 10,000 characters.


def pinned_rows(session: Session, events: Sequence[JournalEvent]) -> list[int]:
    latest = {event.entry: event for event in events if isinstance(event, Pinned)}
    rows = (session.index.row_of(key_of(entry)) for entry, event in latest.items() if not event.undone)
    return sorted(row for row in rows if row != NONE and is_pinnable(session, row))


def is_pinnable(session: Session, row: int) -> bool:
    """Return whether an entry is a prompt that the user typed. Nothing else may be resent as an instruction."""
    index = session.index
    is_typed = index.kind[row] == Kind.PROMPT or bool(index.flags[row] & Flag.QUEUED_PROMPT)
    if not is_typed or session.is_subagent or index.flags[row] & Flag.SIDECHAIN:
        return False
    prompt = session.content(row).prompt
    return prompt.source == "person" and bool(prompt.text)


def set_pin(session: Session, journal: Journal, row: int, *, pinned: bool) -> None:
    line = f"line {session.index.line[row]:,}"
    rows = pinned_rows(session, journal.read())
    if not pinned and row not in rows:
        raise TipwatchError(f"{line} is not pinned")
    if not is_pinnable(session, row):
        raise TipwatchError(f"{line} is not a prompt that you typed, and only those can be pinned")
    length = sum(len(session.content(each).text) for each in {*rows, row})
    if pinned and length > MAX_PINNED_CHARS:
        raise TipwatchError(
            f"with {line} the pins would be {length:,} characters long, but the limit is {MAX_PINNED_CHARS:,}"
        )
    journal.add(Pinned(session.index.uuid(row), undone=not pinned))
