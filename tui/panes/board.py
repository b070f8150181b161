"""The session board lists each open session with its subagents, and sums up all closed sessions in one line."""

from typing import NamedTuple

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.monitor.state import DashboardState, SessionRow
from tipwatch.core.views.status import SubagentStatus

from .heights import FRAME_WIDTH
from .rows import Rows
from .session_lines import WITH_SENTENCES, SessionLines, state_detail

_MAX_SUBAGENTS = 4  # lines under one session
_MAX_UNLISTED = 3  # sessions that are being written but have no process in Claude Code's list
_MIN_WIDTH_FOR_HINT = 60
_LINES_PER_SESSION = 6  # With this much of the screen for each session, there is room for a second line.


class SubagentLine(NamedTuple):
    owner: SessionRow
    subagent: SubagentStatus


class MoreSubagents(NamedTuple):
    owner: SessionRow


class StateLine(NamedTuple):
    """What a session needs, on a line of its own because the pane is too narrow for it."""

    owner: SessionRow


class ClosedSessions(NamedTuple):
    total: int
    needs_attention: int
    not_checked: int
    cleanup: str


BoardLine = SessionRow | SubagentLine | MoreSubagents | StateLine | ClosedSessions


class Board(Rows[BoardLine]):
    def __init__(self) -> None:
        super().__init__("Sessions", self._draw, id="board")
        self._state = DashboardState()
        self._max_lines = 0
        self._columns = SessionLines((), 0)
        self._with_state_line: set[str] = set()
        self._drawn: list[str] = []

    @property
    def session_under_cursor(self) -> SessionRow | None:
        line = self.current if self.has_focus else None
        if isinstance(line, SubagentLine | MoreSubagents | StateLine):
            return line.owner
        return line if isinstance(line, SessionRow) else None

    def lines_wanted(self, state: DashboardState) -> tuple[int, int]:
        """Return the minimum and maximum number of lines that the session board can use."""
        if self.has_focus:
            count = len(self._lines_in_stable_order(state))
            return count, count
        return len(self._lines(state, room=0)), len(self._lines(state, room=None))

    def _lines(self, state: DashboardState, room: int | None) -> list[BoardLine]:
        """Return the lines, with a second one for each session that needs the user and whose state would be cut."""
        width, height = self.app.size
        columns = SessionLines(rows := _sessions_shown(state), width - FRAME_WIDTH)
        has_room = height >= _LINES_PER_SESSION * len(rows) or width - FRAME_WIDTH < WITH_SENTENCES
        cut = {row.path for row in rows if has_room and row.urgency and not columns.fits_state(row)}
        return _lines(state, room, with_state_line=cut)

    def show(self, state: DashboardState, room: int) -> None:
        self._state = state
        self._max_lines = room
        lines = self._lines_in_stable_order(state) if self.has_focus else self._lines(state, room)
        rows = [line for line in lines if isinstance(line, SessionRow)]
        self._with_state_line = {line.owner.path for line in lines if isinstance(line, StateLine)}
        self._columns = SessionLines(
            rows, self.scrollable_content_region.width, state.focus.path if state.focus else ""
        )
        self.border_title = self._columns.headings("Sessions")
        drawn = [self._draw(line, self._columns.width).markup for line in lines]
        self.items = lines
        if drawn != self._drawn:
            self._drawn = drawn
            self.fill(lines)

    def on_focus(self) -> None:
        """Put the cursor on the selected session."""
        start = self._state.focus
        keys = [_key(line) for line in self.items]
        self.fill(self.items, keys.index(_key(start)) if start and _key(start) in keys else 0)

    def action_move(self, by: int) -> None:
        target = self.cursor + by
        is_second_line = 0 <= target < len(self.items) and isinstance(self.items[target], StateLine)
        super().action_move(by + (1 if by > 0 else -1) * is_second_line)

    def on_resize(self) -> None:
        self.show(self._state, self._max_lines)

    def _lines_in_stable_order(self, state: DashboardState) -> list[BoardLine]:
        """Return the board's lines updated in place, with new sessions last, so that none moves under the cursor."""
        latest = {_key(line): line for line in self._lines(state, room=None)}
        rows = {row.path: row for row in (*state.sessions, *state.open)}
        stable: dict[tuple[str, str], BoardLine] = {}
        for line in self.items:
            stable[_key(line)] = latest.get(_key(line)) or _final_state(line, rows)
        new = {key: line for key, line in latest.items() if key not in stable and isinstance(line, SessionRow)}
        return list((stable | new).values())

    def _draw(self, line: BoardLine, width: int) -> Content:
        match line:
            case SessionRow():
                return self._columns.session(line, is_brief=line.path in self._with_state_line)
            case SubagentLine():
                return self._columns.subagent(line.subagent)
            case MoreSubagents():
                return Content.styled(f"  └ {_subagent_tally(line.owner)}", "$dim")
            case StateLine():
                return Content.styled("  └ ", "$dim") + state_detail(line.owner)
            case ClosedSessions():
                return _draw_closed(line, width)


