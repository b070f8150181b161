"""Watches many sessions. One thread owns every model, and gives each a turn."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from itertools import filterfalse
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from ..analysis.analysis import Analysis
from ..check.environment import Environment
from ..check.health import Health
from ..errors import TipwatchError
from .file_events import FileEvents
from .publisher import Publisher
from .session_list import SessionList
from .session_task import LONG_LOAD, SessionTask
from .state import DashboardState

Answer = TypeVar("Answer")
_JUDGED_UNASKED = 50  # the newest sessions; older ones wait until they change or are looked at
_TICK, _TICK_WITHOUT_WAKEUPS = 1.0, 0.2  # seconds


class Monitor:
    """Call `run` on one thread. Any thread may call the other public methods."""

    def __init__(self, environment: Environment, places: list[Path], focus: Path | None = None) -> None:
        self.environment = environment
        self.places = [place.absolute() for place in places]
        self.on_state: Callable[[DashboardState], object] = lambda state: None
        self.on_health: Callable[[Health, bool], object] = lambda health, has_changed: None
        self.on_ready: Callable[[], object] = lambda: None
        self._sessions = SessionList(self.places)
        self._publisher = Publisher(environment, self._sessions, lambda state: self.on_state(state))
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._file_events = FileEvents(self.places, lambda paths: self._jobs.put(lambda: self._woken(paths)))
        self._focus, self._following = str(focus.absolute()) if focus else None, focus is None
        self._tasks: dict[str, SessionTask] = {}
        self._in_use: list[str] = []  # the sessions whose models stay in memory
        self._asked = ""  # and the last one that a question was put to, as more are likely
        self._wanted: dict[str, None] = {}  # to be judged when nothing in use needs the time
        self._running, self._ready, self._drawing = True, False, True
        self._next_tick = 0.0

    def run(self, *, drawing: bool = True) -> None:
        """Without `drawing`, boards have no titles for idle sessions and no pictures."""
        self._drawing = drawing
        try:
            self._sessions.scan()
            self._wanted = dict.fromkeys(self._sessions.order[:_JUDGED_UNASKED])
            self._changed(set())
            self._present()
            while self._running:
                self._wait(self._work())
        finally:
            self._file_events.stop()
            for task in self._tasks.values():
                task.close()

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
        self._jobs.put(lambda: self._wanted.update(dict.fromkeys(filterfalse(self._publisher.has_judged, paths))))

    def look_again(self) -> None:
        """Notice at once what the timer would notice soon, such as an acknowledgement."""
        self._jobs.put(self._tick)

    def ask(self, path: str, question: Callable[[Health, Analysis], Answer]) -> "Future[Answer]":
        """Put a quick question to a session's model. The answer must share nothing that can change with it."""
        future: Future[Answer] = Future()

        def answer() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    self._asked, task = path, self._open(path)
                    task.wake()
                    while task.is_reading:
                        self._step(path, task)
                    if not (task.health and task.analysis):
                        raise TipwatchError(f"{path}: {task.health.problem if task.health else 'not read'}")
                    future.set_result(question(task.health, task.analysis))
                except Exception as error:
                    future.set_exception(error)

        self._jobs.put(answer)
        return future

    def _wait(self, busy: bool) -> None:
        moments = (
            self._next_tick,
            self._sessions.due,
            self._publisher.due,
            *(task.due for task in self._tasks.values()),
        )
        with suppress(Empty):
            self._jobs.get(timeout=0 if busy else max(0.0, min(moments) - time.monotonic()))()
            for _ in range(self._jobs.qsize()):
                self._jobs.get_nowait()()

    def _work(self) -> bool:
        """One small step for every session that has work. Whether there is more to do at once."""
        if time.monotonic() >= self._sessions.due and (changed := self._sessions.scan()):
            self._changed(changed)
        if time.monotonic() >= self._next_tick:
            self._tick()
        for path, task in list(self._tasks.items()):
            if path in (*self._in_use, self._asked) or (path in self._sessions.stamps and not task.is_done):
                self._step(path, task)
            else:
                self._tasks.pop(path).close()
        if not self._ready and not self._wanted and all(task.is_judged for task in self._tasks.values()):
            self._ready = True
            self._publisher.refresh(at_once=True)
            self.on_ready()
        self._present()
        return any(task.is_reading for task in self._tasks.values()) or self._do_spare_work()

    def _do_spare_work(self) -> bool:
        """Judge an idle session, and read some titles. Whether there was any to do."""
        wanted = next(iter(self._wanted), None)
        if wanted:
            self._open(wanted)
        return (self._drawing and self._publisher.read_some_labels()) or wanted is not None

    def _present(self) -> None:
        self._publisher.present(self._focus, following=self._following, ready=self._ready)

    def _woken(self, paths: set[str]) -> None:
        if changed := self._sessions.touch(paths):
            self._changed(changed)

    def _tick(self) -> None:
        self._file_events.renew()
        self._next_tick = time.monotonic() + (_TICK if self._file_events.working else _TICK_WITHOUT_WAKEUPS)
        changed = self._sessions.touch(self._tasks)
        processes_changed = self.environment.look_again()
        for task in self._tasks.values():
            task.check_journal()
            if task.analysis and self.environment.processes_on(task.analysis.session.id) != task.analysis.processes:
                task.judge_soon()
            if task.analysis and task.analysis.processes:
                task.wake()  # for its subagents
        if changed or processes_changed:
            self._changed(changed)

    def _changed(self, paths: set[str]) -> None:
        """Bring the focus and the set of live models in line with the files and the processes."""
        session_list = self._sessions
        for path in paths - session_list.stamps.keys():
            self._wanted.pop(path, None)
            self._publisher.forget(path)
        if self._following:
            self._set_focus(session_list.to_follow(self._focus))
        elif self._focus:
            self._set_focus(session_list.whereabouts(self._focus))
        focus = [self._focus] if self._focus else []
        self._in_use = [*focus, *session_list.open_in(self.environment.processes), *session_list.written_lately()]
        for path in [*self._in_use, *(paths & session_list.stamps.keys())]:
            self._open(path).wake()
        self._publisher.refresh()

    def _open(self, path: str) -> SessionTask:
        self._wanted.pop(path, None)
        if path not in self._tasks:
            self._tasks[path] = SessionTask(Path(path), self.environment)
        return self._tasks[path]

    def _set_focus(self, path: str | None) -> None:
        if path == self._focus and (path is None or path in self._tasks):
            return
        self._focus = path
        self._publisher.clear()
        if path and self._drawing:
            task, stamp = self._open(path), self._sessions.stamps.get(path)
            if task.analysis:
                self._publisher.draw(task.analysis)
            elif stamp and stamp.size >= LONG_LOAD and (last_part := task.preview()) and task.health:
                self._publisher.clear(last_part)
                self._publisher.note(path, task.health, in_use=True)

    def _step(self, path: str, task: SessionTask) -> None:
        if not task.step() or not task.health:
            return
        self._publisher.note(path, task.health, in_use=path in self._in_use)
        if task.is_judged:
            self.on_health(task.health, path in self._sessions.written)
        if self._drawing and path == self._focus and task.analysis:
            self._publisher.draw(task.analysis)
        elif path == self._focus and task.health.problem:
            self._publisher.clear()
