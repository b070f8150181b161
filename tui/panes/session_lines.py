"""Formats each session as one line, in columns that shrink or disappear as the pane narrows."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content

from tipwatch.core import words
from tipwatch.core.monitor.state import UNREAD, SessionLabel, SessionRow
from tipwatch.core.views.status import SubagentStatus

from ..glyphs import STATE_GLYPHS, session_glyph, sparkline, status_key
from ..themes import COLOURS
from .rows import gauge

# The minimum pane width at which each column is shown.
_WITH_SENTENCES, _WITH_BRANCH, _WITH_WIDE_GAPS = 54, 74, 108
_AGE, _STATE_WORD = 5, 5  # column widths
_MAX_PROJECT_WIDTH, _MAX_BRANCH_WIDTH = 20, 24
_ID_LENGTH = 4
_NEARLY_FULL = 0.9


class _Column(NamedTuple):
    """A fixed-width column at the right of a session's line."""

    width: int
    min_pane_width: int
    draw: Callable[[SessionRow, int], Content]


def _history_cell(row: SessionRow, width: int) -> Content:
    return Content.styled(sparkline(row.status.history, row.health.limit) if row.status and row.health else "", "$dim")


def _gauge_cell(row: SessionRow, width: int) -> Content:
    if not row.health or not row.health.tokens:
        return Content()
    return gauge(row.health.fullness, width, "$warning" if row.health.fullness >= _NEARLY_FULL else "$primary")


def _percent_cell(row: SessionRow, width: int) -> Content:
    if not row.health or not row.health.tokens:
        return Content()
    return Content.styled(f"{row.health.fullness:.0%}", "$warning" if row.health.fullness >= _NEARLY_FULL else "")


_TRAILING_COLUMNS = (_Column(6, 70, _history_cell), _Column(10, 108, _gauge_cell), _Column(4, 0, _percent_cell))


class SessionLines:
    """Lays out the columns for a set of sessions at a given width, and formats their lines."""

    def __init__(self, rows: Sequence[SessionRow], width: int, focus: str = "") -> None:
        self.width = width
        self._focus = focus
        self._gap = "  " if width >= _WITH_WIDE_GAPS else " "
        self._trailing = [column for column in _TRAILING_COLUMNS if width >= column.min_pane_width]
        labels = [row.label or UNREAD for row in rows]
        self._project = min(_widest(label.project for label in labels), _MAX_PROJECT_WIDTH, width // 6 + 1)
        self._branch = 0
        if width >= _WITH_BRANCH:
            self._branch = min(_widest(label.branch for label in labels), _MAX_BRANCH_WIDTH, width // 9)
        fixed = [self._project, self._branch, _AGE, *(column.width for column in self._trailing)]
        flexible = width - 2 - sum(size + len(self._gap) for size in fixed if size) - len(self._gap)
        if width < _WITH_SENTENCES:
            self._title = flexible - _STATE_WORD
        else:
            self._title = min(_widest(label.title for label in labels) + _ID_LENGTH + 1, flexible * 2 // 5)
        self._state = max(flexible - self._title, 0)
        self._name_counts = Counter(map(self._name_as_shown, labels))

    def session(self, row: SessionRow) -> Content:
        label = row.label or UNREAD
        in_focus = row.path == self._focus
        since = row.status.activity.since if row.status else row.last_active
        cells = [
            _cell(label.project, self._project, "bold $primary" if in_focus else "$dim"),
            _cell(label.branch, self._branch, "$dim"),
            self._title_cell(row, label, "bold" if in_focus else ""),
            self._state_cell(row),
            Content.styled(f"{_age(since, with_seconds=row.status is not None):>{_AGE}}", "$dim"),
            *(_align_right(column.draw(row, column.width), column.width) for column in self._trailing),
        ]
        glyph = Content.styled(f"{session_glyph(row)} ", COLOURS[status_key(row)])
        return glyph + Content(self._gap).join(cell for cell in cells if cell)

    def subagent(self, subagent: SubagentStatus) -> Content:
        """Return a subagent's line, aligned with its session's columns where there is room."""
        name_width = sum(size + len(self._gap) for size in (self._project, self._branch) if size) + self._title
        is_working = subagent.state == "working"
        glyph = Content.styled(f"{STATE_GLYPHS[subagent.state]} ", COLOURS[subagent.state])
        doing: str = subagent.state
        if self.width >= _WITH_SENTENCES and is_working:
            doing = subagent.doing or "thinking"
        elif self.width < _WITH_SENTENCES:
            doing = {"working": "works", "stopped": "ended"}.get(doing, doing)
        seconds = (time.time() if is_working else subagent.last_write) - subagent.started
        context_width = len(self._gap.join(" " * column.width for column in self._trailing))
        cells = [
            Content.styled("└ ", "$dim") + glyph + _cell(subagent.task or subagent.id, name_width - 4, "$dim"),
            _cell(doing, self._state, "$dim"),
            Content.styled(f"{words.age(seconds):>{_AGE}}", "$dim"),
            Content.styled(f"{words.tokens(subagent.tokens) if subagent.tokens else '':>{context_width}}", "$dim"),
        ]
        return Content("  ") + Content(self._gap).join(cells)

    def _name_as_shown(self, label: SessionLabel) -> tuple[str, ...]:
        sizes = ((label.project, self._project), (label.branch, self._branch), (label.title, self._title))
        return tuple(_cell(text, size).plain for text, size in sizes)

    def _title_cell(self, row: SessionRow, label: SessionLabel, style: str) -> Content:
        """Return a session's title cell. Sessions that would look identical also get a prefix of their id."""
        if row.label is None or self._name_counts[self._name_as_shown(label)] < 2:
            return _cell(label.title, self._title, style)
        title = Content.styled(label.title, style).truncate(max(self._title - _ID_LENGTH - 1, 1), ellipsis=True)
        mark = Content.styled(f" {words.sanitize(row.session_id[:_ID_LENGTH])}", "$dim")
        return (title + mark).truncate(max(self._title, 1), pad=True)

    def _state_cell(self, row: SessionRow) -> Content:
        activity = row.status.activity if row.status else None
        is_calm = activity is None or not (row.is_waiting or activity.stopped_by)
        style = "$dim" if is_calm and status_key(row) != "working" else ""
        if not is_calm:
            style = COLOURS["waiting" if row.is_waiting else "stopped"]
        if self.width < _WITH_SENTENCES:
            return _cell(activity.word if activity else "", self._state, style)
        parts = []
        health = row.health
        if health and (health.needs_attention or health.problem or health.failures):
            parts.append(Content.styled(health.headline, f"bold {COLOURS[health.verdict]}"))
        elif health and health.continued_in:
            parts.append(Content.styled(health.headline, "$dim"))
        if activity:
            parts.insert(0 if row.is_waiting else len(parts), Content.styled(row.activity_summary, style))
        line = Content.styled(" · ", "$dim").join(parts) or Content.styled("closed", "$dim")
        return line.truncate(max(self._state, 1), ellipsis=True, pad=True)


def _align_right(cell: Content, width: int) -> Content:
    return cell.truncate(width).pad_left(max(width - cell.cell_length, 0))


def _cell(text: str, width: int, style: str = "") -> Content:
    return Content.styled(text, style).truncate(width, ellipsis=True, pad=True) if width > 0 else Content()


def _widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def _age(since: float, *, with_seconds: bool) -> str:
    if not since:
        return ""
    seconds = time.time() - since
    return words.age(seconds) if with_seconds or seconds >= 60 else "now"
