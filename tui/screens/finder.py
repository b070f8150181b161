"""The finder lists the conversations of all projects, and filters them as the user types."""

import asyncio
from itertools import groupby, takewhile
from threading import Event

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content
from textual.widgets import Input, Static

from tipwatch.core import words
from tipwatch.core.errors import TipwatchError
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.recovery.finder import (
    Conversation,
    candidates,
    deleted_conversations,
    matches_by_content,
    matches_by_name,
)
from tipwatch.core.recovery.finder_query import FinderQuery, parse_finder_query
from tipwatch.core.recovery.word_search import WordMatch, WordSearch, best_first

from ..host import in_background
from ..keys import RESUME
from ..panes.footer import Footer
from ..panes.rows import Rows
from .base import Page
from .finder_rows import ConversationRows, Preview, preview_lines, read_preview
from .reader import ReaderScreen
from .resuming import resume

_HINT = 'words in any order, "a phrase", 7d, yesterday, tuesday, 12 Mar, project:app, role:tool, is:alert, /regex/'
_TYPING_PAUSE_SECONDS = 0.25
_PREVIEW_PAUSE_SECONDS = 0.1
_MIN_HEIGHT_FOR_PREVIEW = 20
_MAX_CLOSE_MATCHES = 20


class FinderScreen(Page):
    AUTO_FOCUS = "Input"
    BINDINGS = [
        Binding("enter", "open", "read", priority=True, tooltip="Read it at the best match"),
        Binding("enter", "choose", "resume", priority=True, tooltip="Under `tipwatch resume`, resume it instead"),
        RESUME,
        Binding("ctrl+y", "copy", "copy the resume command", tooltip="Copy the command that resumes it"),
        Binding("ctrl+o", "select", "show on dashboard", tooltip="Select it on the dashboard"),
        Binding("ctrl+t", "compare", tooltip="Compare the session on the dashboard with this one"),
        Binding("down", "move(1)", tooltip="Down"),
        Binding("up", "move(-1)", tooltip="Up"),
        Binding("pagedown", "move(10)"),
        Binding("pageup", "move(-10)"),
    ]

    def __init__(self, text: str = "") -> None:
        super().__init__()
        self.box = Input(text, placeholder=_HINT, select_on_focus=False)
        self.rows = ConversationRows()
        self.preview = Static(id="preview", classes="pane")
        self._query = FinderQuery()
        self._deleted: list[Conversation] = []
        self._candidates: list[Conversation] = []
        self._matches: list[WordMatch] = []
        self._words = WordSearch(saving=self.host.environment.saving)
        self._stop = Event()
        self._progress = ""
        self._previewed = Preview()
        self._has_moved = False

    def compose(self) -> ComposeResult:
        yield self.box
        yield self.rows
        yield self.preview
        yield Footer()

    def on_mount(self) -> None:
        self._apply(self.box.value)
        self._list_deleted()

    def on_unmount(self) -> None:
        self._stop.set()

    def on_resize(self) -> None:
        self.preview.display = self.size.height >= _MIN_HEIGHT_FOR_PREVIEW

    def show(self, state: DashboardState) -> None:
        if self.is_mounted and self.is_active:
            self._refill()

    @work
    async def _list_deleted(self) -> None:
        while not self.host.state.ready:
            await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        paths = [row.path for row in self.host.state.sessions]
        self._deleted = await in_background(lambda: deleted_conversations(self.host.environment, paths))
        self._refill()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._apply(event.value)

    def _apply(self, text: str) -> None:
        try:
            self._query = parse_finder_query(text)
        except TipwatchError as error:  # It may be half typed, so keep the last results.
            self.rows.border_subtitle = Content(words.one_line(str(error)))
            return
        self._stop.set()
        self._stop, self._matches, self._has_moved = Event(), [], False
        self._progress = "searching…" if self._query.terms or self._query.regex else ""
        self._refill()
        self._search_content(self._query, self._stop, self._matches)

    @work(exclusive=True, group="content")
    async def _search_content(self, query: FinderQuery, stop: Event, matches: list[WordMatch]) -> None:
        if not (query.terms or query.regex):
            return
        await asyncio.sleep(_TYPING_PAUSE_SECONDS)
        while not all(row.label for row in self.host.state.sessions) or not self.host.state.ready:
            await asyncio.sleep(_TYPING_PAUSE_SECONDS)  # The dates to filter by are not known yet.
        self._refill()
        failures: list[TipwatchError] = []
        wanted = takewhile(lambda _: not stop.is_set(), self._candidates)
        streaming = self.set_interval(0.3, self._refill)
        try:
            found = matches_by_content(wanted, query, self._words, failures.append)
            await self.host.attempt(in_background(lambda: matches.extend(found)))
        finally:
            streaming.stop()
        self._progress = f"{words.count(len(failures), 'file')} could not be searched" if failures else ""
        self._refill()

    def _refill(self) -> None:
        everything = [*map(Conversation, self.host.state.conversations), *self._deleted]
        self._candidates = candidates(everything, self._query)
        hits = {match.path: match.hits for match in list(self._matches)}
        by_path = {each.row.path: each._replace(hits=hits.get(each.row.path, ())) for each in self._candidates}
        named = [each for each in by_path.values() if matches_by_name(each, self._query)]
        lines: list[str | Conversation] = []
        for day, group in groupby(named, lambda each: words.day(each.row.last_active)):
            lines += [day, *group]
        others = by_path.keys() - {each.row.path for each in named}
        ranked = [match for match in best_first(list(self._matches)) if match.path in others]
        partial = [match.path for match in ranked if not match.has_every_term]
        left_out = set(partial[_MAX_CLOSE_MATCHES:])
        found = [by_path[match.path] for match in ranked if match.path not in left_out]
        lines += ["Found in the conversation, best match first", *found] if found else []
        self.rows.show(lines, keeps_cursor=self._has_moved)
        self.rows.empty = "" if self._progress else "None match. To search tool output too, add role:tool."
        counted = words.count(len(named) + len(found), "conversation")
        counted += f", {len(partial) - len(left_out)} with only some of the words" if partial else ""
        self.rows.border_subtitle = " · ".join(filter(None, (self._progress, counted)))
        self._update_preview()

    def action_move(self, by: int) -> None:
        self.rows.action_move(by)

    @on(Rows.Moved)
    def _on_moved(self) -> None:
        self._has_moved = True
        self._update_preview()

    def _update_preview(self) -> None:
        self.host.monitor.want(
            [each.row.path for each in self.rows.in_view if isinstance(each, Conversation) and each.row.has_transcript]
        )
        conversation = self.rows.conversation
        health = conversation.row.health if conversation else None
        # Wait for the monitor's check, so that a large file is not parsed twice at the same time.
        path = conversation.row.path if conversation and health and health.loading is None else ""
        if path != self._previewed.path:
            self._previewed = Preview(path)
            if path:
                self._read_preview(path)
        self.preview.update(preview_lines(conversation, self._previewed, self.size.width) if conversation else "")

    @work(exclusive=True, group="preview")
    async def _read_preview(self, path: str) -> None:
        await asyncio.sleep(_PREVIEW_PAUSE_SECONDS)
        preview = await in_background(lambda: read_preview(path, self.host.environment))
        if self._previewed.path == path:
            self._previewed = preview
            self._update_preview()

    def _chosen(self) -> Conversation | None:
        conversation = self.rows.conversation
        if conversation and conversation.deleted_prompts:
            self.host.toast("Claude Code has deleted this conversation. Raise cleanupPeriodDays to keep them longer.")
            return None
        return conversation

    async def action_choose(self) -> None:
        await self.action_resume()

    @on(Rows.Chosen)
    async def action_open(self) -> None:
        if self.host.is_finder:
            await self.action_resume()
        elif conversation := self._chosen():
            hits = conversation.hits
            lines = [hit.line for hit in hits if hit.path == hits[0].path]
            reader = ReaderScreen(str(hits[0].path), line=lines[0]) if hits else ReaderScreen(conversation.row.path)
            reader.show_matches(self._query.terms, lines)
            self.app.push_screen(reader)

    async def action_resume(self) -> None:
        if conversation := self._chosen():
            await resume(self.host, conversation.row.path)

    async def action_copy(self) -> None:
        if conversation := self._chosen():
            preview = await in_background(lambda: read_preview(conversation.row.path, self.host.environment))
            if preview.command:
                self.host.copy(preview.command)
            else:
                self.host.toast(preview.remark, bad=True)

    def action_select(self) -> None:
        if conversation := self._chosen():
            self.host.monitor.focus(conversation.row.path)
            self.dismiss()

    def action_compare(self) -> None:
        from .compare import CompareScreen

        if (focus := self.host.state.focus) and (other := self._chosen()):
            self.app.push_screen(CompareScreen(focus.path, other.row.path))

    def action_back(self) -> None:
        if self.host.is_finder:
            self.app.exit()
        else:
            self.dismiss()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in (("open", "select", "compare") if self.host.is_finder else ("choose",))
