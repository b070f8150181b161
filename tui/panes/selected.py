"""The pane for the selected session: its last prompt, and then its request, its reply or its work in progress."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.text import Text
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from tipwatch.core import words
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.views.activity import Activity
from tipwatch.core.views.last_turn import LastTurn

from ..keys import SCROLLING
from ..rendering import call_body, indented, markdown, plain, single_line, to_strips

_MAX_SHOWN_CHARS = 6000  # Laying out more would delay a key press. The reader shows the rest.
_MAX_REPLY_LINES = 100
_MAX_PROMPT_LINES = 3
_MIN_BODY_LINES = 3
_MIN_WIDTH_FOR_MODEL = 36
_REQUEST_HEADINGS = {
    "command": "Wants to run",
    "diff": "Wants to change",
    "plan": "Wants you to approve this plan",
    "question": "Asks you",
    "arguments": "Wants to use",
}
_CHECK_RESULTS = {"passed": ("passed", "good"), "failed": ("failed", "bad"), "unknown": ("result unclear", "faint")}
_TASK_MARKS = {"done": ("[x]", "faint"), "in progress": ("[>]", "bold"), "pending": ("[ ]", "")}


class _Subject(NamedTuple):
    """Everything that the pane's body depends on, so that it is laid out again only if this changes."""

    path: str = ""
    folder: str = ""
    turn: LastTurn = LastTurn()
    activity: Activity | None = None
    width: int = 0
    is_dark: bool = True


class SelectedSession(ScrollView, can_focus=True):
    """Keeps the prompt and the turn's figures in place, and scrolls the body under them."""

    BINDINGS = [Binding("enter", "screen.open('reader')", "read", tooltip="Read the conversation"), *SCROLLING]

    def __init__(self) -> None:
        super().__init__(id="selected", classes="pane")
        self._subject = _Subject()
        self._head: list[Strip] = []
        self._body: list[Strip] = []

    @property
    def lines_wanted(self) -> int:
        return len(self._head) + len(self._body)

    def show(self, state: DashboardState, width: int) -> None:
        row = state.focus
        turn = state.overview.last_turn
        label = row.label if row else None
        activity = row.status.activity if row and row.status else None
        subject = _Subject(
            row.path if row else "", label.folder if label else "", turn, activity, width, self.app.current_theme.dark
        )
        model = f" · {turn.model}" if turn.model and width >= _MIN_WIDTH_FOR_MODEL else ""
        name = Content(f"{label.project} · {label.title}" if label else "")
        self.border_title = name.truncate(max(width - len(model) - 2, 1), ellipsis=True) + model
        self._head = _head(subject)
        if subject != self._subject:
            is_reading = self.has_focus and subject.path == self._subject.path
            self._subject = subject
            self._body = to_strips(Group(*_body(subject)), width, is_dark=subject.is_dark)
            if not is_reading:
                self.call_after_refresh(self._scroll_to_what_matters)
        self.virtual_size = Size(0, len(self._fixed_lines) + len(self._body))
        self._label_hidden_lines()
        self.refresh()

    def on_resize(self) -> None:
        self.virtual_size = Size(0, len(self._fixed_lines) + len(self._body))
        self._scroll_to_what_matters()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._label_hidden_lines()

    def render_line(self, y: int) -> Strip:
        fixed = self._fixed_lines
        at = y - len(fixed) + self.scroll_offset.y
        lines, position = (fixed, y) if y < len(fixed) else (self._body, at)
        line = lines[position] if position < len(lines) else Strip([])
        return line.adjust_cell_length(self.size.width).apply_style(self.rich_style)

    @property
    def _fixed_lines(self) -> list[Strip]:
        """Return the head, or as much of it as leaves room for the body in a short pane."""
        return self._head[: max(self.size.height - min(len(self._body), _MIN_BODY_LINES), 0)]

    def _scroll_to_what_matters(self) -> None:
        """Show the start of a request or of the work in progress, and the end of a reply."""
        activity = self._subject.activity
        shows_reply = activity is None or activity.state not in ("waiting", "working")
        self.scroll_to(y=self.max_scroll_y if shows_reply else 0, animate=False, immediate=True, force=True)
        self._label_hidden_lines()

    def _label_hidden_lines(self) -> None:
        above = self.scroll_offset.y
        hidden = {"above": above, "below": int(self.max_scroll_y) - above}
        parts = [f"{words.count(number, 'line')} {where}" for where, number in hidden.items() if number > 0]
        label = ", ".join(parts) + ("" if self.has_focus or not parts else " · v to scroll")
        if label != (self.border_subtitle or ""):
            self.border_subtitle = label


