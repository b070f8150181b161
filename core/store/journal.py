"""Stores facts about a session that its transcript lacks: acknowledgements, pins, starts, exits and client reports.

Each session has one JSON Lines file. Lines are only appended, so several processes can write at once. A line that this
release cannot parse is skipped.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ..errors import PathError, describe_error
from ..transcript.entry import key_of
from .writing import open_private

LinkKind = Literal["background", "repair", "fork"]


class _Tagged(Struct, tag_field="event", frozen=True):
    pass


class Acknowledged(_Tagged, tag="acknowledged", frozen=True):
    rule: str
    entry: str
    undone: bool = False
    episode: str | None = None  # None if written by release 0.1, which did not distinguish episodes.


class Started(_Tagged, tag="started", frozen=True):
    at: float
    offset: int  # The transcript's size at the time.
    others: int  # The number of other processes that already had the session open.
    resumed: bool = False
    checked: bool = False  # Whether `loaded` and `turns_missing` are known.
    loaded: str = ""  # The uuid of the tip that was loaded.
    turns_missing: int = 0
    missing_when: str = ""  # The lines and time of the missing turns, as display text.
    pid: int | None = None  # The client's process id: 0 if unknown, and None if written by release 0.1.
    to_check: bool = False
    loaded_tokens: int = 0
    at_a_chosen_point: bool = False  # Whether --resume-session-at chose the tip.
    original: str = ""  # The session that has the missing turns, if that is not this one.
    continued_in: str = ""  # The session in which the conversation continues, if this transcript was superseded.
    turns_jumped: int = 0  # The turns that an earlier jump lost, if its alarm is still active.

    @property
    def lacks_turns(self) -> bool:
        return bool(self.turns_missing or self.continued_in or self.turns_jumped)


class Prompted(_Tagged, tag="prompted", frozen=True):
    """Records that a process sent a prompt, if another process was the last to start or to send one."""

    offset: int
    pid: int


class Linked(_Tagged, tag="linked", frozen=True):
    """Records that a session began as a fork of another, or by moving another to the background."""

    kind: LinkKind
    original: str  # The other session's id.
    journal_length: int  # The number of events in the other session's journal at the time.


class Forked(_Tagged, tag="forked", frozen=True):
    session_id: str  # The id of the fork.


class Ended(_Tagged, tag="ended", frozen=True):
    at: float
    offset: int


class HandledOnce(_Tagged, tag="held", frozen=True):
    """Records that a hook has handled a problem, so that the user is not interrupted for it again."""

    what: str


class RepeatCheckPassed(_Tagged, tag="steady", frozen=True):
    """Records that there was no recent compaction or resume.

    The hook can then skip its check for repeated edits for the rest of the turn.
    """

    offset: int


class ReportedWindow(_Tagged, tag="window", frozen=True):
    tokens: int
    used: int = 0  # How much of the window the client lets the context fill, if its figures show that.


class ReportedVariables(_Tagged, tag="variables", frozen=True):
    """Records what the client was started with that moves its compaction point."""

    variables: dict[str, str]
    autocompact: str  # The value of the `--autocompact` option.


class ReportedCache(_Tagged, tag="cache", frozen=True):
    """Records the prompt cache expiry that Claude Code reported, only if it differs from the transcript's estimate."""

    tokens: int  # The size of the context that the report refers to.
    expires_at: float


class Pinned(_Tagged, tag="pinned", frozen=True):
    entry: str
    undone: bool = False


class Seen(_Tagged, tag="seen", frozen=True):
    """Records that the user looked at the session on the dashboard."""

    at: float


class PinsGiven(_Tagged, tag="pins given", frozen=True):
    at: float
    entries: tuple[str, ...]


class Repaired(_Tagged, tag="repaired", frozen=True):
    session_id: str  # The id of the repaired copy.
    tip: str  # The uuid of the copy's tip.
    original_tip: str
    restored_files: tuple[str, ...] = ()  # The files whose edits the copy's note describes as undone.
    size: int = 0  # The copy's size when it was written, which shows whether it has been used since.
    project: str = ""  # The name of the folder that has the copy, if that is another project's.


class FilesChanged(_Tagged, tag="files changed", frozen=True):
    """Records that tipwatch restored working files, or undid that."""

    at: float


class Copied(_Tagged, tag="copied", frozen=True):
    """Records that a session is a repaired copy of another."""

    original: str  # The path of the original transcript.


class Healed(_Tagged, tag="healed", frozen=True):
    offset: int  # Where the bookmark was appended.
    turns_left: int  # The number of turns left on the abandoned branch.
    left_tip: str


class HealedWhileOpen(_Tagged, tag="healed while open", frozen=True):
    offset: int  # Where the note was appended.
    pid: int


JournalEvent = (
    Acknowledged
    | Started
    | Prompted
    | Linked
    | Forked
    | Ended
    | HandledOnce
    | RepeatCheckPassed
    | ReportedWindow
    | ReportedVariables
    | ReportedCache
    | Pinned
    | Seen
    | PinsGiven
    | Repaired
    | FilesChanged
    | Copied
    | Healed
    | HealedWhileOpen
)
_decode = msgspec.json.Decoder(JournalEvent).decode


def last_seen(events: Iterable[JournalEvent]) -> float:
    return max((event.at for event in events if isinstance(event, Seen)), default=0.0)


class Journal:
    def __init__(self, folder: Path, session_id: str) -> None:
        name = session_id if re.fullmatch(r"[\w-]{1,100}", session_id, re.ASCII) else f"{key_of(session_id):x}"
        self.path = folder / f"{name}.ndjson"

    def read(self) -> list[JournalEvent]:
        try:
            lines = self.path.read_bytes().split(b"\n")
        except OSError:  # Most sessions have no journal. Losing one only makes acknowledged findings reappear.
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
                # The newline comes first, so that a line truncated by a crash does not corrupt the next.
                file.write(b"".join(b"\n" + msgspec.json.encode(event) for event in events))
        except OSError as error:
            raise PathError(self.path, f"could not be written: {describe_error(error)}") from None
