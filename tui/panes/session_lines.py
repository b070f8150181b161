"""Formats each session as one line, in columns that shrink or disappear as the pane narrows."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from textual.content import Content

from tipwatch.core import words
from tipwatch.core.monitor.state import UNREAD, SessionLabel, SessionRow
from tipwatch.core.views.status import SubagentStatus

from ..glyphs import STATE_GLYPHS, session_glyph, status_key
from ..themes import COLOURS
from .rows import column_labels, gauge

# The minimum pane width at which each column is shown.
WITH_SENTENCES, _WITH_CONTEXT, _WITH_BRANCH, _WITH_GAUGE = 64, 64, 104, 116
_GLYPH, _AGE, _STATE_WORD, _PERCENT, _GAUGE = 2, 6, 9, 9, 6  # column widths
_MAX_PROJECT_WIDTH, _MAX_BRANCH_WIDTH = 20, 24
_ID_LENGTH = 4
_NEARLY_FULL = 0.9
_MIN_STATE_BESIDE_REMARKS = 20
_STATE_WORDS = {"waiting": "needs you", "unknown": "open"}


class SessionLines:
    """Lays out the columns for a set of sessions at a given width, and formats their lines."""

    def __init__(self, rows: Sequence[SessionRow], width: int, selected: str = "") -> None:
        self.width = width
        self._selected = selected
        self._gap = "  " if width >= _WITH_BRANCH else " "
        labels = [row.label or UNREAD for row in rows]
        self._project = min(_widest(label.project for label in labels), _MAX_PROJECT_WIDTH, width // 7 + 3)
        self._branch = 0
        if width >= _WITH_BRANCH:
            self._branch = min(_widest(label.branch for label in labels), _MAX_BRANCH_WIDTH, width // 10)
        self._context = (_PERCENT + _GAUGE * (width >= _WITH_GAUGE)) * (width >= _WITH_CONTEXT)
        fixed = [self._project, self._branch, _AGE, self._context]
        flexible = width - _GLYPH - sum(size + len(self._gap) for size in fixed if size) - len(self._gap)
        if width < WITH_SENTENCES:
            self._title = flexible - _STATE_WORD
        else:
            self._title = min(_widest(label.title for label in labels) + _ID_LENGTH + 1, flexible // 3)
        self._state = max(flexible - self._title, 0)
        self._name_counts = Counter(map(self._name_as_shown, labels))

    def headings(self, first: str) -> Content:
        """Return the column headings, to be drawn in the pane's top border."""
        sizes = (self._project, self._branch, self._title, self._state, _AGE)
        ends = [_GLYPH + sum(size + len(self._gap) for size in sizes[:count] if size) for count in range(1, 6)]
        labels = [(0, first), (ends[0], "branch" * bool(self._branch)), (ends[1], "title"), (ends[2], "state")]
        labels += [(ends[4] - len(self._gap) - len("time") - (not self._context), "time")]
        return column_labels([*labels, (self.width - len("context "), "context" * bool(self._context))])

    def fits_state(self, row: SessionRow) -> bool:
        return (
            self.width >= WITH_SENTENCES
            and describe_state(row).cell_length
            <= self._state - _remarks(row, self._state - _MIN_STATE_BESIDE_REMARKS).cell_length
        )

    def session(self, row: SessionRow, *, is_brief: bool = False) -> Content:
        """Return a session's line. With `is_brief`, its state is one word, because the next line has the rest."""
        label = row.label or UNREAD
        is_selected = row.path == self._selected
        since = row.status.standing_since if row.status else row.last_active
        cells = [
            _cell(label.project, self._project, "bold" if is_selected else ""),
            _cell(label.branch, self._branch, "$dim"),
            self._title_cell(row, label, "bold" if is_selected else ""),
            self._state_cell(row, is_brief=is_brief),
            Content.styled(f"{_age(since, with_seconds=row.status is not None):>{_AGE}}", "$dim"),
            self._context_cell(row),
        ]
        glyph = Content.styled(f"{session_glyph(row)} ", COLOURS[status_key(row)])
        line = glyph + Content(self._gap).join(cell for cell in cells if cell)
        return line.stylize_before("on $selected-row") if is_selected else line

    def subagent(self, subagent: SubagentStatus) -> Content:
        """Return a subagent's line, aligned with its session's columns where there is room."""
        name_width = sum(size + len(self._gap) for size in (self._project, self._branch) if size) + self._title
        is_working = subagent.state == "working"
        glyph = Content.styled(f"{STATE_GLYPHS[subagent.state]} ", COLOURS[subagent.state])
        doing = subagent.doing or "thinking" if self.width >= WITH_SENTENCES and is_working else subagent.state
        seconds = (time.time() if is_working else subagent.last_write) - subagent.started
        cells = [
            Content.styled("└ ", "$dim") + glyph + _cell(subagent.task or subagent.id, name_width - 4, "$dim"),
            _cell(doing, self._state, "$dim"),
            Content.styled(f"{words.age(seconds):>{_AGE}}", "$dim"),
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

    def _state_cell(self, row: SessionRow, *, is_brief: bool) -> Content:
        if is_brief and self.width >= WITH_SENTENCES and not row.needs_attention:
            state = Content.styled(row.activity_summary.partition(": ")[0], _colour(row))
        elif is_brief or self.width < WITH_SENTENCES:
            key = status_key(row)
            state = Content.styled(_STATE_WORDS.get(key, key), COLOURS[key])
        else:
            state = describe_state(row)
        remarks = _remarks(row, self._state - min(state.cell_length, _MIN_STATE_BESIDE_REMARKS))
        state = state.truncate(max(self._state - remarks.cell_length, 1), ellipsis=True)
        return (state + remarks).truncate(max(self._state, 1), pad=True)

    def _context_cell(self, row: SessionRow) -> Content:
        if not self._context or not row.health or not row.health.tokens:
            return Content(" " * self._context)
        fullness = row.health.fullness
        is_nearly_full = fullness >= _NEARLY_FULL
        percent = Content.styled(f"{fullness:.0%} full".rjust(_PERCENT), "$warning" if is_nearly_full else "$dim")
        return gauge(fullness, self._context - _PERCENT, "$warning" if is_nearly_full else "$dim") + percent


def state_detail(row: SessionRow) -> Content:
    """Return what a brief state leaves out."""
    detail = row.activity_summary.partition(": ")[2]
    return Content(detail) if detail and not row.needs_attention else describe_state(row)


def _remarks(row: SessionRow, room: int) -> Content:
    """Return a session's remarks in the longest wording that fits."""
    wordings = (
        "".join(f" · {text}" for text in texts) for texts in zip(*(each.wordings for each in row.remarks), strict=True)
    )
    return Content.styled(next((wording for wording in wordings if cell_len(wording) <= room), ""), "$warning")


def _colour(row: SessionRow) -> str:
    standing = row.status.standing if row.status else "closed"
    asks = standing == "finished" and row.status and row.status.question
    return COLOURS["waiting" if asks else standing]


def describe_state(row: SessionRow) -> Content:
    """Return a session's fault, if it has one, and what it is doing or needs."""
    parts = []
    health = row.health
    if health and (health.needs_attention or health.problem or health.failures):
        parts.append(Content.styled(health.headline, f"bold {COLOURS[health.verdict]}"))
    elif health and health.continued_in:
        parts.append(Content.styled(health.headline, "$dim"))
    if row.status:
        lead, colon, detail = row.activity_summary.partition(": ")
        summary = Content.assemble((lead + colon, _colour(row)), (detail, "" if row.urgency else "$dim"))
        parts.insert(0 if row.is_waiting else len(parts), summary)
    return Content.styled(" · ", "$dim").join(parts) or Content.styled("closed", "$dim")


def _cell(text: str, width: int, style: str = "") -> Content:
    return Content.styled(text, style).truncate(width, ellipsis=True, pad=True) if width > 0 else Content()


def _widest(texts: Iterable[str]) -> int:
    return max(map(cell_len, texts), default=0)


def _age(since: float, *, with_seconds: bool) -> str:
    if not since:
        return ""
    seconds = time.time() - since
    return words.age(seconds) if with_seconds or seconds >= 60 else "now"
