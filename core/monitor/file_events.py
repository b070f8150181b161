"""Hints that files have changed. They make the monitor quick; its own timer makes it right."""

import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from ..store.debug_log import log_failure


class FileEvents:
    def __init__(self, groups: Iterable[list[Path]], changed: Callable[[set[str]], None]) -> None:
        self._groups = list(groups)  # their owners may change them
        self._changed = changed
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
        """Watch again if a folder has appeared or been replaced: the old watch would stay silent."""
        folders = []
        for location in self._locations:
            with suppress(OSError):
                # A watch on a file goes quiet once the file is replaced, so watch its folder.
                folder = location.parent if location.is_file() else location
                folders.append((folder, folder.stat().st_ino))
        if folders != self._watched:
            self.stop()
            self._watched, self._stop = folders, threading.Event()
            if folders:
                self._thread = threading.Thread(target=self._run, args=(self._stop,), name="file events", daemon=True)
                self._thread.start()

    def stop(self) -> None:
        self._stop.set()
        if self._thread:
            self._thread.join(2)

    def _run(self, stop: threading.Event) -> None:
        import watchfiles  # slow to import, and not needed for the first frame

        # Some systems report real paths, whatever was asked for. So ask for those, and translate them back.
        names = [(os.path.realpath(folder), str(folder)) for folder, _ in self._watched]
        try:
            for changes in watchfiles.watch(
                *(real for real, _ in names),
                watch_filter=None,
                debounce=60,
                step=50,
                stop_event=stop,
                recursive=any(location.is_dir() for location in self._locations),
                force_polling=False,  # its polling misses appends
                ignore_permission_denied=True,
            ):
                self._changed({each for _, path in changes for each in _as_named(path, names)})
        except Exception as error:
            # Too many folders, a name that is not UTF-8, a folder gone meanwhile: the timer carries on alone.
            log_failure("file events", error)


def _as_named(path: str, names: list[tuple[str, str]]) -> list[str]:
    return [name + path.removeprefix(real) for real, name in names if (path + os.sep).startswith(real + os.sep)]
