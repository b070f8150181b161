"""Indexes every record of a transcript as a row, in file order. Rows are only appended, and no rules run here."""

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Callable, Iterator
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
    Continuation,
    CutShort,
    Damage,
    Detail,
    Flag,
    Kind,
    PromptOpening,
    RepairMarker,
    Request,
    Setup,
    SideRequest,
    SlashCommand,
    StopReason,
    ThinkingDrop,
)
from .lookup import Lookup
from .requests import Requests

MISSING = -2  # Marks a parent that is referenced but is not in the file.
_MAX_PARALLEL_CALLS = 50
_MAX_EARLY_RESULT_ROWS = 50
# The flags that `rows_flagged` supports. They are rare, and rules search for them.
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
    | Flag.STOP_BLOCKED
    | Flag.ATTACHES_FILE
)


class Index(Struct):
    lines: int = 0
    # Columns with one value per row.
    kind: Ints = column("B")
    flags: Ints = column("Q")
    line: Ints = column("I")
    offset: Ints = column("Q")
    size: Ints = column("I")
    time: Floats = column("d")
    uuids: Lookup = field(default_factory=Lookup)
    parent: Ints = column("i")  # A row, NONE or MISSING.
    request: Ints = column("i")  # A position in `requests`, or NONE.
    uuid_end: Ints = column("Q")
    uuid_text: Ints = column("B")
    # Requests, tool calls and tool results, in row order.
    requests: Requests = field(default_factory=Requests)
    request_ids: Lookup = field(default_factory=Lookup)
    reused_ids: dict[int, int] = {}  # Maps an id that a relay gave to several requests to the latest one's position.
    reused_id_times: dict[float, int] = {}  # Maps the time of each such request to its position.
    side_requests: list[SideRequest] = []
    calls: list[Call] = []
    result_row: Ints = column("i")
    result_call: Ints = column("Q")
    # Sparse data, by row.
    repeats: dict[int, int] = {}  # Maps a row with a duplicate uuid to the first row with that uuid.
    flagged: list[int] = []  # Rows that have an indexed flag.
    versions: dict[int, str] = {}  # Only rows where the value changes. The same goes for `sessions` and `setups`.
    version_rows: list[int] = []
    sessions: dict[int, str] = {}
    setups: dict[int, dict[str, str]] = {}
    bookmarks: dict[int, Bookmark] = {}
    stale_exits: list[int] = []  # Exits of a process that had not seen the latest prompt.
    compactions: dict[int, Compaction] = {}
    commands: dict[int, str] = {}
    continuations: dict[int, str] = {}  # The id under which the conversation was moved to the background.
    notes: list[int] = []  # Rows of the messages that a repair wrote.
    failures: dict[int, ApiFailure] = {}
    cut_short: dict[int, StopReason] = {}
    thinking_drops: dict[int, ThinkingDrop] = {}
    damage: dict[int, Damage] = {}
    snapshot_runs: list[tuple[int, int]] = []  # The first and last row of each run of two or more snapshots.
    title_row: int = NONE
    # State that is needed to index later rows.
    missing_parents: dict[int, list[int]] = {}  # Maps the key of a missing parent to its children's rows.
    late_parents: int = 0  # The number of parents that arrived in a later batch than one of their children.
    request_sizes: set[int] = set()  # Up to two of the sizes. With only one, the usage may be a placeholder.
    open_calls: dict[int, int] = {}
    early_results: dict[int, tuple[int, int]] = {}  # A fast tool's result is sometimes written before its call.
    setup: dict[str, str] = {}
    version: str = ""
    session_id: str = ""
    opening: int = 0
    is_recognized: bool = False  # Whether any record shows that the client wrote this file.
    has_main_thread: bool = False
    has_unknown_links: bool = False  # Whether any linked entry has a type that tipwatch does not know.
    has_forward_links: bool = False  # Whether any parent comes after its child in the file.
    layouts: set[int] = set()  # The distinct values of Flag.LOOSE among the linked entries.

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def end(self) -> int:
        """The byte offset just past the transcript's last record."""
        return self.offset[-1] + self.size[-1] if self.kind else 0

    def uuid(self, row: int) -> str:
        return self.uuid_text[self.uuid_end[row - 1] if row else 0 : self.uuid_end[row]].tobytes().decode()

    def row_of(self, key: int) -> int:
        """Return the first row whose uuid has the given key, or NONE."""
        return self.uuids.find(key)

    def row_at(self, line: int) -> int:
        """Return the last row on or before a line of the file."""
        return bisect_right(self.line, line) - 1

    def row_after(self, offset: int) -> int:
        """Return the first row that begins at or after a byte offset. That row may not exist yet."""
        return bisect_left(self.offset, offset)

    def rows_flagged(self, flags: int) -> list[int]:
        """Return the rows that have any of the given flags."""
        if flags & ~_INDEXED_FLAGS:
            raise ValueError("add the flag to _INDEXED_FLAGS to list its rows")
        return [row for row in self.flagged if self.flags[row] & flags]

    def is_closing_reply(self, row: int) -> bool:
        """Return whether a reply has text and no tool call, like the reply that finishes a turn."""
        return self.flags[row] & (Flag.TEXT | Flag.CALLS) == Flag.TEXT

    def same_reply(self, one: int, other: int) -> bool:
        """Return whether two rows are blocks of the same reply."""
        return self.request[one] == self.request[other] != NONE

    def version_at(self, row: int) -> str:
        position = bisect_right(self.version_rows, row)
        return self.versions[self.version_rows[position - 1]] if position else ""

    def results(self, first: int, last: int) -> Iterator[tuple[int, int]]:
        """Return the row and call id of each tool result from row `first` to row `last`, inclusive."""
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
        self._record_rows(batch, first)
        self._record_calls(batch, first)
        self._record_requests(batch, first)
        for row, version, session in batch.writers:
            self._record_writer(first + row, version, session)
        for row, detail in batch.details:
            if first + row not in self.repeats:
                self._record_detail(first + row, detail)

    def _link(self, batch: Batch, first: int) -> None:
        """Resolve a batch's parent uuids to rows. A parent may be anywhere in the file, even after its child."""
        self.repeats |= self.uuids.extend(batch.key)
        if self.missing_parents:
            self._link_late_parents(batch.key)
        found = self.uuids.find_all(batch.parent)
        parents = [MISSING if row == NONE and key else row for key, row in zip(batch.parent, found, strict=True)]
        self.parent.fromlist(parents)
        self.has_forward_links |= any(map(ge, parents, count(first)))
        if MISSING in parents:
            for row, key in enumerate(batch.parent, first):
                if self.parent[row] == MISSING:
                    self.missing_parents.setdefault(key, []).append(row)

    def _link_late_parents(self, new_keys: Ints) -> None:
        for key in self.missing_parents.keys() & new_keys:
            self.late_parents += 1
            self.has_forward_links = True
            for child in self.missing_parents.pop(key):
                self.parent[child] = self.row_of(key)

    def _record_rows(self, batch: Batch, first: int) -> None:
        # There are only a few distinct pairs, however many rows.
        kinds_and_flags = set(zip(batch.kind, batch.flags, strict=True))
        if any(flags & _INDEXED_FLAGS for _, flags in kinds_and_flags):
            flagged = compress(count(first), map(_INDEXED_FLAGS.__and__, batch.flags))
            self.flagged += [row for row in flagged if row not in self.repeats]
        for kind, flags in kinds_and_flags:
            self.is_recognized |= kind != Kind.DAMAGE and not flags & Flag.UNFAMILIAR
            if kind <= Kind.LAST_LINKED:
                self.has_main_thread |= not flags & Flag.SIDECHAIN
                self.has_unknown_links |= kind == Kind.UNKNOWN
                self.layouts.add(flags & Flag.NON_COMPACT_JSON)
        for row in compress(count(first), map(Kind.LAST_LINKED.__lt__, batch.kind)):
            if self.kind[row] == Kind.SNAPSHOT:
                self._record_snapshot(row)
            elif self.kind[row] == Kind.TITLE and (self.flags[row] & Flag.CUSTOM or not self._has_custom_title()):
                self.title_row = row

    def _record_snapshot(self, row: int) -> None:
        runs = self.snapshot_runs
        if runs and runs[-1][1] == row - 1:
            runs[-1] = (runs[-1][0], row)
        elif row and self.kind[row - 1] == Kind.SNAPSHOT:
            runs.append((row - 1, row))

    def _has_custom_title(self) -> bool:
        return self.title_row != NONE and bool(self.flags[self.title_row] & Flag.CUSTOM)

    def _record_requests(self, batch: Batch, first: int) -> None:
        known = self.request_ids.find_all([request.id for request in batch.requests])
        new: dict[int, int] = {}  # Maps each new request id to its position.
        added: list[Request] = []
        positions = []
        stored = len(self.requests)

        def request_at(position: int) -> Request:
            return self.requests[position] if position < stored else added[position - stored]

        for request, position in zip(batch.requests, known, strict=True):
            request.row += first
            position = new.get(request.id, position)
            if position != NONE:
                position = self._earlier_request(request, position, stored + len(added), request_at)
            if position == NONE:
                position = new[request.id] = stored + len(added)
                added.append(request)
                if len(self.request_sizes) < 2:
                    self.request_sizes.add(request.tokens)
            elif position < stored:
                self.requests.merge(position, request)
            else:
                added[position - stored].merge(request)
            positions.append(position)
        self.request_ids.extend([request.id for request in added])
        self.requests.extend(added)
        self.request.fromlist([NONE if in_batch == NONE else positions[in_batch] for in_batch in batch.request])
        for row in takewhile(lambda repeat: repeat >= first, reversed(self.repeats)):
            self.request[row] = NONE

    def _earlier_request(self, line: Request, known: int, count: int, request_at: Callable[[int], Request]) -> int:
        """Return the position of the request that a line with a known id belongs to, or NONE if it starts a new one."""
        when = self.time[line.row]
        position = self.reused_ids.get(line.id, known)
        earlier = request_at(position)
        if self._continues(earlier, line, is_latest=position == count - 1 or line.id in self.reused_ids):
            return position
        self.reused_id_times.setdefault(self.time[earlier.row], position)
        original = self.reused_id_times.setdefault(when, count)
        is_copy = when > 0 and original < count and request_at(original).tokens == line.tokens
        self.reused_ids[line.id] = original if is_copy else count
        return original if is_copy else NONE

    def _continues(self, earlier: Request, line: Request, *, is_latest: bool) -> bool:
        """Return whether a line of a reply belongs to the latest request that has the same id.

        It always does unless a relay gives all its responses one id, so only evidence of a new request counts.
        """
        parent = self.parent[line.row]
        if earlier.row <= parent < line.row and self.kind[parent] == Kind.REPLY:
            return True
        is_same_size = earlier.tokens == line.tokens or not (earlier.tokens and line.tokens)
        is_same_time = self.time[line.row] == self.time[earlier.row]
        if line.row in self.repeats or (is_same_size and (not is_latest or is_same_time or parent == NONE)):
            return True  # Some clients write earlier entries again.
        if min(self.kind[earlier.row : line.row]) <= Kind.SUMMARY:
            return False  # A prompt came in between.
        is_usage_real = len(self.request_sizes) > 1
        if is_usage_real and is_same_size:
            return True  # A later request would be larger.
        calls = between(self.calls, earlier.row, line.row - 1)[-_MAX_PARALLEL_CALLS:]
        if any(not NONE < call.result < line.row for call in calls):
            return True  # The next request is not sent until every call has its result.
        may_be_parallel = self.flags[line.row] & Flag.CALLS or line.cache_read + line.cache_write
        return is_same_size and bool(may_be_parallel) and line.id not in self.reused_ids

    def _record_calls(self, batch: Batch, first: int) -> None:
        """Record a batch's tool calls and pair them with their results, in row order because a call id may recur."""
        calls = deque(batch.calls)
        for row, call_id, outcome in batch.results:
            while calls and calls[0].row < row:
                self._record_call(calls.popleft(), first)
            row += first
            if row not in self.repeats:
                self.result_row.append(row)
                self.result_call.append(call_id)
                if (position := self.open_calls.pop(call_id, None)) is not None:
                    call = self.calls[position]
                    call.result, call.outcome = row, outcome
                else:
                    self.early_results[call_id] = row, outcome
        for call in calls:
            self._record_call(call, first)

    def _record_call(self, call: Call, first: int) -> None:
        call.row += first
        if call.row not in self.repeats:
            result, outcome = self.early_results.pop(call.id, (NONE, 0))
            if result != NONE and call.row - result <= _MAX_EARLY_RESULT_ROWS:
                call.result, call.outcome = result, outcome
            else:
                self.open_calls[call.id] = len(self.calls)
            self.calls.append(call)

    def _record_writer(self, row: int, version: str, session: str) -> None:
        if version and version != self.version:
            self.version = self.versions[row] = version
            self.version_rows.append(row)
        if session and session != self.session_id:
            self.session_id = self.sessions[row] = session

    def _record_detail(self, row: int, detail: Detail) -> None:  # noqa: C901 (one flat case for each type)
        match detail:
            case PromptOpening():
                self._record_prompt(row, detail)
            case Setup():
                self._record_setup(row, detail.values)
            case Bookmark():
                self._record_bookmark(row, detail)
            case Compaction():
                self.compactions[row] = detail
            case SlashCommand():
                self.commands[row] = detail.name
            case Continuation():
                self.continuations[row] = detail.session_id
            case SideRequest():
                detail.request.row = row
                self.side_requests.append(detail)
            case RepairMarker():
                self.notes.append(row)
            case ApiFailure():
                self.failures[row] = detail
            case CutShort():
                self.cut_short[row] = detail.reason
            case ThinkingDrop():
                self.thinking_drops[row] = detail
            case Damage():
                self.damage[row] = detail
                is_first_line_truncated = row == 0 and detail.kind in ("torn", "nul")
                self.is_recognized |= is_first_line_truncated

    def _record_prompt(self, row: int, prompt: PromptOpening) -> None:
        self.opening = prompt.opening
        if prompt.thinking:
            self._record_setup(row, {"thinking": prompt.thinking})

    def _record_bookmark(self, row: int, bookmark: Bookmark) -> None:
        if bookmark.leaf or bookmark.explicit:
            self.bookmarks[row] = bookmark
        elif bookmark.opening and bookmark.opening != self.opening:
            self.stale_exits.append(row)

    def _record_setup(self, row: int, values: dict[str, str]) -> None:
        if changed := {name: value for name, value in values.items() if self.setup.get(name) != value}:
            self.setup |= changed
            self.setups[row] = changed


def between(calls: list[Call], first: int, last: int) -> list[Call]:
    """Return the tool calls from row `first` to row `last`, inclusive."""
    row = attrgetter("row")
    return calls[bisect_left(calls, first, key=row) : bisect_right(calls, last, key=row)]


def any_between(rows: list[int], after: int, upto: int) -> bool:
    """Return whether a sorted list contains a row greater than `after` and no greater than `upto`."""
    return bisect_right(rows, after) < bisect_right(rows, upto)