def _head(subject: _Subject) -> list[Strip]:
    turn = subject.turn
    if not turn.prompt:
        return []
    when = words.time_or_date(turn.prompt_time, time.time())
    prompt = Text.assemble((f"You, {when}: " if when else "You: ", "faint"), turn.prompt)
    prompt.truncate(subject.width * _MAX_PROMPT_LINES * 4 // 5, overflow="ellipsis")
    parts = [prompt, _figures(subject), plain(turn.unseen, "accent")]
    return to_strips(Group(*(part for part in parts if part), ""), subject.width, is_dark=subject.is_dark)


def _figures(subject: _Subject) -> Text:
    turn, activity = subject.turn, subject.activity
    is_running = activity is not None and activity.state in ("working", "waiting")
    seconds = time.time() - turn.prompt_time if is_running else turn.seconds
    parts = [
        plain(f"{'Turn started' if is_running else 'Turn took'} {words.age(seconds)}{' ago' * is_running}", "faint")
    ]
    if turn.files:
        changed = (f"{words.count(turn.files, 'file')} changed ", "faint")
        parts.append(
            Text.assemble(changed, (f"+{turn.lines_added:,}", "good"), " ", (f"−{turn.lines_removed:,}", "bad"))
        )
    if turn.check:
        result, style = _CHECK_RESULTS[turn.check.state]
        outcome = (f"{result}, but files changed since", "") if turn.is_check_outdated else (result, style)
        parts.append(Text.assemble((f"{words.one_line(turn.check.command, 28)} ", "faint"), outcome))
    return plain(" · ", "faint").join(parts)


def _body(subject: _Subject) -> Iterator[RenderableType]:
    turn, activity = subject.turn, subject.activity
    if activity and activity.state == "waiting":
        yield from _request(activity, subject.folder)
        if turn.reply:
            yield Text.assemble(("\nClaude said: ", "faint"), words.one_line(turn.reply, 400))
    elif activity and activity.state == "working":
        yield from _progress(turn, activity)
    else:
        yield from _reply(turn.reply)
        if activity and activity.stopped_by:
            yield plain(f"Stopped: {activity.doing}", "caution")
        elif activity and activity.outcome == "no reply":
            yield plain("The turn ended without a reply.", "caution")


def _request(activity: Activity, folder: str) -> Iterator[RenderableType]:
    request = activity.request
    if request is None:
        yield plain(activity.summary.capitalize(), "waiting")
        return
    subject = words.one_line(request.subject.removeprefix(f"{folder}/"))
    yield plain(f"{_REQUEST_HEADINGS[request.kind]} {subject}".strip(), "waiting")
    yield indented(call_body(request._replace(text=request.text[:_MAX_SHOWN_CHARS])))
    if (hidden := len(request.text) - _MAX_SHOWN_CHARS) > 0:
        yield plain(f"{hidden:,} more characters follow. Press b to read them.", "caution")


def _progress(turn: LastTurn, activity: Activity) -> Iterator[RenderableType]:
    yield plain(f"Now: {activity.doing or 'working'}", "accent")
    for task in turn.tasks:
        mark, style = _TASK_MARKS.get(task.status, _TASK_MARKS["pending"])
        yield single_line(f"  {mark} {task.title}", style)
    if finished := [call for call in reversed(turn.calls) if not call.is_running]:
        yield plain("Before that, newest first:", "faint")
        yield from (single_line(f"  {'failed: ' * call.has_failed}{call.text}", "faint") for call in finished)
    if turn.reply:
        yield Text.assemble(("Claude said: ", "faint"), words.one_line(turn.reply, 400))


def _reply(reply: str) -> Iterator[RenderableType]:
    shown = "\n".join(reply[-_MAX_SHOWN_CHARS:].split("\n")[-_MAX_REPLY_LINES:])
    if cut := len(reply) - len(shown):
        is_in_code = reply.count("\n```", 0, cut) % 2 == 1
        yield plain("Press b to read the start of this reply.", "faint")
        reply = "```\n" * is_in_code + reply[cut:]
    if reply:
        yield markdown(reply)
