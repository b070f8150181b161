"""The application: it starts the monitor, and passes its boards to the screen."""

import asyncio
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from rich.text import Text
from textual.app import App
from textual.binding import Binding
from textual.message import Message

from tipwatch.core.analysis.analysis import Analysis
from tipwatch.core.check.checker import examine
from tipwatch.core.check.health import Health
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.words import safe

from .alerting import Ringer, notify_desktop
from .cli.output import crash_report
from .screens.base import in_background
from .screens.dashboard import Dashboard
from .themes import DARK, LIGHT

if TYPE_CHECKING:
    from tipwatch.core.recovery.repair import Repair

Answer = TypeVar("Answer")


class StatePublished(Message):
    pass


class Tipwatch(App[str]):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (80, "-wide")]
    BINDINGS = [Binding("ctrl+c", "quit", priority=True), Binding("t", "switch_theme")]

    def __init__(self, monitor: Monitor, scenes: Iterator[float] | None = None) -> None:
        super().__init__()
        self.monitor, self.environment, self.scenes = monitor, monitor.environment, scenes
        self.repairs: dict[tuple[str, int], Repair] = {}
        self._state, self._ringer = DashboardState(), Ringer()
        self._watcher = threading.Thread(target=self._watch, name="monitor", daemon=True)
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        on_white = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
        chosen = self.environment.settings.theme
        self.theme = LIGHT.name if chosen == "light" or (chosen == "auto" and on_white) else DARK.name

    def get_default_screen(self) -> Dashboard:
        self.dashboard = Dashboard()
        return self.dashboard

    def on_mount(self) -> None:
        self.monitor.on_state, self.monitor.on_health = self._receive, self._hear
        self._watcher.start()
        if self.scenes:
            self.toast("This is a made-up session. When the alarm comes, press Enter, and then r.")
        self._play_next_scene()

    def on_unmount(self) -> None:
        self.monitor.stop()
        if self._watcher.is_alive():
            self._watcher.join(3)

    def on_state_published(self) -> None:
        self.dashboard.show(self._state)  # always the latest, so that a backlog draws once

    def action_switch_theme(self) -> None:
        self.theme = DARK.name if self.theme == LIGHT.name else LIGHT.name

    async def ask(self, path: str, question: Callable[[Health, Analysis], Answer]) -> Answer:
        """A quick question about a session, answered on the monitor's thread."""
        return await asyncio.wrap_future(self.monitor.ask(path, question))

    async def run_in_thread(self, path: str, work: Callable[[Health, Analysis], Answer]) -> Answer:
        """Slow work, on a model and a thread of its own, so that alarms still come."""
        return await in_background(lambda: work(*examine(Path(path), self.environment, settled=True)))

    def toast(self, text: str, *, bad: bool = False) -> None:
        self.notify(safe(text), severity="error" if bad else "information", markup=False)

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(safe(text))
        self.toast("Sent to the clipboard, if your terminal allows it.")

    def _play_next_scene(self) -> None:
        if self.scenes and (pause := next(self.scenes, None)):
            self.set_timer(pause, self._play_next_scene)

    def _watch(self) -> None:
        try:
            self.monitor.run()
        except Exception as error:  # a dashboard that has stopped watching must not go on saying "Healthy"
            self.call_later(self._handle_exception, error)

    def _receive(self, state: DashboardState) -> None:
        self._state = state
        self.post_message(StatePublished())

    def _hear(self, health: Health, has_changed: bool) -> None:
        if finding := self._ringer.news(health, has_changed):
            self.call_later(self._ring, finding.headline)

    def _ring(self, headline: str) -> None:
        if self.screen is not self.dashboard:
            self.toast(headline, bad=True)
        if self.environment.settings.notify == "bell":
            self.bell()
        elif self.environment.settings.notify == "desktop":
            self.run_worker(self._notify_desktop(headline))

    async def _notify_desktop(self, headline: str) -> None:
        if not await in_background(lambda: notify_desktop(headline)):
            self.bell()

    def _handle_exception(self, error: Exception) -> None:
        """Textual's own report prints local variables, which could quote a transcript."""
        cause = getattr(error, "error", error)  # a worker wraps what it raised
        self._return_code, self._exception = 2, error
        self._exception_event.set()
        self.panic(Text(crash_report(cause)))
