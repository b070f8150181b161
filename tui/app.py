"""The application: it starts the monitor, and passes each state that it publishes to the dashboard."""

import asyncio
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import suppress

from rich.text import Text
from textual.message import Message

from tipwatch.core.check.health import Health
from tipwatch.core.check.news import News
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.rules.rule import RANK

from .alerting import notify_desktop
from .crashes import crash_report
from .host import Host, in_background
from .keys import EVERYWHERE
from .screens.dashboard import Dashboard
from .themes import DARK, LIGHT

_ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGINT")
_SECONDS_TO_STOP = 3


class StatePublished(Message):
    pass


class Tipwatch(Host):
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (80, "-wide")]
    BINDINGS = [*EVERYWHERE]

    def __init__(self, monitor: Monitor, scenes: Iterator[float] | None = None) -> None:
        super().__init__(monitor, is_demo=scenes is not None)
        self._scenes = scenes
        self._state = DashboardState()
        self._news = News()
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
        self.monitor.on_state = self._receive
        self.monitor.on_health = self._hear
        self._watcher.start()
        if not self.is_headless:
            self._exit_cleanly_on_signals()
        if self._scenes:
            self.toast("This is a made-up session. When the alarm comes, press Enter, and then r.")
        self._play_next_scene()

    def on_unmount(self) -> None:
        self.monitor.stop()
        if self._watcher.is_alive():
            self._watcher.join(_SECONDS_TO_STOP)

    def on_state_published(self) -> None:
        self.dashboard.show(self._state)  # always the latest, so that a backlog draws once

    def action_switch_theme(self) -> None:
        self.theme = DARK.name if self.theme == LIGHT.name else LIGHT.name

    def action_help(self) -> None:
        from .screens.help import Help

        self.push_screen(Help())

    def _exit_cleanly_on_signals(self) -> None:
        """Or the terminal is left on the alternate screen, reporting the mouse."""
        for name in _ENDING_SIGNALS:
            with suppress(AttributeError, NotImplementedError):  # Windows has neither SIGHUP nor such handlers
                number = getattr(signal, name)
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def _play_next_scene(self) -> None:
        if self._scenes and (pause := next(self._scenes, None)):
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
        """Ring once for each new incident. What was there before the dashboard opened is shown, and is no news."""
        news = {finding.key for finding in self._news.take(health) if finding.needs_attention}
        if not news or not has_changed:
            return
        # A finding that follows from another, as a fall in context from a jump, does not ring again.
        leading = [
            finding
            for incident in health.incidents
            for finding in incident.findings
            if finding.key in news and finding.rule == incident.lead.rule
        ]
        if leading:
            self.call_later(self._ring, max(leading, key=lambda finding: RANK[finding.level]).headline)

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
        self._return_code = 2
        self._exception = error
        self._exception_event.set()
        self.panic(Text(crash_report(cause)))
