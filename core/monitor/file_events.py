"""Hints that files have changed. They make the monitor quick; its own timer makes it right."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


class FileEvents:
    def __init__(self, places: list[Path], changed: Callable[[set[str]], None]) -> None:
        self._places, self._changed = places, changed
        self._watched: list[tuple[Path, int]] = []
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def working(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def renew(self) -> None:
        """Watch again if a folder has appeared or been replaced: the old watch would stay silent."""
        folders = []
        for place in self._places:
            with suppress(OSError):
                # A watch on a file goes quiet once the file is replaced, so watch its folder.
                folder = place.parent if place.is_file() else place
                folders.append((folder, folder.stat().st_ino))
        if folders != self._watched:
            self.stop()
            self._watched, self._stop = folders, threading.Event()
            if folders:
                self._thread = threading.Thread(target=self._run, args=(self._stop,), name="wakeups", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(2)

    def _run(self, stop: threading.Event) -> None:
        import watchfiles  # slow to import, and not needed for the first frame

        # Too many folders, a name that is not UTF-8, a folder gone meanwhile: the timer carries on alone.
        with suppress(Exception):
            for changes in watchfiles.watch(
                *(folder for folder, _ in self._watched),
                watch_filter=None,
                debounce=60,
                step=25,
                stop_event=stop,
                recursive=any(place.is_dir() for place in self._places),
                force_polling=False,  # its polling misses appends
                ignore_permission_denied=True,
            ):
                self._changed({path for _, path in changes})
