"""Watches many sessions. One thread owns every index, and gives each session a turn."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from ..check.checked_session import CheckedSession
from ..check.environment import Environment
from ..check.health import Health
from ..client.processes import Process
from ..errors import PathError
from .backlog import Backlog
from .file_events import FileEvents
from .open_sessions import processes_by_path
from .publisher import Publisher
from .session_list import SessionList
from .session_task import LONG_LOAD, SessionTask
from .state import DashboardState

Answer = TypeVar("Answer")
_JUDGED_FIRST = 50  # the newest sessions. A screen gets the others too, when there is time
_READ_AT_ONCE = 16  # besides those in use. Each holds its file open
_TICK = 0.7  # seconds. No event tells of a killed process
_LOOK_AT_FILES = 2.0
_TICK_WITHOUT_EVENTS = 0.2
_COUNT_CLEANUP = 900


class Monitor:
    """Call `run` on one thread. Any thread may call the other public methods."""

    def __init__(self, environment: Environment, locations: list[Path], focus: Path | None = None) -> None:
        self.environment = environment
        self.locations = [location.absolute() for location in locations]
        self.on_state: Callable[[DashboardState], object] = lambda state: None
        self.on_health: Callable[[Health, bool], object] = lambda health, has_changed: None
        self.on_ready: Callable[[], object] = lambda: None
        self._sessions = SessionList(self.locations)
        self._publisher = Publisher(self._sessions, lambda state: self.on_state(state))
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._file_events = FileEvents(
            [self.locations, environment.process_list.folders],
            lambda paths: self._jobs.put(lambda: self._touched(paths)),
        )
        self._focus = str(focus.absolute()) if focus else None
        self._following = focus is None
        self._tasks: dict[str, SessionTask] = {}
        self._in_use: list[str] = []  # the sessions whose indexes stay in memory
        self._last_asked = ""  # stays too, as more questions are likely
        self._backlog = Backlog(environment)
        self._running = True
        self._ready = False
        self._for_a_screen = True
        self._next_cleanup_count = 0.0
        self._next_tick = 0.0
        self._next_look_at_files = 0.0

    def run(self, *, for_screen: bool = True) -> None:
        """With no screen, states have no titles for idle sessions and no overview."""
        self._for_a_screen = for_screen
        try:
            self._sessions.scan()
            self._backlog.want(self._sessions.order[:_JUDGED_FIRST])
            self._backlog.add(self._sessions.order if for_screen else [])
            self._update_tasks()
            self._publish()
            while self._running:
                has_more = self._work()
                self._run_jobs(wait=not has_more)
        finally:
            self._file_events.stop()
            for task in self._tasks.values():
                task.close()

    def stop(self) -> None:
        self._running = False
        self._jobs.put(lambda: None)

    def focus(self, path: str | None) -> None:
        """Show this session or, with None, follow the current project's newest."""

        def change() -> None:
            self._following = path is None
            self._set_focus(path)
            self._update_tasks()

        self._jobs.put(change)

    def want(self, paths: Iterable[str]) -> None:
        """Judge these sessions too, when there is time."""
        self._jobs.put(lambda: self._backlog.want(path for path in paths if self._is_unknown(path)))

    def refresh_now(self) -> None:
        """Notice at once what the timer would notice soon, such as an acknowledgement."""

        def look() -> None:
            self._next_look_at_files = 0.0
            self._tick()

        self._jobs.put(look)

    def ask(self, path: str, question: Callable[[CheckedSession], Answer]) -> "Future[Answer]":
        """Put a quick question to a session's analysis. The answer must share nothing that can change with it."""
        future: Future[Answer] = Future()

        def answer() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(question(self._read_to_the_end(path)))
                except Exception as error:
                    future.set_exception(error)

        self._jobs.put(answer)
        return future

    def _read_to_the_end(self, path: str) -> CheckedSession:
        self._last_asked = path
        task = self._task_for(path)
        task.wake()
        while task.is_reading:
            self._step(path, task)
        if not task.health or not task.analysis:
            raise PathError(path, task.health.problem if task.health else "not read")
        return CheckedSession(task.health, task.analysis)

    def _run_jobs(self, *, wait: bool) -> None:
        due = min(
            self._next_tick, self._sessions.due, self._publisher.due, *(task.due for task in self._tasks.values())
        )
        with suppress(Empty):
            self._jobs.get(timeout=max(0.0, due - time.monotonic()) if wait else 0)()
            for _ in range(self._jobs.qsize()):
                self._jobs.get_nowait()()

    def _work(self) -> bool:
        """One small step for every session that has work. Whether there is more to do at once."""
        if time.monotonic() >= self._sessions.due:
            self._scan()
        if time.monotonic() >= self._next_tick:
            self._tick()
        self._step_tasks()
        if not self._ready and not self._backlog.has_wanted and all(task.is_checked for task in self._tasks.values()):
            self._ready = True
            self._publisher.refresh(at_once=True)
            self.on_ready()
        if self._ready and time.monotonic() >= self._next_cleanup_count and self._shows_the_config_folder:
            self._next_cleanup_count = time.monotonic() + _COUNT_CLEANUP
            self._publisher.count_cleanup(self.environment)
        self._publish()
        return any(task.is_reading for task in self._tasks.values()) or self._do_spare_work()

    def _step_tasks(self) -> None:
        reading = 0
        for path, task in list(self._tasks.items()):
            if path in self._in_use or path == self._last_asked:
                self._step(path, task)
            elif path not in self._sessions.stamps or task.is_done:
                self._tasks.pop(path).close()
                if judged := task.cacheable_result:
                    self._backlog.store_result(path, judged)
            elif reading < _READ_AT_ONCE:
                self._step(path, task)
                reading += task.is_reading

    def _do_spare_work(self) -> bool:
        """Saved results come first, then titles, then the reading of idle sessions. Whether there was any to do."""
        if self._backlog.has_unseen:
            for saved_path, health in self._backlog.take_saved():
                self._publisher.note(saved_path, health, None, in_use=False)
                self.on_health(health, False)
            return True
        read_labels = self._for_a_screen and self._publisher.read_some_labels()
        if path := self._backlog.next(only_wanted=read_labels):
            self._task_for(path)
        return read_labels or path is not None

    def _publish(self) -> None:
        self._publisher.publish(self._focus, following=self._following, ready=self._ready)

    def _scan(self) -> None:
        unreadable = self._sessions.unreadable
        changed = self._sessions.scan()
        if changed or unreadable != self._sessions.unreadable:
            self._update_tasks(changed)

    def _touched(self, paths: set[str]) -> None:
        if any(path.endswith(".json") for path in paths):  # a process has started, ended or changed its state
            self._next_tick = 0.0
        if changed := self._sessions.touch(paths):
            self._update_tasks(changed)

    def _tick(self) -> None:
        """Look at the processes. Events report most changes to files, so those are looked at less often."""
        now = time.monotonic()
        with_files = now >= self._next_look_at_files or not self._file_events.working
        changed: set[str] = set()
        if with_files:
            self._next_look_at_files = now + _LOOK_AT_FILES
            self._file_events.renew()
            self._backlog.review()
            changed = self._sessions.touch(self._tasks)
        self._next_tick = now + (_TICK if self._file_events.working else _TICK_WITHOUT_EVENTS)
        processes_changed = self._refresh_processes()
        if with_files or processes_changed:
            for task in self._tasks.values():
                task.refresh_inputs(at_subagents=with_files)
        if changed or processes_changed:
            self._update_tasks(changed)

    def _refresh_processes(self) -> bool:
        newest = self.environment.newest_version()
        has_changed = self.environment.refresh_processes()
        if self.environment.newest_version() != newest:  # every session's next resume may now go otherwise
            self._backlog.add(self._publisher.judged.keys() - self._tasks.keys())
        return has_changed

    def _update_tasks(self, changed: Iterable[str] = ()) -> None:
        """Bring the focus and the tasks in line with the files and the processes."""
        sessions = self._sessions
        present = [path for path in changed if path in sessions.stamps]
        for path in set(changed).difference(present):
            self._backlog.drop(path)
            self._publisher.forget(path)
        open_paths = self._open_paths()
        self._publisher.set_open(open_paths)
        if self._following:
            self._set_focus(sessions.to_follow(self._focus, open_paths))
        elif self._focus:
            self._set_focus(sessions.current_path(self._focus))
        focus = [self._focus] if self._focus else []
        self._in_use = [*focus, *(open_paths.keys() & sessions.stamps.keys()), *sessions.recently_written()]
        for path in self._in_use:
            self._task_for(path)
        for path in (*focus, *present):
            self._task_for(path).wake()

    @property
    def _shows_the_config_folder(self) -> bool:
        return self.environment.session_folders[0].absolute() in self.locations

    def _open_paths(self) -> dict[str, list[Process]]:
        """A session with no transcript yet belongs to the config folder, and so is shown only with all of that."""
        found = processes_by_path(self.environment, self._sessions.order)
        if self._shows_the_config_folder:
            return found
        return {path: processes for path, processes in found.items() if path in self._sessions.stamps}

    def _is_unknown(self, path: str) -> bool:
        return path not in self._publisher.judged and path not in self._tasks

    def _task_for(self, path: str) -> SessionTask:
        self._backlog.drop(path)
        if path not in self._tasks:
            self._tasks[path] = SessionTask(Path(path), self.environment)
        return self._tasks[path]

    def _set_focus(self, path: str | None) -> None:
        if path == self._focus and (path is None or path in self._tasks):
            return
        self._focus = path
        self._publisher.drop_overview()
        if not path or not self._for_a_screen:
            return
        task = self._task_for(path)
        stamp = self._sessions.stamps.get(path)
        if task.analysis:
            self._publisher.schedule_overview(task.analysis)
        elif stamp and stamp.size >= LONG_LOAD:
            self._publisher.show_last_part(task.read_last_part)
            if task.health:
                self._publisher.note(path, task.health, None, in_use=True)

    def _step(self, path: str, task: SessionTask) -> None:
        if not task.step() or not task.health:
            return
        self._publisher.note(path, task.health, task.status, in_use=path in self._in_use)
        if task.is_checked:
            self.on_health(task.health, path in self._sessions.written)
        if path != self._focus or not self._for_a_screen:
            return
        if task.analysis:
            self._publisher.schedule_overview(task.analysis)
        elif task.health.problem:
            self._publisher.drop_overview()
