"""What is known of a session that its transcript does not say: acknowledgements, pins, starts, exits and reports.

One file of JSON lines a session. Lines are only appended, so several processes can write at once, and a line
that this release cannot read is passed over.
"""

import re
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ..errors import PathError, describe_error
from ..transcript.entry import key_of
from .writing import open_private


class _Tagged(Struct, tag_field="event", frozen=True):
    pass


class Acknowledged(_Tagged, tag="acknowledged", frozen=True):
    rule: str
    entry: str
    undone: bool = False
    episode: str | None = None  # None: written by release 0.1, which did not tell episodes apart


class Started(_Tagged, tag="started", frozen=True):
    at: float
    offset: int  # the transcript's size at the time
    others: int  # processes that already had the session open
    resumed: bool = False
    checked: bool = False  # the next two are known
    loaded: str = ""  # the uuid of the tip that was loaded
    turns_missing: int = 0
    missing_when: str = ""  # their lines and time, in words
    pid: int | None = None  # of the client; 0 if unknown, and None if written by release 0.1
    to_check: bool = False
    loaded_tokens: int = 0
    at_a_chosen_point: bool = False  # by --resume-session-at
    original: str = ""  # for a fork, the id of the session that it is of


class Ended(_Tagged, tag="ended", frozen=True):
    at: float
    offset: int


class HandledOnce(_Tagged, tag="held", frozen=True):
    """The user was stopped once over this, and is not stopped again."""

    what: str


class RepeatCheckPassed(_Tagged, tag="steady", frozen=True):
    """No compaction or resume was recent, so for the rest of the turn the hook need not look for repeated edits."""

    offset: int


class ReportedWindow(_Tagged, tag="window", frozen=True):
    tokens: int
    used: int = 0  # the part of it that the client lets the context fill, where its figures show that


class ReportedCache(_Tagged, tag="cache", frozen=True):
    """Written only when the client's figure differs from what the transcript gives."""

    tokens: int  # the context that it is about
    expires_at: float


class Pinned(_Tagged, tag="pinned", frozen=True):
    entry: str
    undone: bool = False


class PinsGiven(_Tagged, tag="pins given", frozen=True):
    at: float
    entries: tuple[str, ...]


class Repaired(_Tagged, tag="repaired", frozen=True):
    session_id: str  # of the copy
    tip: str  # the uuid that the copy ends on
    original_tip: str


class Copied(_Tagged, tag="copied", frozen=True):
    """This session is a repaired copy."""

    original: str  # its path


class Healed(_Tagged, tag="healed", frozen=True):
    offset: int  # where the bookmark was appended
    turns_left: int  # on the other branch
    left_tip: str


class HealedWhileOpen(_Tagged, tag="healed while open", frozen=True):
    offset: int  # where the note was appended
    pid: int


JournalEvent = (
    Acknowledged
    | Started
    | Ended
    | HandledOnce
    | RepeatCheckPassed
    | ReportedWindow
    | ReportedCache
    | Pinned
    | PinsGiven
    | Repaired
    | Copied
    | Healed
    | HealedWhileOpen
)
_decode = msgspec.json.Decoder(JournalEvent).decode


class Journal:
    def __init__(self, folder: Path, session_id: str) -> None:
        name = session_id if re.fullmatch(r"[\w-]{1,100}", session_id, re.ASCII) else f"{key_of(session_id):x}"
        self.path = folder / f"{name}.ndjson"

    def read(self) -> list[JournalEvent]:
        try:
            lines = self.path.read_bytes().split(b"\n")
        except OSError:  # most sessions have none; and without one, findings only come back
            return []
        events = []
        for line in lines:
            with suppress(ValueError, msgspec.DecodeError):
                events.append(_decode(line))
        return events

    def add(self, *events: JournalEvent) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with open_private(self.path, "a") as file:
                # The newline comes first, so that a line torn by a crash does not spoil the next.
                file.write(b"".join(b"\n" + msgspec.json.encode(event) for event in events))
        except OSError as error:
            raise PathError(self.path, f"could not be written: {describe_error(error)}") from None
