"""The details screen shows a session's prompt cache usage, failing hooks, MCP reads still in context and setup."""

import time

from textual.app import ComposeResult
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.views import details as view

from ..panes.chart import Chart, legend
from ..panes.footer import Footer
from .base import Page, Scroller, grid

_REFRESH_SECONDS = 10


class DetailsScreen(Page):
    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path
        self.chart = Chart("Cache")
        self.expiry = Static(classes="heading")
        self.hooks = Static(classes="pane")
        self.hooks.border_title = "Hooks that keep failing or timing out"
        self.held = Static(classes="pane")
        self.held.border_title = "MCP reads still in context"
        self.setup = Static(classes="pane")
        self.setup.border_title = "Setup"

    def compose(self) -> ComposeResult:
        yield Scroller(self.chart, self.expiry, self.hooks, self.held, self.setup)
        yield Footer()

    async def on_mount(self) -> None:
        await self._load()
        self.set_interval(_REFRESH_SECONDS, self._load)

    async def _load(self) -> None:
        found = await self.host.attempt(self.host.ask(self.path, lambda checked: view.details(checked.analysis)))
        if not found:
            return
        now = time.time()
        series = [(found.reads, "$primary"), (found.writes, "$warning")] if found.expiry else []
        self.chart.plot(series, empty="Use of the cache is not recorded.")
        self.chart.border_title = Content.assemble(
            "Cache: tokens ", ("read", "$primary"), " and ", ("written", "$warning"), " by each request"
        )
        self.chart.border_subtitle = legend(found.reads)
        pauses = [words.duration(pause) for pause in found.pauses[-5:]]
        idle = f" It expired during pauses of {', '.join(pauses)}." if pauses else ""
        self.expiry.update(Content(found.expiry.sentence(now) + idle if found.expiry else ""))
        self.hooks.display = bool(found.failing_hooks)
        self.hooks.update(grid((words.count(times, "time"), command) for command, times in found.failing_hooks))
        reads = [
            (f"{words.duration(max(0, now - read.time))} old", read.what, "only as a summary" if read.compacted else "")
            for read in found.held
        ]
        self.held.update(grid(reads) if reads else Content.styled("None. Reads through MCP tools show here.", "$dim"))
        setup = [(part, words.one_line(value or "not recorded", 600)) for part, value in found.setup.items()]
        changes = []
        for when, change in found.changes:
            part = f"{change.part} (you asked)" if change.asked else change.part
            changes.append((words.date_time(when), words.one_line(f"{part}: {change.before} → {change.after}", 300)))
        self.setup.update(grid([*setup, ("", ""), *changes] if changes else setup))
