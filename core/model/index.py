"""Every record of a transcript as a row, in file order. Rows are only ever added, and nothing here is judged."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import takewhile
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct

from ..reader.batch import Batch
from ..reader.columns import NONE, Floats, Ints, column
from ..transcript.entry import (
    Bookmark,
    Call,
    Command,
    Compaction,
    Damage,
    Detail,
    Failure,
    Flag,
    Kind,
    PromptOpening,
    Request,
    Setup,
    ThinkingDrop,
)
from .lookup import Lookup

MISSING = -2  # a parent that is named, but is not in the file
_NOTABLE = Flag.RESUMED | Flag.EXITED | Flag.FRESH | Flag.TRIMMED | Flag.PLAN_MODE | Flag.FALLBACK | Flag.INTERRUPT
Rowed = TypeVar("Rowed", Call, Request)


class Index(Struct, dict=True):
    lines: int = 0
    # One value a row.
    kind: Ints = column("B")
    flags: Ints = column("I")
    line: Ints = column("I")
    offset: Ints = column("Q")
    size: Ints = column("I")
    time: Floats = column("d")
    key: Ints = column("Q")
    parent: Ints = column("i")  # a row, NONE or MISSING
    request: Ints = column("i")  # a place in `requests`, or NONE
    uuid_end: Ints = column("Q")
    uuid_text: bytearray = bytearray()
    # In order of their rows.
    requests: list[Request] = []
    request_id: Ints = column("Q")
    calls: list[Call] = []
    result_row: Ints = column("i")
    result_call: Ints = column("Q")
    # Rare things, by row.
    repeats: dict[int, int] = {}  # a uuid written again, and the row that had it first
    notable: list[int] = []  # rows with a flag that rules look for
    versions: dict[int, str] = {}  # where the value changes, as for the next two
    sessions: dict[int, str] = {}
    setups: dict[int, dict[str, str]] = {}
    bookmarks: dict[int, Bookmark] = {}
    stale_exits: list[int] = []  # exits of a process that had not seen the latest prompt
    compactions: dict[int, Compaction] = {}
    commands: dict[int, str] = {}
    failures: dict[int, Failure] = {}
    thinking_drops: dict[int, ThinkingDrop] = {}
    damage: dict[int, Damage] = {}
    snapshot_runs: list[tuple[int, int]] = []  # first and last row, of two or more
    title_row: int = NONE
    # What the next rows need to know.
    awaited: dict[int, list[int]] = {}  # a missing parent's key, and its children
    late_parents: int = 0  # counts those that came in a later batch than a child
    open_calls: dict[int, int] = {}
    setup: dict[str, str] = {}
    version: str = ""
    session_id: str = ""
    opening: int = 0
    familiar: bool = False  # something shows that the client wrote this file
    has_main_thread: bool = False

    def __len__(self) -> int:
        return len(self.kind)

    def uuid(self, row: int) -> str:
        return self.uuid_text[self.uuid_end[row - 1] if row else 0 : self.uuid_end[row]].decode()

    def row_of(self, key: int) -> int:
        """The first row with this uuid's key."""
        return self._rows.places([key]).get(key, NONE) if key else NONE

    def row_at(self, line: int) -> int:
        """The last row on or before a line."""
        return bisect_right(self.line, line) - 1

    def version_at(self, row: int) -> str:
        at = bisect_right(self._version_rows, row)
        return self.versions[self._version_rows[at - 1]] if at else ""

    def results(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """The row, and the call's id, of each tool result on the rows from `first` to `last`."""
        part = slice(bisect_left(self.result_row, first), bisect_right(self.result_row, last))
        return zip(self.result_row[part], self.result_call[part], strict=True)

    @cached_property
    def _rows(self) -> Lookup:
        return Lookup(self.key)

    @cached_property
    def _requests(self) -> Lookup:
        return Lookup(self.request_id)

    @cached_property
    def _version_rows(self) -> list[int]:
        return list(self.versions)

    def extend(self, batch: Batch) -> None:
        first = len(self)
        self._link(batch, first)
        for name in ("kind", "flags", "offset", "size", "time"):
            getattr(self, name).extend(getattr(batch, name))
        self.line.extend(map(self.lines.__add__, batch.line))
        self.uuid_end.extend(map(len(self.uuid_text).__add__, batch.uuid_end))
        self.uuid_text += batch.uuid_text
        self.lines += batch.lines
        self._note_rows(batch, first)
        self._note_requests(batch, first)
        self._note_calls(batch, first)
        for row, version, session in batch.writers:
            self._note_writer(first + row, version, session)
        for row, detail in batch.details:
            if first + row not in self.repeats:
                self._note_detail(first + row, detail)

    def _link(self, batch: Batch, first: int) -> None:
        """Turn uuids into rows. A parent may lie anywhere in the file, also after its child."""
        rows = self._rows.places(batch.key + batch.parent)
        self.key.extend(batch.key)
        for row, key in enumerate(batch.key, first):
            if key and rows.setdefault(key, row) != row:
                self.repeats[row] = rows[key]
        for key in self.awaited.keys() & batch.key if self.awaited else ():
            self.late_parents += 1
            for child in self.awaited.pop(key):
                self.parent[child] = rows[key]
        parents = [rows.get(key, MISSING) if key else NONE for key in batch.parent]
        self.parent.extend(parents)
        for row, key in enumerate(batch.parent, first) if MISSING in parents else ():
            if self.parent[row] == MISSING:
                self.awaited.setdefault(key, []).append(row)

    def _note_rows(self, batch: Batch, first: int) -> None:
        rows = list(zip(range(first, len(self)), batch.kind, batch.flags, strict=True))
        self.notable += [row for row, _, flags in rows if flags & _NOTABLE and row not in self.repeats]
        self.familiar |= any(kind != Kind.DAMAGE and not flags & Flag.UNFAMILIAR for _, kind, flags in rows)
        self.has_main_thread |= any(kind <= Kind.LAST_LINKED and not flags & Flag.SIDECHAIN for _, kind, flags in rows)
        runs = self.snapshot_runs
        for row, kind, flags in [each for each in rows if each[1] > Kind.LAST_LINKED]:
            if kind == Kind.SNAPSHOT and row and self.kind[row - 1] == Kind.SNAPSHOT:
                runs.append((runs.pop()[0] if runs and runs[-1][1] == row - 1 else row - 1, row))
            elif kind == Kind.TITLE and (self.title_row == NONE or flags >= self.flags[self.title_row]):
                self.title_row = row  # the latest, unless the user chose one

    def _note_requests(self, batch: Batch, first: int) -> None:
        known, places = self._requests.places([request.id for request in batch.requests]), []
        for request in batch.requests:
            places.append(place := known.setdefault(request.id, len(self.requests)))
            if place < len(self.requests):
                self.requests[place].absorb(request)
            else:
                request.row += first
                self.requests.append(request)
                self.request_id.append(request.id)
        places.append(NONE)  # which is where NONE, as an index, points
        self.request.extend(map(places.__getitem__, batch.request))
        for row in takewhile(first.__le__, reversed(self.repeats)):
            self.request[row] = NONE

    def _note_calls(self, batch: Batch, first: int) -> None:
        for call in batch.calls:
            call.row += first
            if call.row not in self.repeats:
                self.open_calls[call.id] = len(self.calls)
                self.calls.append(call)
        for row, call_id, outcome in batch.results:
            if (row := first + row) not in self.repeats:
                self.result_row.append(row)
                self.result_call.append(call_id)
                place = self.open_calls.get(call_id)
                if place is not None and (call := self.calls[place]).row < row:
                    call.result, call.outcome = row, outcome
                    del self.open_calls[call_id]

    def _note_writer(self, row: int, version: str, session: str) -> None:
        if version and version != self.version:
            self.version = self.versions[row] = version
            self.__dict__.pop("_version_rows", None)
        if session and session != self.session_id:
            self.session_id = self.sessions[row] = session

    def _note_detail(self, row: int, detail: Detail) -> None:
        match detail:
            case PromptOpening():
                self.opening = detail.opening
                if detail.thinking:
                    self._note_setup(row, {"thinking": detail.thinking})
            case Setup():
                self._note_setup(row, detail.values)
            case Bookmark():
                if detail.leaf or detail.explicit:
                    self.bookmarks[row] = detail
                elif detail.opening and detail.opening != self.opening:
                    self.stale_exits.append(row)
            case Compaction():
                self.compactions[row] = detail
            case Command():
                self.commands[row] = detail.name
            case Failure():
                self.failures[row] = detail
            case ThinkingDrop():
                self.thinking_drops[row] = detail
            case Damage():
                self.damage[row] = detail
                self.familiar |= detail.kind in ("torn", "nul") and len(self.damage) == 1 and row == 0

    def _note_setup(self, row: int, values: dict[str, str]) -> None:
        if changed := {name: value for name, value in values.items() if self.setup.get(name) != value}:
            self.setup |= changed
            self.setups[row] = changed


def between(items: list[Rowed], first: int, last: int) -> list[Rowed]:
    """The calls or requests on the rows from `first` to `last`."""
    row = attrgetter("row")
    return items[bisect_left(items, first, key=row) : bisect_right(items, last, key=row)]


def any_between(rows: list[int], after: int, upto: int) -> bool:
    """Whether a sorted list has a row that is past `after` and not past `upto`."""
    return bisect_right(rows, after) < bisect_right(rows, upto)
