"""Draws the finder's list of conversations, and the preview of the one under the cursor."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.check.environment import Environment
from tipwatch.core.errors import TipwatchError
from tipwatch.core.model.turns import last_text_reply
from tipwatch.core.recovery.finder import Conversation
from tipwatch.core.recovery.resume_plan import plan_resume, where_it_is_open
from tipwatch.core.recovery.search import Hit
from tipwatch.core.system.shell import wrap_command
from tipwatch.core.transcript.entry import Kind

from ..panes.heights import FRAME_WIDTH
from ..panes.rows import Rows, column_labels
from ..themes import COLOURS

# Each column's name and width, and the pane width from which it is shown. The title takes what is left.
_COLUMNS = (
    ("last active", 13, 0),
    ("project", 20, 60),
    ("title", 0, 0),
    ("branch", 20, 140),
    ("context", 8, 90),
    ("health", 18, 72),
)
_MAX_PREVIEW_HITS = 3
_SPEAKERS = {"user": "You", "assistant": "Claude", "tool": "Tool"}
_VISIBILITY_STYLES = {"compacted": "$warning", "lost branch": "$error"}


class Preview(NamedTuple):
    path: str = ""
    turns: int = 0
    first_prompt: str = ""
    last_reply: str = ""
    command: str = ""
    remark: str = ""


class ConversationRows(Rows[str | Conversation], can_focus=False):
    """A string is a heading. The search box keeps the focus, so the cursor is always drawn."""

    always_shows_cursor = True

    def __init__(self) -> None:
        super().__init__("", self._draw, id="conversations")

    @property
    def conversation(self) -> Conversation | None:
        return self.current if isinstance(self.current, Conversation) else None

    def show(self, lines: Sequence[str | Conversation], *, keeps_cursor: bool) -> None:
        path = self.conversation.row.path if self.conversation and keeps_cursor else None
        same = (at for at, line in enumerate(lines) if isinstance(line, Conversation) and line.row.path == path)
        cursor = next(same, 1)
        self.fill(lines, None if keeps_cursor and cursor == self.cursor else cursor)
        if not keeps_cursor:
            self.scroll_home(animate=False)

    def on_resize(self) -> None:
        widths = _widths(self.size.width - 1)
        starts = (sum(list(widths.values())[:count]) for count in range(len(widths)))
        self.border_title = column_labels(zip(starts, widths, strict=True))

    def _draw(self, line: str | Conversation, width: int) -> Content:
        if isinstance(line, str):
            return Content.styled(line, "bold $primary")
        health, label = line.row.health, line.label
        cells = {
            "last active": Content.styled(words.date_time(line.row.last_active), "$dim"),
            "project": Content.styled(label.project, "$dim"),
            "title": Content.styled(label.title, "$dim" if line.deleted_prompts else ""),
            "branch": Content.styled(label.branch, "$dim"),
            "context": Content.styled(words.tokens(health.tokens) if health and health.tokens else "", "$dim"),
            "health": _health(line),
        }
        widths = _widths(self.size.width - 1)
        return Content().join(
            cells[name].truncate(max(size - 1, 1), ellipsis=True, pad=True) + " " for name, size in widths.items()
        )


def _widths(width: int) -> dict[str, int]:
    widths = {name: size for name, size, needed in _COLUMNS if width >= needed}
    return widths | {"title": width - sum(widths.values())}


def _health(conversation: Conversation) -> Content:
    row = conversation.row
    if conversation.deleted_prompts:
        return Content.styled("deleted", "$dim")
    if row.health and row.health.verdict != "ok":
        return Content.styled(row.health.headline, COLOURS[row.health.verdict])
    return Content.styled(("healthy, open" if row.status else "healthy") if row.health else "not checked", "$dim")


def read_preview(path: str, environment: Environment) -> Preview:
    try:
        plan = plan_resume(Path(path), environment)
    except TipwatchError as error:
        return Preview(path, remark=error.cause)
    session, health = plan.checked.session, plan.checked.health
    typed = (row for row, kind in enumerate(session.index.kind) if kind == Kind.PROMPT)
    reply = session.content(last_text_reply(session, session.tree.tip)).text
    preview = Preview(
        path, session.tree.turns[session.tree.tip], session.preview(next(typed, -1)), words.one_line(reply, 400)
    )
    if plan.open_in:
        return preview._replace(remark=where_it_is_open(plan.open_in))
    if not plan.can_start:
        return preview._replace(command=f"tipwatch resume {health.target}", remark=plan.problem)
    return preview._replace(command=plan.command.text, remark=plan.command.folder_problem)


def preview_lines(conversation: Conversation, preview: Preview, width: int) -> Content:
    label = conversation.label
    facts = [label.project, label.branch, words.count(preview.turns, "turn") if preview.turns else ""]
    facts.append(f"started {words.date_time(label.started)}" if label.started else "")
    lines = [Content.assemble((label.title, "bold"), ("".join(f" · {fact}" for fact in facts if fact), "$dim"))]
    if prompts := conversation.deleted_prompts:
        lines.append(
            Content.styled("Claude Code's clean-up deleted the transcript. Its prompt history still has:", "$warning")
        )
        lines += (Content(f"  {words.one_line(prompt)}") for prompt in prompts[:6])
    else:
        lines += (
            _labelled(*pair)
            for pair in (("First prompt", preview.first_prompt), ("Last reply", preview.last_reply))
            if pair[1]
        )
        lines += map(_hit_line, conversation.hits[:_MAX_PREVIEW_HITS])
    remark = [Content.styled(words.one_line(preview.remark, 400), "$warning")] * bool(preview.remark)
    room = width - FRAME_WIDTH
    command = [Content.styled(wrap_command(preview.command, room), "bold")] * bool(preview.command)
    return Content("\n").join([*(line.truncate(room, ellipsis=True) for line in lines), *remark, *command])


def _labelled(name: str, text: str) -> Content:
    return Content.assemble((f"{name + ':':<16}", "$dim"), text)


def _hit_line(hit: Hit) -> Content:
    name = f"{_SPEAKERS[hit.role]}, {words.time_or_date(hit.time, time.time())}"
    where = (f"({hit.where}) ", _VISIBILITY_STYLES[hit.where]) if hit.where in _VISIBILITY_STYLES else ""
    return _labelled(name, "") + Content.assemble(
        where, "…", hit.before[-30:], (hit.match, "bold reverse"), hit.after, "…"
    )
