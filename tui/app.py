"""The Textual application starts the monitor and passes each state that it publishes to the open screens."""

import asyncio
import gc
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from math import inf

from rich.text import Text
from textual.app import SystemCommand
from textual.message import Message
from textual.screen import Screen
from textual.timer import Timer

from tipwatch.core.check.health import Health
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.core.monitor.state import DashboardState

from .attention import Notifier
from .crashes import crash_report
from .desktop import notify_desktop
from .host import Host, in_background
from .keys import EVERYWHERE, PALETTE, key_names
from .screens.base import NARROW_WIDTH, Page
from .screens.dashboard import Dashboard
from .themes import DARK, LIGHT

_EXIT_SIGNALS = ("SIGTERM", "SIGHUP", "SIGINT")
_STOP_TIMEOUT_SECONDS = 3
_SCREENS_PER_COLLECTION = 10


class StatePublished(Message):
    pass


class Tipwatch(Host):
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (NARROW_WIDTH, "-wide")]
    BINDINGS = [*EVERYWHERE]

    def __init__(self, monitor: Monitor, scenes: Iterator[float] | None = None, *, is_finder: bool = False) -> None:
        super().__init__(monitor, is_demo=scenes is not None, is_finder=is_finder)
        self._scenes = scenes
        self._notifier = Notifier(self.environment.settings)
        self._screens_opened = 0
        self._wait_timer: Timer | None = None
        self._monitor_thread = threading.Thread(target=self._run_monitor, name="monitor", daemon=True)
        for theme in (DARK, LIGHT):
            self.register_theme(theme)
        has_light_background = os.environ.get("COLORFGBG", "").endswith((";7", ";15"))
        chosen = self.environment.settings.theme
        self.theme = LIGHT.name if chosen == "light" or (chosen == "auto" and has_light_background) else DARK.name

    def get_default_screen(self) -> Dashboard:
        self.dashboard = Dashboard()
        return self.dashboard

    def on_mount(self) -> None:
        self.monitor.on_state = self._receive_state
        self.monitor.on_health = self._receive_health
        self._monitor_thread.start()
        if not self.is_headless:
            self._exit_cleanly_on_signals()
        if warnings := self.environment.settings_warnings():
            self.toast("\n".join(warnings), bad=True)
        if self.is_finder:
            self.call_later(self.dashboard.action_find)
        if self._scenes:
            self.toast("These sessions are made up. When the alarm comes, press Enter, r and Enter.")
        self._play_next_scene()
        self.screen_change_signal.subscribe(self, self._collect_closed_screens)

    def _collect_closed_screens(self, _: Screen[object]) -> None:
        """Free closed screens. Each is a reference cycle, and Python seldom collects those that have lived a while."""
        self._screens_opened += 1
        if self._screens_opened % _SCREENS_PER_COLLECTION == 0:
            self.set_timer(0.5, gc.collect)

    def on_unmount(self) -> None:
        self.monitor.stop()
        if self._monitor_thread.is_alive():
            self._monitor_thread.join(_STOP_TIMEOUT_SECONDS)

    def on_state_published(self) -> None:
        if not self.is_running:  # The screens are being unmounted.
            return
        for screen in self.screen_stack:
            if isinstance(screen, Page):
                screen.show(self.state)  # Use the latest state, so that a backlog of messages draws only once.
        self._notify_long_waits()

    def get_system_commands(self, screen: Screen[object]) -> Iterator[SystemCommand]:
        """Yield a command palette entry for each documented key binding of a screen."""
        by_action = {active.binding.action: active for active in reversed(screen.active_bindings.values())}
        for active in by_action.values():
            binding = active.binding
            if binding.tooltip and not binding.action.startswith("app.focus") and binding.action != PALETTE.action:
                run = partial(self.run_action, binding.action, active.node)
                yield SystemCommand(binding.tooltip, f"Key: {key_names(binding)[0]}", run)

    def action_switch_theme(self) -> None:
        self.theme = DARK.name if self.theme == LIGHT.name else LIGHT.name

    def action_help(self) -> None:
        from .screens.help import HelpScreen

        self.push_screen(HelpScreen(self.screen))

    def _exit_cleanly_on_signals(self) -> None:
        """Exit through Textual on a signal, so that it leaves the alternate screen and turns off mouse reporting."""
        for name in _EXIT_SIGNALS:
            with suppress(AttributeError, NotImplementedError):  # Windows has no SIGHUP or asyncio signal handlers.
                number = getattr(signal, name)
                asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def _play_next_scene(self) -> None:
        if self._scenes and (pause := next(self._scenes, None)):
            self.set_timer(pause, self._play_next_scene)

    def _run_monitor(self) -> None:
        try:
            self.monitor.run()
        except Exception as error:  # Exit, because a dashboard without its monitor would keep showing "Healthy".
            self.call_later(self._handle_exception, error)

    def _receive_state(self, state: DashboardState) -> None:
        self.state = state
        self.post_message(StatePublished())

    def _receive_health(self, health: Health, has_changed: bool) -> None:
        if headline := self._notifier.new_incident(health, has_changed):
            self.call_later(self._notify_user, headline, bad=True)

    def _notify_long_waits(self) -> None:
        now = time.time()
        for message in self._notifier.long_waits(self.state.open, now):
            self._notify_user(message, bad=False)
        if self._wait_timer:
            self._wait_timer.stop()
        if self._notifier.next_due < inf:
            self._wait_timer = self.set_timer(self._notifier.next_due - now, self._notify_long_waits)

    def _notify_user(self, text: str, *, bad: bool) -> None:
        """Notify the user. `text` may appear in a desktop notification, so it must never quote the conversation."""
        if self.screen is not self.dashboard:
            self.toast(text, bad=bad)
        method = self.environment.settings.notify
        if method != "off":
            self.bell()
        if method == "desktop":
            self.run_worker(in_background(lambda: notify_desktop(text, self._write_to_terminal)))

    def _write_to_terminal(self, sequence: str) -> None:
        if self._driver:  # Textual has no public API for writing an escape sequence.
            self._driver.write(sequence)

    def _handle_exception(self, error: Exception) -> None:
        """Exit with tipwatch's crash report. Textual's prints local variables, which could quote a transcript."""
        cause = getattr(error, "error", error)  # Textual wraps an exception that a worker raised.
        self._return_code = 2
        self._exception = error
        self._exception_event.set()
        self.panic(Text(crash_report(cause)))
