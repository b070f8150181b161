"""Watches many sessions. One thread owns every index and processes the sessions in rotation."""

import time
from collections.abc import Callable, Collection, Iterable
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
from ..usage.limits import LimitStore
from .backlog import Backlog
from .file_events import FileEvents
from .open_sessions import processes_by_path
from .publisher import Publisher
from .session_list import SessionList
from .session_task import MIN_BYTES_FOR_PROGRESS, SessionTask
from .state import DashboardState

Answer = TypeVar("Answer")
_INITIAL_SESSIONS = 50  # How many of the newest sessions are checked first. The dashboard checks the rest when idle.
_MAX_CONCURRENT_READS = 16  # Excludes sessions in use. Each read keeps its file open.
_TICK_SECONDS = 1.0  # Processes are polled, because killing one produces no file event.
_FILE_POLL_SECONDS = 2.0
_TICK_SECONDS_WITHOUT_EVENTS = 0.2
_CLEANUP_COUNT_SECONDS = 900
_MAX_CLOCK_DRIFT_SECONDS = 2


class Monitor:
    """Keeps the health of many sessions up to date.

    Call `run` on one thread. Any thread may call the other public methods.
    """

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
            lambda paths: self._jobs.put(lambda: self._on_files_changed(paths)),
        )
        self._focus = str(focus.absolute()) if focus else None
        self._following = focus is None
        self._is_held = False
        self._clock_offset = time.time() - time.monotonic()
        self._tasks: dict[str, SessionTask] = {}
        self._in_use: list[str] = []  # The sessions whose indexes stay in memory.
        self._last_queried = ""  # This session also stays in memory, because more queries are likely.
        self._backlog = Backlog(environment)
        self._limits = LimitStore(environment)
        self._running = True
        self._ready = False
        self._for_screen = True
        self._next_cleanup_count = 0.0
        self._next_tick = 0.0
        self._next_file_poll = 0.0

    def run(self, *, for_screen: bool = True) -> None:
        """Run the monitor's loop until it is stopped.

        If `for_screen` is false, the published states have no overview and no titles for idle sessions.
        """
        self._for_screen = for_screen
        try:
            self._sessions.scan()
            self._backlog.want(self._sessions.order[:_INITIAL_SESSIONS])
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
        """Select a session or, if `path` is None, select automatically again."""

        def change() -> None:
            self._following = path is None
            self._set_focus(path)
            self._update_tasks()

        self._jobs.put(change)

    def hold_selection(self, *, is_held: bool) -> None:
        """Stop or resume the automatic selection, so that it does not move while the user is navigating."""

        def change() -> None:
            self._is_held = is_held
            self._update_tasks()

        self._jobs.put(change)

    def want(self, paths: Iterable[str]) -> None:
        """Queue these sessions to be checked when the monitor has time."""
        self._jobs.put(lambda: self._backlog.want(path for path in paths if self._is_unknown(path)))

    def refresh_now(self) -> None:
        """Poll for changes, such as a new acknowledgement, without waiting for the timer."""

        def poll() -> None:
            self._next_file_poll = 0.0
            self._tick()

        self._jobs.put(poll)

    def ask(self, path: str, question: Callable[[CheckedSession], Answer]) -> "Future[Answer]":
        """Run a quick function on a checked session in the monitor's thread, and return a future for its result.

        The result must not share mutable state with the session's analysis.
        """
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
        self._last_queried = path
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
        """Advance each session that has work by one small step. Return whether more work is ready."""
        if time.monotonic() >= self._sessions.due:
            self._scan()
        if time.monotonic() >= self._next_tick:
            self._tick()
        if self._step_tasks() and self._following and not self._is_held:
            self._set_focus(self._most_urgent() or self._focus)
        if not self._ready and not self._backlog.has_wanted and all(task.is_checked for task in self._tasks.values()):
            self._ready = True
            self._publisher.refresh(at_once=True)
            self.on_ready()
        if self._ready and time.monotonic() >= self._next_cleanup_count and self._watches_config_folder:
            self._next_cleanup_count = time.monotonic() + _CLEANUP_COUNT_SECONDS
            self._publisher.count_cleanup(self.environment)
        self._publish()
        return any(task.is_reading for task in self._tasks.values()) or self._do_background_work()

    def _step_tasks(self) -> bool:
        """Advance each task by one step, and return whether a session that is in use has changed."""
        reading = 0
        has_changed = False
        for path, task in list(self._tasks.items()):
            if path in self._in_use or path == self._last_queried:
                has_changed |= self._step(path, task)
            elif path not in self._sessions.stamps or task.is_done:
                self._tasks.pop(path).close()
                if result := task.cacheable_result:
                    self._backlog.store_result(path, result)
            elif reading < _MAX_CONCURRENT_READS:
                self._step(path, task)
                reading += task.is_reading
        return has_changed

    def _do_background_work(self) -> bool:
        """Do one step of background work, and return whether there was any.

        Cached results are loaded first, then titles are read, then idle sessions are checked.
        """
        if self._backlog.has_unseen:
            for saved_path, health in self._backlog.take_saved():
                self._publisher.note(saved_path, health, None, in_use=False)
                self.on_health(health, False)
            return True
        read_labels = self._for_screen and self._publisher.read_some_labels()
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

    def _on_files_changed(self, paths: set[str]) -> None:
        if any(path.endswith(".json") for path in paths):  # A process has started, ended or changed its status.
            self._next_tick = 0.0
        if changed := self._sessions.touch(paths):
            self._update_tasks(changed)

    def _tick(self) -> None:
        """Poll the processes and, less often, the files, because events report most file changes."""
        now = time.monotonic()
        self._recheck_after_sleep(now)
        poll_files = now >= self._next_file_poll or not self._file_events.working
        changed: set[str] = set()
        if poll_files:
            self._next_file_poll = now + _FILE_POLL_SECONDS
            self._file_events.renew()
            self._backlog.review()
            changed = self._sessions.touch(self._tasks)
        self._next_tick = now + (_TICK_SECONDS if self._file_events.working else _TICK_SECONDS_WITHOUT_EVENTS)
        self._publisher.set_limits(self._limits.current(time.time()))
        processes_changed = self._refresh_processes()
        if poll_files or processes_changed:
            for task in self._tasks.values():
                task.refresh_inputs(at_subagents=poll_files)
        if changed or processes_changed:
            self._update_tasks(changed)

    def _recheck_after_sleep(self, now: float) -> None:
        """Recheck every session if the wall clock has jumped. The monotonic clock stops while a laptop sleeps."""
        offset = time.time() - now
        if abs(offset - self._clock_offset) > _MAX_CLOCK_DRIFT_SECONDS:
            self._clock_offset = offset
            self._next_cleanup_count = 0.0
            for task in self._tasks.values():
                task.due = 0.0

    def _refresh_processes(self) -> bool:
        newest = self.environment.newest_version()
        has_changed = self.environment.refresh_processes()
        if self.environment.newest_version() != newest:  # This may change the resume prediction of every session.
            self._backlog.add(self._publisher.healths.keys() - self._tasks.keys())
        return has_changed

    def _update_tasks(self, changed: Iterable[str] = ()) -> None:
        """Update the focus and the tasks to match the current files and processes."""
        sessions = self._sessions
        present = [path for path in changed if path in sessions.stamps]
        for path in set(changed).difference(present):
            self._backlog.drop(path)
            self._publisher.forget(path)
        open_paths = self._open_paths()
        closed = self._publisher.set_open(open_paths) & sessions.stamps.keys()
        if self._following and not (self._is_held and self._focus in sessions.stamps):
            self._set_focus(self._automatic_selection(open_paths))
        elif self._focus:
            self._set_focus(sessions.current_path(self._focus))
        focus = [self._focus] if self._focus else []
        self._in_use = [*focus, *(open_paths.keys() & sessions.stamps.keys()), *sessions.recently_written()]
        for path in self._in_use:
            self._task_for(path)
        for path in (*focus, *present, *closed):  # A closed session may have been continued in another transcript.
            self._task_for(path).wake()

    def _automatic_selection(self, open_paths: Collection[str]) -> str | None:
        """Return the session that most needs the user, or else the current project's newest."""
        newest = self._sessions.to_follow(self._focus, open_paths)
        if urgent := self._most_urgent():
            return urgent
        if newest and newest not in open_paths:
            newest = str(self.environment.lineage.current(Path(newest)))
        return newest

    def _most_urgent(self) -> str | None:
        in_use = (path for path in self._in_use if path in self._sessions.stamps)
        return self._publisher.most_urgent(in_use, self._focus) if self._for_screen else None

    @property
    def _watches_config_folder(self) -> bool:
        return self.environment.session_folders[0].absolute() in self.locations

    def _open_paths(self) -> dict[str, list[Process]]:
        """Return the processes of each open session, by transcript path.

        A session with no transcript yet is included only if the whole config folder is being watched.
        """
        found = processes_by_path(self.environment, self._sessions.order)
        if self._watches_config_folder:
            return found
        return {path: processes for path, processes in found.items() if path in self._sessions.stamps}

    def _is_unknown(self, path: str) -> bool:
        return path not in self._publisher.healths and path not in self._tasks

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
        if not path or not self._for_screen:
            return
        task = self._task_for(path)
        stamp = self._sessions.stamps.get(path)
        if task.analysis:
            self._publisher.schedule_overview(task.analysis)
        elif stamp and stamp.size >= MIN_BYTES_FOR_PROGRESS:
            self._publisher.show_last_part(task.read_last_part)
            if task.health:
                self._publisher.note(path, task.health, None, in_use=True)

    def _step(self, path: str, task: SessionTask) -> bool:
        if not task.step() or not task.health:
            return False
        self._publisher.note(path, task.health, task.status, in_use=path in self._in_use)
        if task.is_checked:
            self.on_health(task.health, path in self._sessions.written)
        if path == self._focus and self._for_screen:
            if task.analysis:
                self._publisher.schedule_overview(task.analysis)
            elif task.health.problem:
                self._publisher.drop_overview()
        return True
