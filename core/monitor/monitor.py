"""Watches many sessions. One thread owns every model, and gives each a turn."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from ..analysis.analysis import Case
from ..check.environment import Surroundings
from ..check.health import Health
from ..errors import TipwatchError
from .file_events import Wakeups
from .publisher import Presenter
from .session_list import Roster
from .session_task import LONG_LOAD, Live
from .state import Board

Answer = TypeVar("Answer")
_JUDGED_UNASKED = 50  # the newest sessions; older ones wait until they change or are looked at
_TICK, _TICK_WITHOUT_WAKEUPS = 1.0, 0.2  # seconds


class Monitor:
    """Call `run` on one thread. Any thread may call the other public methods."""

    def __init__(self, surroundings: Surroundings, places: list[Path], focus: Path | None = None) -> None:
        self.surroundings = surroundings
        self.places = [place.absolute() for place in places]
        self.on_board: Callable[[Board], object] = lambda board: None
        self.on_health: Callable[[Health, bool], object] = lambda health, has_changed: None
        self.on_ready: Callable[[], object] = lambda: None
        self._roster = Roster(self.places)
        self._presenter = Presenter(surroundings, self._roster, lambda board: self.on_board(board))
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._wakeups = Wakeups(self.places, lambda paths: self._jobs.put(lambda: self._woken(paths)))
        self._focus, self._following = str(focus.absolute()) if focus else None, focus is None
        self._live: dict[str, Live] = {}
        self._in_use: list[str] = []  # the sessions whose models stay in memory
        self._asked = ""  # and the last one that a question was put to, as more are likely
        self._wanted: dict[str, None] = {}  # to be judged when nothing in use needs the time
        self._running, self._ready, self._drawing = True, False, True
        self._next_tick = 0.0

    def run(self, *, drawing: bool = True) -> None:
        """Without `drawing`, boards have no titles for idle sessions and no pictures."""
        self._drawing = drawing
        try:
            self._roster.scan()
            self._wanted = dict.fromkeys(self._roster.order[:_JUDGED_UNASKED])
            self._changed(set())
            self._present()
            while self._running:
                self._wait(self._work())
        finally:
            self._wakeups.stop()
            for live in self._live.values():
                live.close()

    def stop(self) -> None:
        self._jobs.put(lambda: setattr(self, "_running", False))

    def focus(self, path: str | None) -> None:
        """Show this session or, with None, follow the current project's newest."""

        def change() -> None:
            self._following = path is None
            self._set_focus(path)
            self._changed(set())

        self._jobs.put(change)

    def want(self, paths: Iterable[str]) -> None:
        """Judge these sessions too, when there is time."""
        self._jobs.put(lambda: self._wanted.update(dict.fromkeys(filterfalse(self._presenter.has_judged, paths))))

    def look_again(self) -> None:
        """Notice at once what the timer would notice soon, such as an acknowledgement."""
        self._jobs.put(self._tick)

    def ask(self, path: str, question: Callable[[Health, Case], Answer]) -> "Future[Answer]":
        """Put a quick question to a session's model. The answer must share nothing that can change with it."""
        future: Future[Answer] = Future()

        def answer() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    self._asked, live = path, self._open(path)
                    live.wake()
                    while live.is_reading:
                        self._step(path, live)
                    if not (live.health and live.case):
                        raise TipwatchError(f"{path}: {live.health.problem if live.health else 'not read'}")
                    future.set_result(question(live.health, live.case))
                except Exception as error:
                    future.set_exception(error)

        self._jobs.put(answer)
        return future

    def _wait(self, busy: bool) -> None:
        moments = (
            self._next_tick,
            self._roster.due,
            self._presenter.due,
            *(live.due for live in self._live.values()),
        )
        with suppress(Empty):
            self._jobs.get(timeout=0 if busy else max(0.0, min(moments) - time.monotonic()))()
            for _ in range(self._jobs.qsize()):
                self._jobs.get_nowait()()

    def _work(self) -> bool:
        """One small step for every session that has work. Whether there is more to do at once."""
        if time.monotonic() >= self._roster.due and (changed := self._roster.scan()):
            self._changed(changed)
        if time.monotonic() >= self._next_tick:
            self._tick()
        for path, live in list(self._live.items()):
            if path in (*self._in_use, self._asked) or (path in self._roster.stamps and not live.is_done):
                self._step(path, live)
            else:
                self._live.pop(path).close()
        if not self._ready and not self._wanted and all(live.is_judged for live in self._live.values()):
            self._ready = True
            self._presenter.refresh(at_once=True)
            self.on_ready()
        self._present()
        return any(live.is_reading for live in self._live.values()) or self._do_spare_work()

    def _do_spare_work(self) -> bool:
        """Judge an idle session, and read some titles. Whether there was any to do."""
        wanted = next(iter(self._wanted), None)
        if wanted:
            self._open(wanted)
        return (self._drawing and self._presenter.read_some_labels()) or wanted is not None

    def _present(self) -> None:
        self._presenter.present(self._focus, following=self._following, ready=self._ready)

    def _woken(self, paths: set[str]) -> None:
        if changed := self._roster.touch(paths):
            self._changed(changed)

    def _tick(self) -> None:
        self._wakeups.renew()
        self._next_tick = time.monotonic() + (_TICK if self._wakeups.working else _TICK_WITHOUT_WAKEUPS)
        changed = self._roster.touch(self._live)
        processes_changed = self.surroundings.look_again()
        for live in self._live.values():
            live.check_journal()
            if live.case and self.surroundings.processes_on(live.case.session.id) != live.case.processes:
                live.judge_soon()
            if live.case and live.case.processes:
                live.wake()  # for its subagents
        if changed or processes_changed:
            self._changed(changed)

    def _changed(self, paths: set[str]) -> None:
        """Bring the focus and the set of live models in line with the files and the processes."""
        roster = self._roster
        for path in paths - roster.stamps.keys():
            self._wanted.pop(path, None)
            self._presenter.forget(path)
        if self._following:
            self._set_focus(roster.to_follow(self._focus))
        elif self._focus:
            self._set_focus(roster.whereabouts(self._focus))
        focus = [self._focus] if self._focus else []
        self._in_use = [*focus, *roster.open_in(self.surroundings.processes), *roster.written_lately()]
        for path in [*self._in_use, *(paths & roster.stamps.keys())]:
            self._open(path).wake()
        self._presenter.refresh()

    def _open(self, path: str) -> Live:
        self._wanted.pop(path, None)
        if path not in self._live:
            self._live[path] = Live(Path(path), self.surroundings)
        return self._live[path]

    def _set_focus(self, path: str | None) -> None:
        if path == self._focus and (path is None or path in self._live):
            return
        self._focus = path
        self._presenter.clear()
        if path and self._drawing:
            live, stamp = self._open(path), self._roster.stamps.get(path)
            if live.case:
                self._presenter.draw(live.case)
            elif stamp and stamp.size >= LONG_LOAD and (last_part := live.preview()) and live.health:
                self._presenter.clear(last_part)
                self._presenter.note(path, live.health, in_use=True)

    def _step(self, path: str, live: Live) -> None:
        if not live.step() or not live.health:
            return
        self._presenter.note(path, live.health, in_use=path in self._in_use)
        if live.is_judged:
            self.on_health(live.health, path in self._roster.written)
        if self._drawing and path == self._focus and live.case:
            self._presenter.draw(live.case)
        elif path == self._focus and live.health.problem:
            self._presenter.clear()
