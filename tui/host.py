"""The application's base class gives screens access to the monitor, background threads, toasts and the clipboard."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Literal, TypeVar

from textual.app import App

from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.check.checker import check_session
from tipwatch.core.errors import TipwatchError
from tipwatch.core.monitor.monitor import Monitor
from tipwatch.core.monitor.state import DashboardState
from tipwatch.core.store.debug_log import log_failure
from tipwatch.core.system.clipboard import copy_on_macos
from tipwatch.core.words import sanitize

from . import tmux

Answer = TypeVar("Answer")


class Host(App[Path | Literal["demo"]]):
    """Its result is what to do next: resume the transcript at a path, or play the demo."""

    def __init__(self, monitor: Monitor, *, is_demo: bool, is_finder: bool) -> None:
        super().__init__()
        self.monitor = monitor
        self.environment = monitor.environment
        self.is_demo = is_demo
        self.is_finder = is_finder  # It runs only to choose a conversation for `tipwatch resume`.
        self.state = DashboardState()  # the monitor's latest state

    async def ask(self, path: str, question: Callable[[CheckedSession], Answer]) -> Answer:
        """Run a quick query about a session on the monitor's thread, and return its result."""
        return await asyncio.wrap_future(self.monitor.ask(path, question))

    async def run_in_thread(self, path: str, work: Callable[[CheckedSession], Answer]) -> Answer:
        """Run slow work on a session with a separate index and thread, so that it does not delay alarms."""
        return await in_background(lambda: work(check_session(Path(path), self.environment, settled=True)))

    async def attempt(self, work: Awaitable[Answer]) -> Answer | None:
        """Return the result of `work`, or show its error and return None, so that no screen can crash the dashboard."""
        try:
            return await work
        except Exception as error:
            self.toast(str(error) if isinstance(error, TipwatchError) else log_failure("That failed", error), bad=True)
            return None

    def toast(self, text: str, *, bad: bool = False) -> None:
        self.clear_notifications()  # An earlier toast may be out of date.
        self.notify(sanitize(text), severity="error" if bad else "information", markup=False)

    def copy(self, text: str) -> None:
        text = sanitize(text)
        is_in_buffer = tmux.is_inside() and tmux.copy(text)
        if copy_on_macos(text):
            self.toast("Copied to the clipboard.")
        elif not tmux.is_inside():
            self.copy_to_clipboard(text)
            self.toast("Sent to the clipboard, if your terminal allows it.")
        elif is_in_buffer:
            self.toast("Copied to tmux's buffer, and to the clipboard if your terminal allows it.")
        else:
            self.toast("Not copied: tmux rejected the text. Hold Shift, and select the text with the mouse.", bad=True)


async def in_background(work: Callable[[], Answer]) -> Answer:
    """Run a function in a daemon thread. Unlike with `asyncio.to_thread`, quitting does not wait for it."""
    future: Future[Answer] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
