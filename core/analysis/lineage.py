"""Traces a conversation across transcripts: which files it came from, which continue it, and which branch off it.

A move to the background or a repair continues a conversation under a new session id, and a fork branches off it. The
links come from the end of each related transcript, from tipwatch's journals and from Claude Code's list of processes.
"""

import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..client import folders
from ..client.processes import ProcessList
from ..model.session import SessionIdentity
from ..model.transcript_end import TranscriptEnd, read_end
from ..reader.checkpoint import FileStamp
from ..store.journal import Acknowledged, Copied, Forked, Journal, JournalEvent, Linked, LinkKind, Pinned, Repaired
from ..words import is_safe_name

_SEARCH_CACHE_SECONDS = 30


class Link(NamedTuple):
    """A related transcript, and how the later of the two files was made from the earlier."""

    kind: LinkKind
    path: Path
    repair: Repaired | None = None  # For a repaired copy, the record of that repair.

    @property
    def session_id(self) -> str:
        return self.path.stem


class Lineage(NamedTuple):
    earlier: tuple[Link, ...] = ()  # The transcripts that this one came from, nearest first.
    later: tuple[Link, ...] = ()  # The transcripts that continue this one, in order. The last is the current one.
    last_message: str = ""  # The uuid of the last message in the current transcript, if that is a later one.
    forks: tuple[str, ...] = ()  # The ids of the sessions that were forked from this one.
    inherited: tuple[JournalEvent, ...] = ()  # Pins and acknowledgements from the earlier transcripts, oldest first.
    missing: str = ""  # The id of a later transcript that a link names, but that does not exist.
    is_circular: bool = False


