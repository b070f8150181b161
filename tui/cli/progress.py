"""A progress bar on the terminal, which appears only once the work has proved long."""

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.live import Live

_PATIENCE = 0.5  # seconds
_BETWEEN_DRAWINGS = 0.1
_WIDTH = 24


class Progress:
    def __init__(self, doing: str) -> None:
        self._doing = doing
        self._live: Live | None = None
        self._draw_at = time.monotonic() + _PATIENCE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.hide()

    def show(self, share: float) -> None:
        if time.monotonic() < self._draw_at or not sys.stderr.isatty():
            return
        from rich.columns import Columns
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar

        self._draw_at = time.monotonic() + _BETWEEN_DRAWINGS
        if self._live is None:
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
            self._live.start()
        self._live.update(Columns([f"{self._doing} {share:4.0%}", ProgressBar(1, share, _WIDTH)]), refresh=True)

    def hide(self) -> None:
        """Call this before printing. The bar comes back after the next long pause."""
        if self._live:
            self._live.stop()
        self._live = None
        self._draw_at = time.monotonic() + _PATIENCE
