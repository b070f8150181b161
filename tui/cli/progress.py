"""Shows a progress bar on the terminal, but only once the work has run for a noticeable time."""

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.live import Live

_DELAY_SECONDS = 0.5
_REDRAW_SECONDS = 0.1
_WIDTH = 24


class Progress:
    def __init__(self, label: str) -> None:
        self._label = label
        self._live: Live | None = None
        self._draw_at = time.monotonic() + _DELAY_SECONDS

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.hide()

    def show(self, fraction: float) -> None:
        if time.monotonic() < self._draw_at or not sys.stderr.isatty():
            return
        from rich.columns import Columns
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar

        self._draw_at = time.monotonic() + _REDRAW_SECONDS
        if self._live is None:
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        self._live.update(Columns([f"{self._label} {fraction:4.0%}", ProgressBar(1, fraction, _WIDTH)]), refresh=True)

    def hide(self) -> None:
        """Hide the progress bar until the next long pause in output. Call this before printing."""
        if self._live:
            self._live.stop()
        self._live = None
        self._draw_at = time.monotonic() + _DELAY_SECONDS