class LineageTracer:
    """Follows the links between transcripts. The end of each transcript is read again only when the file changes."""

    def __init__(self, journals: Path, processes: ProcessList) -> None:
        self._journals = journals
        self._processes = processes
        self._ends: dict[Path, tuple[FileStamp, TranscriptEnd]] = {}
        self._searches: dict[Path, tuple[float, Path | None]] = {}

    def trace(self, session: SessionIdentity, events: Sequence[JournalEvent]) -> Lineage:
        """Return the lineage of a session whose own journal contains `events`."""
        earlier, inherited = self._trace_back(session, events)
        forks = tuple(dict.fromkeys(event.session_id for event in events if isinstance(event, Forked)))
        lineage = Lineage(earlier=earlier, forks=forks, inherited=inherited)
        link = _repaired_copy(session.path, events) or _background_copy(session.path, session.continued_in)
        if link is None:
            return lineage._replace(missing=self._missing(session.continued_in))
        later = [link]
        visited = {session.path}
        while link:
            if link.path in visited:
                return lineage._replace(is_circular=True)
            visited.add(link.path)
            if link := self._next(link.path):
                later.append(link)
        end = self._end_of(later[-1].path)
        return lineage._replace(
            later=tuple(later), last_message=end.last_message, missing=self._missing(end.continued_in)
        )

    def current(self, path: Path) -> Path:
        """Return the transcript in which a conversation goes on. If the links form a cycle, return `path`."""
        visited = [path]
        while link := self._next(visited[-1]):
            if link.path in visited:
                return path
            visited.append(link.path)
        return visited[-1]

    def origin_of_move(self, path: Path) -> Path | None:
        """Return the transcript from which a session was moved to the background, if Claude Code still records it."""
        return folders.find_beside(path, self._processes.moves.get(path.stem, ""))

    def continues_in(self, path: Path, session_id: str) -> bool:
        return session_id in self._end_of(path).continued_in

    def _next(self, path: Path) -> Link | None:
        """Return the transcript that continues `path`, unless `path` has had new messages since."""
        end = self._end_of(path)
        copy = _repaired_copy(path, self._events_of(path))
        if copy and copy.repair and copy.repair.original_tip == end.last_message:
            return copy
        return _background_copy(path, end.continued_in)

    def _missing(self, session_ids: Sequence[str]) -> str:
        """Return the last of the given ids, unless Claude Code still lists it: its transcript appears at a prompt."""
        return session_ids[-1] if session_ids and session_ids[-1] not in self._processes.moves else ""

    def _trace_back(
        self, session: SessionIdentity, events: Sequence[JournalEvent]
    ) -> tuple[tuple[Link, ...], tuple[JournalEvent, ...]]:
        links: list[Link] = []
        inherited: list[JournalEvent] = []
        visited = {session.path.stem}
        origin = self._recorded_origin(session.path, events) or self._origin_from_transcripts(session)
        while origin and origin.link.session_id not in visited:
            visited.add(origin.link.session_id)
            links.append(origin.link)
            events = self._events_of(origin.link.path)
            inherited[:0] = _inheritable(events, origin.pins_before)
            origin = self._recorded_origin(origin.link.path, events) or self._origin_of_move(origin.link.path)
        return tuple(links), tuple(inherited)

    def _recorded_origin(self, path: Path, events: Sequence[JournalEvent]) -> "_Origin | None":
        for event in events:
            if isinstance(event, Copied):
                return _Origin(Link("repair", Path(event.original)))
            if isinstance(event, Linked):
                original = folders.find_beside(path, event.original) or folders.sibling_transcript(path, event.original)
                return _Origin(Link(event.kind, original), event.journal_length if event.kind == "fork" else None)
        return None

    def _origin_from_transcripts(self, session: SessionIdentity) -> "_Origin | None":
        """Return where a session came from, if the hooks did not record that."""
        if session.is_background and (origin := self._origin_of_move(session.path)):
            return origin
        original = folders.find_beside(session.path, session.forked_from)
        return _Origin(Link("fork", original), pins_before=0) if original else None

    def _origin_of_move(self, path: Path) -> "_Origin | None":
        original = self.origin_of_move(path) or self._search_for_origin(path)
        return _Origin(Link("background", original)) if original else None

    def _search_for_origin(self, path: Path) -> Path | None:
        """Search for the transcript that continues in `path`. Only one with a journal has anything to pass on."""
        expires_at, found = self._searches.get(path, (0.0, None))
        if time.monotonic() >= expires_at:
            siblings = (each for each in path.parent.glob(f"*{folders.SUFFIX}") if each != path)
            with_journals = (each for each in siblings if Journal(self._journals, each.stem).path.exists())
            found = next((each for each in with_journals if self.continues_in(each, path.stem)), None)
            self._searches[path] = (time.monotonic() + _SEARCH_CACHE_SECONDS, found)
        return found

    def _events_of(self, path: Path) -> list[JournalEvent]:
        return Journal(self._journals, path.stem).read()

    def _end_of(self, path: Path) -> TranscriptEnd:
        try:
            stamp = FileStamp.of(path.stat())
        except OSError:
            return TranscriptEnd()
        if path not in self._ends or self._ends[path][0] != stamp:
            self._ends[path] = (stamp, read_end(path))
        return self._ends[path][1]


class _Origin(NamedTuple):
    link: Link
    pins_before: int | None = None  # A fork inherits only the pins among this many first events of the journal.


def _inheritable(events: Sequence[JournalEvent], pins_before: int | None) -> Iterator[JournalEvent]:
    for position, event in enumerate(events):
        is_inherited_pin = isinstance(event, Pinned) and (pins_before is None or position < pins_before)
        if is_inherited_pin or isinstance(event, Acknowledged):
            yield event


def _repaired_copy(path: Path, events: Sequence[JournalEvent]) -> Link | None:
    """Return the latest repaired copy that exists where it was written, relative to a transcript, or None.

    A backup of a transcript has the same session id and so shares its journal. A repair of the backup must not count as
    a repair of the original.
    """
    for event in reversed(events):
        if isinstance(event, Repaired) and is_safe_name(event.session_id):
            copy = folders.sibling_transcript(path, event.session_id, event.project)
            if os.path.isfile(copy):  # noqa: PTH113 (never raises)
                return Link("repair", copy, event)
    return None


def _background_copy(path: Path, session_ids: Sequence[str]) -> Link | None:
    """Return the latest of the given background sessions that has a transcript, or None."""
    found = (folders.find_beside(path, session_id) for session_id in reversed(session_ids))
    return next((Link("background", each) for each in found if each), None)
