"""Watches for file changes. The events only reduce latency: the monitor's polling guarantees correctness."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ..store.debug_log import log_failure


class FileEvents:
    def __init__(self, groups: Iterable[list[Path]], on_change: Callable[[set[str]], None]) -> None:
        self._groups = list(groups)  # The inner lists are shared, and their owners may modify them.
        self._on_change = on_change
        self._watched: list[tuple[Path, int]] = []
        self._stop = threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def _locations(self) -> list[Path]:
        return [location for group in self._groups for location in group]

    @property
    def working(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def renew(self) -> None:
        """Restart the watcher if a folder has appeared or been replaced, because the old one would miss its events."""
        folders = []
        for location in self._locations:
            with suppress(OSError):
                # A watch on a file stops reporting once the file is replaced, so watch its folder.
                folder = location.parent if location.is_file() else location
                folders.append((folder, folder.stat().st_ino))
        if folders != self._watched:
            self.stop()
            self._watched = folders
            self._stop = threading.Event()
            if folders:
                self._thread = threading.Thread(target=self._run, args=(self._stop,), name="file events", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(2)

    def _run(self, stop: threading.Event) -> None:
        import watchfiles  # It is slow to import, and the first frame does not need it.

        # Some systems always report resolved paths, so watch those and map them back to the given paths.
        names = [(os.path.realpath(folder), str(folder)) for folder, _ in self._watched]
        try:
            for changes in watchfiles.watch(
                *(real for real, _ in names),
                watch_filter=None,
                debounce=60,
                step=50,
                stop_event=stop,
                recursive=any(location.is_dir() for location in self._locations),
                force_polling=False,  # Its polling mode misses appends.
                ignore_permission_denied=True,
            ):
                self._on_change({each for _, path in changes for each in _unresolved_paths(path, names)})
        except Exception as error:
            # Possible causes are too many folders, a non-UTF-8 name or a deleted folder. Polling still works.
            log_failure("file events", error)


def _unresolved_paths(path: str, names: list[tuple[str, str]]) -> list[str]:
    return [name + path.removeprefix(real) for real, name in names if (path + os.sep).startswith(real + os.sep)]
