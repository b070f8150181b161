"""The session board: each open session with its subagents, and one line for all that are closed."""

from typing import NamedTuple

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.monitor.state import DashboardState, SessionRow
from tipwatch.core.views.status import SubagentStatus

from .rows import Rows, spread
from .session_lines import SessionLines

_MOST_SUBAGENTS = 4  # lines under one session
_MOST_UNLISTED = 3  # sessions that are being written, though no process is on the client's list
_ROOM_FOR_A_HINT = 60


class SubagentLine(NamedTuple):
    owner: SessionRow
    subagent: SubagentStatus


class MoreSubagents(NamedTuple):
    owner: SessionRow


class ClosedSessions(NamedTuple):
    total: int
    needs_attention: int
    not_checked: int
    cleanup: str


BoardLine = SessionRow | SubagentLine | MoreSubagents | ClosedSessions


class Board(Rows[BoardLine]):
    def __init__(self) -> None:
        super().__init__("Sessions", self._draw, id="board")
        self._state = DashboardState()
        self._room = 0
        self._columns = SessionLines((), 0)
        self._drawn: list[str] = []

    @property
    def session_under_cursor(self) -> SessionRow | None:
        line = self.current if self.has_focus else None
        if isinstance(line, SubagentLine | MoreSubagents):
            return line.owner
        return line if isinstance(line, SessionRow) else None

    def lines_wanted(self, state: DashboardState) -> tuple[int, int]:
        """The fewest lines that it can do with, and all that it could fill."""
        if self.has_focus:
            held = len(self._held_in_place(state))
            return held, held
        return len(_lines(state, room=0)), len(_lines(state, room=None))

    def show(self, state: DashboardState, room: int) -> None:
        self._state = state
        self._room = room
        lines = self._held_in_place(state) if self.has_focus else _lines(state, room)
        rows = [line for line in lines if isinstance(line, SessionRow)]
        self._columns = SessionLines(
            rows, self.scrollable_content_region.width, state.focus.path if state.focus else ""
        )
        drawn = [self._draw(line, self._columns.width).markup for line in lines]
        self.items = lines
        if drawn != self._drawn:
            self._drawn = drawn
            self.fill(lines)

    def on_focus(self) -> None:
        """The cursor starts on the first session that waits, and else on the one that is shown."""
        start = next(iter(self._state.waiting), self._state.focus)
        keys = [_key(line) for line in self.items]
        self.fill(self.items, keys.index(_key(start)) if start and _key(start) in keys else 0)

    def on_resize(self) -> None:
        self.show(self._state, self._room)

    def _held_in_place(self, state: DashboardState) -> list[BoardLine]:
        """Rows never move under the cursor: each is brought up to date where it is, and new sessions go last."""
        latest = {_key(line): line for line in _lines(state, room=None)}
        rows = {row.path: row for row in (*state.sessions, *state.open)}
        held: dict[tuple[str, str], BoardLine] = {}
        for line in self.items:
            held[_key(line)] = latest.get(_key(line)) or _as_it_ended(line, rows)
        new = {key: line for key, line in latest.items() if key not in held and isinstance(line, SessionRow)}
        return list((held | new).values())

    def _draw(self, line: BoardLine, width: int) -> Content:
        match line:
            case SessionRow():
                return self._columns.session(line)
            case SubagentLine():
                return self._columns.subagent(line.subagent)
            case MoreSubagents():
                return Content.styled(f"  └ {_subagent_tally(line.owner)}", "$dim")
            case ClosedSessions():
                return _draw_closed(line, width)


def _lines(state: DashboardState, room: int | None) -> list[BoardLine]:
    """Subagents get the lines that are left within `room`."""
    rows = _sessions_shown(state)
    closed = _closed(state, rows)
    spare = None if room is None else room - len(rows) - len(closed)
    lines: list[BoardLine] = []
    for row in rows:
        under = _subagent_lines(row, in_focus=state.focus is not None and row.path == state.focus.path)
        if spare is not None:
            if len(under) > spare:
                under = [MoreSubagents(row)] if spare > 0 else []
            spare -= len(under)
        lines += [row, *under]
    return [*lines, *closed]


def _sessions_shown(state: DashboardState) -> list[SessionRow]:
    """The open ones; and the one in focus and those just written, even if they are not open."""
    shown = {row.path: row for row in state.open}
    written = [row for row in state.sessions[: len(shown) + _MOST_UNLISTED] if row.was_written and row.is_recent]
    for row in (*written, state.focus):
        if row:
            shown.setdefault(row.path, row)
    return list(shown.values())


def _closed(state: DashboardState, shown: list[SessionRow]) -> list[ClosedSessions]:
    paths = {row.path for row in shown}
    rest = [row.health for row in state.sessions if row.path not in paths]
    checked = [health for health in rest if health]
    needs_attention = sum(health.needs_attention for health in checked)
    not_checked = len(rest) - sum(health.is_fully_checked for health in checked)
    return [ClosedSessions(len(rest), needs_attention, not_checked, state.cleanup.counts)] if rest else []


def _subagent_lines(row: SessionRow, *, in_focus: bool) -> list[BoardLine]:
    """Those at work. The others are only counted, and only for the session in focus."""
    if row.status is None:
        return []
    working = row.status.working_subagents
    lines: list[BoardLine] = [SubagentLine(row, subagent) for subagent in working[:_MOST_SUBAGENTS]]
    has_more = len(row.status.subagents if in_focus else working) > len(lines)
    return [*lines, MoreSubagents(row)] if has_more else lines


def _as_it_ended(line: BoardLine, rows: dict[str, SessionRow]) -> BoardLine:
    """A line that would have left the board by now."""
    if isinstance(line, SessionRow):
        return rows.get(line.path) or line._replace(status=None)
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
        case MoreSubagents():
            return "more", line.owner.path
        case ClosedSessions():
            return "closed", ""


def _subagent_tally(row: SessionRow) -> str:
    states = [subagent.state for subagent in row.status.subagents] if row.status else []
    counts = ", ".join(f"{states.count(state)} {state}" for state in ("working", "done", "stopped") if state in states)
    return f"{words.count(len(states), 'subagent')}: {counts}"


def _draw_closed(closed: ClosedSessions, width: int) -> Content:
    line = Content.styled(f"  {closed.total:,} closed", "$dim")
    if closed.needs_attention:
        needs = "needs" if closed.needs_attention == 1 else "need"
        line += Content.assemble((" · ", "$dim"), (f"{closed.needs_attention:,} {needs} attention", "$warning"))
    if width < _ROOM_FOR_A_HINT:
        return line
    line += Content.styled(f" · {closed.not_checked:,} not checked" if closed.not_checked else " · all checked", "$dim")
    if closed.cleanup:
        line += Content.styled(f" · {closed.cleanup} (cleanupPeriodDays)", "$dim")
    return spread(line, Content.styled("s lists them", "$dim"), width)
