"""Every record of a transcript as a row, in file order. Rows are only ever added, and nothing here is judged."""

from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate, islice
from operator import attrgetter
from typing import TypeVar

from msgspec import Struct

from ..transcript.entry import (
    Call,
    Command,
    Compaction,
    Damage,
    Detail,
    Echo,
    Entry,
    Failure,
    Flag,
    Kind,
    Pointer,
    Request,
    Result,
    Setup,
    ThinkingDrop,
    key_of,
)
from ..transcript.scan import Batch
from .columns import NONE, Floats, Ints, column

MISSING = -2  # a parent that is named, but is not in the file
_NOTABLE = Flag.RESUMED | Flag.EXITED | Flag.FRESH | Flag.TRIMMED | Flag.PLAN_MODE | Flag.FALLBACK | Flag.INTERRUPT
Rowed = TypeVar("Rowed", Call, Result, Request)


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
    calls: list[Call] = []
    results: list[Result] = []
    # Rare things, by row.
    repeats: dict[int, int] = {}  # a uuid written again, and the row that had it first
    notable: list[int] = []  # rows with a flag that rules look for
    versions: dict[int, str] = {}  # where the value changes, as for the next two
    sessions: dict[int, str] = {}
    setups: dict[int, dict[str, str]] = {}
    pointers: dict[int, Pointer] = {}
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
    echo: int = 0
    familiar: bool = False  # something shows that the client wrote this file
    has_main_thread: bool = False

    def __len__(self) -> int:
        return len(self.kind)

    def uuid(self, row: int) -> str:
        return self.uuid_text[self.uuid_end[row - 1] if row else 0 : self.uuid_end[row]].decode()

    def row_of(self, key: int) -> int:
        """The first row with this uuid's key."""
        return self._rows.get(key, NONE) if key else NONE

    def row_at(self, line: int) -> int:
        """The last row on or before a line."""
        return bisect_right(self.line, line) - 1

    def version_at(self, row: int) -> str:
        at = bisect_right(self._version_rows, row)
        return self.versions[self._version_rows[at - 1]] if at else ""

    @cached_property
    def _rows(self) -> dict[int, int]:
        return dict(zip(reversed(self.key), reversed(range(len(self))), strict=True))

    @cached_property
    def _requests(self) -> dict[int, int]:
        return {request.id: place for place, request in enumerate(self.requests)}

    @cached_property
    def _version_rows(self) -> list[int]:
        return list(self.versions)

    def extend(self, batch: Batch) -> None:
        entries, first = batch.entries, len(self)
        self._link(entries, first)
        self.kind.extend([entry.kind for entry in entries])
        self.flags.extend([entry.flags for entry in entries])
        self.line.extend([entry.line + self.lines for entry in entries])
        self.offset.extend([entry.offset for entry in entries])
        self.size.extend([entry.size for entry in entries])
        self.time.extend([entry.time for entry in entries])
        self.request.extend([NONE] * len(entries))
        self.lines += batch.lines
        for row, entry in enumerate(entries, first):
            if row not in self.repeats:
                self._note(row, entry)

    def _link(self, entries: list[Entry], first: int) -> None:
        """Turn uuids into rows. A parent may lie anywhere in the file, also after its child."""
        rows = self._rows
        uuids = [entry.uuid.encode() for entry in entries]
        self.uuid_end.extend(islice(accumulate(map(len, uuids), initial=len(self.uuid_text)), 1, None))
        self.uuid_text += b"".join(uuids)
        keys = [key_of(entry.uuid) for entry in entries]
        self.key.extend(keys)
        for row, key in enumerate(keys, first):
            if (original := rows.setdefault(key, row)) != row and key:
                self.repeats[row] = original
            elif key in self.awaited:
                self.late_parents += 1
                for child in self.awaited.pop(key):
                    self.parent[child] = row
        parents = [rows.get(entry.parent, MISSING) if entry.parent else NONE for entry in entries]
        self.parent.extend(parents)
        if MISSING in parents:
            for row, entry in enumerate(entries, first):
                if self.parent[row] == MISSING:
                    self.awaited.setdefault(entry.parent, []).append(row)

    def _note(self, row: int, entry: Entry) -> None:
        if entry.uuid:
            if not entry.flags & Flag.SIDECHAIN:
                self.has_main_thread = True
            if entry.version != self.version and entry.version:
                self.version = self.versions[row] = entry.version
                self.__dict__.pop("_version_rows", None)
            if entry.session != self.session_id and entry.session:
                self.session_id = self.sessions[row] = entry.session
        elif entry.kind == Kind.SNAPSHOT and row and self.kind[row - 1] == Kind.SNAPSHOT:
            runs = self.snapshot_runs
            runs.append((runs.pop()[0] if runs and runs[-1][1] == row - 1 else row - 1, row))
        elif entry.kind == Kind.TITLE and (self.title_row == NONE or entry.flags >= self.flags[self.title_row]):
            self.title_row = row  # the latest, unless the user chose one
        if not self.familiar and entry.kind != Kind.DAMAGE:
            self.familiar = not entry.flags & Flag.UNFAMILIAR
        if entry.flags & _NOTABLE:
            self.notable.append(row)
        if entry.request:
            self._note_request(row, entry.request)
        for call in entry.calls:
            call.row, self.open_calls[call.id] = row, len(self.calls)
            self.calls.append(call)
        for result in entry.results:
            result.row = row
            self.results.append(result)
            if (place := self.open_calls.pop(result.call, None)) is not None:
                self.calls[place].result, self.calls[place].outcome = row, result.outcome
        for detail in entry.details:
            self._note_detail(row, detail)

    def _note_request(self, row: int, request: Request) -> None:
        place = self.request[row] = self._requests.setdefault(request.id, len(self.requests))
        if place == len(self.requests):
            request.row = row
            self.requests.append(request)
        elif (known := self.requests[place]).tokens:
            known.output = max(known.output, request.output)
            known.thinking += request.thinking
        else:
            request.row, request.thinking = known.row, known.thinking + request.thinking
            self.requests[place] = request  # some clients fill in the usage only on a later line

    def _note_detail(self, row: int, detail: Detail) -> None:
        match detail:
            case Echo():
                self.echo = detail.echo
                if detail.thinking:
                    self._note_setup(row, {"thinking": detail.thinking})
            case Setup():
                self._note_setup(row, detail.values)
            case Pointer():
                if detail.leaf or detail.explicit:
                    self.pointers[row] = detail
                elif detail.echo and detail.echo != self.echo:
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
                self.familiar |= detail.harm in ("torn", "nul") and len(self.damage) == 1 and row == 0

    def _note_setup(self, row: int, values: dict[str, str]) -> None:
        if changed := {name: value for name, value in values.items() if self.setup.get(name) != value}:
            self.setup |= changed
            self.setups[row] = changed


def between(items: list[Rowed], first: int, last: int) -> list[Rowed]:
    """The calls, results or requests on the rows from `first` to `last`."""
    row = attrgetter("row")
    return items[bisect_left(items, first, key=row) : bisect_right(items, last, key=row)]


def any_between(rows: list[int], after: int, upto: int) -> bool:
    """Whether a sorted list has a row that is past `after` and not past `upto`."""
    return bisect_right(rows, after) < bisect_right(rows, upto)