def _lines(state: DashboardState, room: int | None, *, with_state_line: set[str]) -> list[BoardLine]:
    """Return the board's lines. Subagents get only the part of `room` that sessions leave; None means no limit."""
    rows = _sessions_shown(state)
    closed = _closed(state, rows)
    spare = None if room is None else room - len(rows) - len(with_state_line) - len(closed)
    lines: list[BoardLine] = []
    for row in rows:
        subagent_lines = _subagent_lines(row, in_focus=state.focus is not None and row.path == state.focus.path)
        if spare is not None:
            if len(subagent_lines) > spare:
                subagent_lines = [MoreSubagents(row)] if spare > 0 else []
            spare -= len(subagent_lines)
        lines += [row, *[StateLine(row)] * (row.path in with_state_line), *subagent_lines]
    return [*lines, *closed]


def _sessions_shown(state: DashboardState) -> list[SessionRow]:
    """Return the sessions to list: the open ones, plus the focused and recently written ones even if closed."""
    shown = {row.path: row for row in state.open}
    written = [row for row in state.conversations[: len(shown) + _MAX_UNLISTED] if row.was_written and row.is_recent]
    for row in (*written, state.focus):
        if row:
            shown.setdefault(row.path, row)
    return list(shown.values())


def _closed(state: DashboardState, shown: list[SessionRow]) -> list[ClosedSessions]:
    paths = {row.path for row in shown}
    rest = [row for row in state.conversations if row.path not in paths]
    needs_attention = sum(row.needs_attention and not row.is_old for row in rest)
    not_checked = sum(not (row.health and row.health.is_fully_checked) for row in rest)
    return [ClosedSessions(len(rest), needs_attention, not_checked, state.cleanup.counts)] if rest else []


def _subagent_lines(row: SessionRow, *, in_focus: bool) -> list[BoardLine]:
    """Return the lines for a session's working subagents. Finished ones are only counted, in the focused session."""
    if row.status is None:
        return []
    working = row.status.working_subagents
    lines: list[BoardLine] = [SubagentLine(row, subagent) for subagent in working[:_MAX_SUBAGENTS]]
    has_more = len(row.status.subagents if in_focus else working) > len(lines)
    return [*lines, MoreSubagents(row)] if has_more else lines


def _final_state(line: BoardLine, rows: dict[str, SessionRow]) -> BoardLine:
    """Return the final state of a line that stays on the board only to keep the cursor's position stable."""
    if isinstance(line, SessionRow):
        return rows.get(line.path) or line._replace(status=None)
    if isinstance(line, StateLine):
        return StateLine(rows.get(line.owner.path, line.owner))
    if isinstance(line, SubagentLine):
        owner = rows.get(line.owner.path)
        subagents = owner.status.subagents if owner and owner.status else ()
        ended = line.subagent._replace(state="stopped") if line.subagent.state == "working" else line.subagent
        return line._replace(subagent=next((each for each in subagents if each.id == ended.id), ended))
    return line


def _key(line: BoardLine) -> tuple[str, str]:
    match line:
        case SessionRow():
            return "session", line.path
        case SubagentLine():
            return "subagent", line.subagent.path
        case MoreSubagents() | StateLine():
            return type(line).__name__, line.owner.path
        case ClosedSessions():
            return "closed", ""


def _subagent_tally(row: SessionRow) -> str:
    states = [subagent.state for subagent in row.status.subagents] if row.status else []
    counts = ", ".join(f"{states.count(state)} {state}" for state in ("working", "done", "stopped") if state in states)
    return f"{words.count(len(states), 'subagent')}: {counts}"


def _draw_closed(closed: ClosedSessions, width: int) -> Content:
    line = Content.styled(f"  {words.count(closed.total, 'closed session')}", "$dim")
    if closed.needs_attention:
        line += Content.assemble((" · ", "$dim"), (f"{closed.needs_attention:,} recent with an alert", "$warning"))
    if width < _MIN_WIDTH_FOR_HINT:
        return line
    if closed.not_checked:
        line += Content.styled(f" · {closed.not_checked:,} not checked", "$dim")
    if closed.cleanup:
        line += Content.styled(f" · {closed.cleanup} by Claude Code", "$dim")
    return line
