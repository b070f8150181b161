"""Every record of a transcript as a row, in file order. Rows are only ever added, and nothing here is judged."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from itertools import compress, count, takewhile
from operator import attrgetter, ge

from msgspec import Struct, field

from ..reader.batch import Batch
from ..reader.columns import NONE, Floats, Ints, column
from ..transcript.entry import (
    ApiFailure,
    Bookmark,
    Call,
    Compaction,
    Damage,
    Detail,
    Flag,
    Kind,
    PromptOpening,
    RepairMarker,
    Setup,
    SlashCommand,
    ThinkingDrop,
)
from .lookup import Lookup
from .requests import Requests

MISSING = -2  # a parent that is named, but is not in the file
# The flags whose rows can be listed. They are rare, and rules look for them.
_INDEXED_FLAGS = (
    Flag.RESUMED
    | Flag.EXITED
    | Flag.FRESH
    | Flag.TRIMMED
    | Flag.PLAN_MODE
    | Flag.FALLBACK
    | Flag.INTERRUPT
    | Flag.QUEUED_PROMPT
    | Flag.SCHEDULED
    | Flag.TOOLS_CHANGED
    | Flag.HOOK_FAILED
)


class Index(Struct):
    lines: int = 0
    # One value a row.
    kind: Ints = column("B")
    flags: Ints = column("Q")
    line: Ints = column("I")
    offset: Ints = column("Q")
    size: Ints = column("I")
    time: Floats = column("d")
    uuids: Lookup = field(default_factory=Lookup)
    parent: Ints = column("i")  # a row, NONE or MISSING
    request: Ints = column("i")  # a position in `requests`, or NONE
    uuid_end: Ints = column("Q")
    uuid_text: Ints = column("B")
    # In order of their rows.
    requests: Requests = field(default_factory=Requests)
    request_ids: Lookup = field(default_factory=Lookup)
    calls: list[Call] = []
    result_row: Ints = column("i")
    result_call: Ints = column("Q")
    # Rare things, by row.
    repeats: dict[int, int] = {}  # a uuid written again, and the row that had it first
    flagged: list[int] = []  # rows with one of the indexed flags
    versions: dict[int, str] = {}  # where the value changes, as for sessions and setups
    version_rows: list[int] = []
    sessions: dict[int, str] = {}
    setups: dict[int, dict[str, str]] = {}
    bookmarks: dict[int, Bookmark] = {}
    stale_exits: list[int] = []  # exits of a process that had not seen the latest prompt
    compactions: dict[int, Compaction] = {}
    commands: dict[int, str] = {}
    notes: list[int] = []  # that a repair wrote
    failures: dict[int, ApiFailure] = {}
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
    has_unknown_links: bool = False  # entries of a type that tipwatch does not know
    has_forward_links: bool = False  # a parent comes after its child
    layouts: set[int] = set()  # the values of Flag.LOOSE among its entries

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def end(self) -> int:
        """The offset after the last record."""
        return self.offset[-1] + self.size[-1] if self.kind else 0

    def uuid(self, row: int) -> str:
        return self.uuid_text[self.uuid_end[row - 1] if row else 0 : self.uuid_end[row]].tobytes().decode()

    def row_of(self, key: int) -> int:
        """The first row with this uuid's key."""
        return self.uuids.find(key)

    def row_at(self, line: int) -> int:
        """The last row on or before a line."""
        return bisect_right(self.line, line) - 1

    def row_after(self, offset: int) -> int:
        """The first row that begins at or after a byte offset. It may not have been written yet."""
        return bisect_left(self.offset, offset)

    def rows_flagged(self, flags: int) -> list[int]:
        """The rows that have any of these flags."""
        if flags & ~_INDEXED_FLAGS:
            raise ValueError("add the flag to _INDEXED_FLAGS to list its rows")
        return [row for row in self.flagged if self.flags[row] & flags]

    def is_closing_reply(self, row: int) -> bool:
        """Whether a reply says something and calls no tool, as the one that finishes a turn does."""
        return self.flags[row] & (Flag.TEXT | Flag.CALLS) == Flag.TEXT

    def same_reply(self, one: int, other: int) -> bool:
        """Whether two rows are blocks of one reply."""
        return self.request[one] == self.request[other] != NONE

    def version_at(self, row: int) -> str:
        at = bisect_right(self.version_rows, row)
        return self.versions[self.version_rows[at - 1]] if at else ""

    def results(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """The row, and the call's id, of each tool result on the rows from `first` to `last`."""
        part = slice(bisect_left(self.result_row, first), bisect_right(self.result_row, last))
        return zip(self.result_row[part], self.result_call[part], strict=True)

    def extend(self, batch: Batch) -> None:
        first = len(self)
        self._link(batch, first)
        self.kind.extend(batch.kind)
        self.flags.extend(batch.flags)
        self.offset.extend(batch.offset)
        self.size.extend(batch.size)
        self.time.extend(batch.time)
        self.line.fromlist([self.lines + line for line in batch.line])
        start = len(self.uuid_text)
        self.uuid_end.fromlist([start + end for end in batch.uuid_end])
        self.uuid_text.frombytes(batch.uuid_text)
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
        self.repeats |= self.uuids.extend(batch.key)
        if self.awaited:
            self._adopt_waiting_children(batch.key)
        found = self.uuids.find_all(batch.parent)
        parents = [MISSING if row == NONE and key else row for key, row in zip(batch.parent, found, strict=True)]
        self.parent.fromlist(parents)
        self.has_forward_links |= any(map(ge, parents, count(first)))
        if MISSING in parents:
            for row, key in enumerate(batch.parent, first):
                if self.parent[row] == MISSING:
                    self.awaited.setdefault(key, []).append(row)

    def _adopt_waiting_children(self, new_keys: Ints) -> None:
        for key in self.awaited.keys() & new_keys:
            self.late_parents += 1
            self.has_forward_links = True
            for child in self.awaited.pop(key):
                self.parent[child] = self.row_of(key)

    def _note_rows(self, batch: Batch, first: int) -> None:
        sorts = set(zip(batch.kind, batch.flags, strict=True))  # a few, in any number of rows
        if any(flags & _INDEXED_FLAGS for _, flags in sorts):
            flagged = compress(count(first), map(_INDEXED_FLAGS.__and__, batch.flags))
            self.flagged += [row for row in flagged if row not in self.repeats]
        for kind, flags in sorts:
            self.familiar |= kind != Kind.DAMAGE and not flags & Flag.UNFAMILIAR
            if kind <= Kind.LAST_LINKED:
                self.has_main_thread |= not flags & Flag.SIDECHAIN
                self.has_unknown_links |= kind == Kind.UNKNOWN
                self.layouts.add(flags & Flag.LOOSE)
        for row in compress(count(first), map(Kind.LAST_LINKED.__lt__, batch.kind)):
            if self.kind[row] == Kind.SNAPSHOT:
                self._note_snapshot(row)
            elif self.kind[row] == Kind.TITLE and (self.flags[row] & Flag.CUSTOM or not self._has_custom_title()):
                self.title_row = row

    def _note_snapshot(self, row: int) -> None:
        runs = self.snapshot_runs
        if runs and runs[-1][1] == row - 1:
            runs[-1] = (runs[-1][0], row)
        elif row and self.kind[row - 1] == Kind.SNAPSHOT:
            runs.append((row - 1, row))

    def _has_custom_title(self) -> bool:
        return self.title_row != NONE and bool(self.flags[self.title_row] & Flag.CUSTOM)

    def _note_requests(self, batch: Batch, first: int) -> None:
        known = self.request_ids.find_all([request.id for request in batch.requests])
        new: dict[int, int] = {}  # the position of each id that comes for the first time
        added, later_lines, positions = [], [], []
        free = count(len(self.requests))
        for request, position in zip(batch.requests, known, strict=True):
            if position != NONE or request.id in new:
                position = new.get(request.id, position)
                later_lines.append((position, request))
            else:
                request.row += first
                position = new[request.id] = next(free)
                added.append(request)
            positions.append(position)
        self.request_ids.extend(new)
        self.requests.extend(added)
        for position, request in later_lines:
            self.requests.merge(position, request)
        self.request.fromlist([NONE if own == NONE else positions[own] for own in batch.request])
        for row in takewhile(lambda repeat: repeat >= first, reversed(self.repeats)):
            self.request[row] = NONE

    def _note_calls(self, batch: Batch, first: int) -> None:
        """In the order of their rows, as a call's id may be written again."""
        calls = deque(batch.calls)
        for row, call_id, outcome in batch.results:
            while calls and calls[0].row < row:
                self._note_call(calls.popleft(), first)
            if (row := first + row) not in self.repeats:
                self.result_row.append(row)
                self.result_call.append(call_id)
                if (position := self.open_calls.pop(call_id, None)) is not None:
                    call = self.calls[position]
                    call.result, call.outcome = row, outcome
        for call in calls:
            self._note_call(call, first)

    def _note_call(self, call: Call, first: int) -> None:
        call.row += first
        if call.row not in self.repeats:
            self.open_calls[call.id] = len(self.calls)
            self.calls.append(call)

    def _note_writer(self, row: int, version: str, session: str) -> None:
        if version and version != self.version:
            self.version = self.versions[row] = version
            self.version_rows.append(row)
        if session and session != self.session_id:
            self.session_id = self.sessions[row] = session

    def _note_detail(self, row: int, detail: Detail) -> None:
        match detail:
            case PromptOpening():
                self._note_prompt(row, detail)
            case Setup():
                self._note_setup(row, detail.values)
            case Bookmark():
                self._note_bookmark(row, detail)
            case Compaction():
                self.compactions[row] = detail
            case SlashCommand():
                self.commands[row] = detail.name
            case RepairMarker():
                self.notes.append(row)
            case ApiFailure():
                self.failures[row] = detail
            case ThinkingDrop():
                self.thinking_drops[row] = detail
            case Damage():
                self.damage[row] = detail
                was_cut_off_in_its_first_line = row == 0 and detail.kind in ("torn", "nul")
                self.familiar |= was_cut_off_in_its_first_line

    def _note_prompt(self, row: int, prompt: PromptOpening) -> None:
        self.opening = prompt.opening
        if prompt.thinking:
            self._note_setup(row, {"thinking": prompt.thinking})

    def _note_bookmark(self, row: int, bookmark: Bookmark) -> None:
        if bookmark.leaf or bookmark.explicit:
            self.bookmarks[row] = bookmark
        elif bookmark.opening and bookmark.opening != self.opening:
            self.stale_exits.append(row)

    def _note_setup(self, row: int, values: dict[str, str]) -> None:
        if changed := {name: value for name, value in values.items() if self.setup.get(name) != value}:
            self.setup |= changed
            self.setups[row] = changed


def between(calls: list[Call], first: int, last: int) -> list[Call]:
    """The calls on the rows from `first` to `last`."""
    row = attrgetter("row")
    return calls[bisect_left(calls, first, key=row) : bisect_right(calls, last, key=row)]


def any_between(rows: list[int], after: int, upto: int) -> bool:
    """Whether a sorted list has a row that is past `after` and not past `upto`."""
    return bisect_right(rows, after) < bisect_right(rows, upto)
