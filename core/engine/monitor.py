"""Watches many sessions. One thread owns every model, and publishes frozen boards."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TypeVar

from ..errors import TipwatchError
from ..rules.case import Case
from ..transcript.peek import Label, peek
from ..transcript.tail import Stamp
from ..views.overview import Overview, overview, preview
from .board import Board, Listed
from .health import Health
from .live import LONG_LOAD, Live
from .roster import Roster
from .surroundings import Surroundings, next_client
from .wakeups import Wakeups

Answer = TypeVar("Answer")
_JUDGED_UNASKED = 50  # the newest sessions; older ones wait until they change or are looked at
_KEPT, _KEPT_SECONDS = 30, 600  # how many recently written models stay in memory, and for how long
_TICK, _TICK_WITHOUT_WAKEUPS = 1.0, 0.2  # seconds, as for the next
_CALM, _HEAD_START = 0.25, 0.08


class Monitor:
    """Call `run` on one thread. Any thread may call the other public methods."""

    def __init__(self, surroundings: Surroundings, places: list[Path], focus: Path | None = None) -> None:
        self.surroundings = surroundings
        self.on_board: Callable[[Board], object] | None = None
        self.on_health: Callable[[Health, bool], object] = lambda health, has_changed: None
        self.on_ready: Callable[[], object] = lambda: None
        self.places = [place.absolute() for place in places]
        self._roster = Roster(self.places)
        self._jobs: SimpleQueue[Callable[[], object]] = SimpleQueue()
        self._wakeups = Wakeups(self.places, lambda paths: self._jobs.put(lambda: self._woken(paths)))
        self._focus, self._following = str(focus.absolute()) if focus else None, focus is None
        self._focus_stamp = Stamp()
        self._live: dict[str, Live] = {}
        self._kept: list[str] = []
        self._asked = ""  # the last session that a question was put to; more are likely
        self._healths: dict[str, Health] = {}
        self._labels: dict[str, Label] = {}
        self._wanted: dict[str, None] = {}  # to be judged when nothing live needs the time
        self._written: set[str] = set()  # since the monitor started
        self._overview = Overview()
        self._running, self._ready, self._draw_at = True, False, float("inf")
        self._next_tick, self._publish_at, self._published = 0.0, 0.0, 0.0

    def run(self) -> None:
        try:
            self._roster.scan()
            self._wanted = dict.fromkeys(self._roster.order[:_JUDGED_UNASKED])
            self._changed(set())
            self._publish()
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
        self._jobs.put(lambda: self._wanted.update({path: None for path in paths if path not in self._healths}))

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
            self._publish_at,
            self._draw_at,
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
            if path in (*self._kept, self._asked) or (path in self._roster.stamps and not live.is_done):
                self._step(path, live)
            else:
                self._live.pop(path).close()  # its health stays
        busy = any(live.is_reading for live in self._live.values()) or self._do_spare_work()
        if (
            not self._ready
            and not self._wanted
            and all(live.health and live.health.loading is None for live in self._live.values())
        ):
            self._ready, self._publish_at = True, 0.0
            self.on_ready()
        if time.monotonic() >= self._draw_at:
            self._draw()
        if time.monotonic() >= self._publish_at:
            self._publish()
        return busy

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
        """Bring the set of live models in line with the files and the processes."""
        roster = self._roster
        self._written |= paths
        if self._following:
            self._set_focus(roster.to_follow(self._focus, Path.cwd()))
        elif self._focus:
            moved = None if self._focus in roster.stamps else roster.moved(self._focus, self._focus_stamp)
            self._set_focus(moved or self._focus)
        self._focus_stamp = roster.stamps.get(self._focus or "", self._focus_stamp)
        for path in paths - roster.stamps.keys():
            self._written.discard(path)
            for known in (self._healths, self._labels, self._wanted):
                known.pop(path, None)
        self._kept = self._needed()
        for path in [*self._kept, *(paths & roster.stamps.keys())]:
            self._open(path).wake()
        self._publish_soon()

    def _needed(self) -> list[str]:
        """The sessions whose models stay in memory: the one in focus, the open ones, and those written lately."""
        roster, since = self._roster, time.time() - _KEPT_SECONDS
        recent = [
            path for path in roster.order[:_KEPT] if path in self._written and roster.stamps[path].modified > since
        ]
        return [*filter(None, [self._focus]), *self._open_in_a_process(), *recent]

    def _open_in_a_process(self) -> list[str]:
        names = tuple(f"{process.session_id}.jsonl" for process in self.surroundings.processes if process.session_id)
        return [path for path in self._roster.order if path.endswith(names)] if names else []

    def _open(self, path: str) -> Live:
        self._wanted.pop(path, None)
        if path not in self._live:
            self._live[path] = Live(Path(path), self.surroundings)
        return self._live[path]

    def _set_focus(self, path: str | None) -> None:
        if path == self._focus and (path is None or path in self._live):
            return
        self._focus, self._overview, self._publish_at = path, Overview(), 0.0
        if path and self.on_board:
            live = self._open(path)
            if live.case:
                self._draw()
            elif self._roster.stamps.get(path, Stamp()).size >= LONG_LOAD and (case := live.preview()):
                self._overview = preview(case)

    def _step(self, path: str, live: Live) -> None:
        if not live.step() or not live.health:
            return
        before, self._healths[path] = self._healths.get(path), live.health
        if live.health.loading is None and not (
            live.health.problem and path not in self._roster.stamps and path != self._focus
        ):
            self.on_health(live.health, path in self._written)
        self._publish_soon()
        if before is None or (before.verdict, before.headline) != (live.health.verdict, live.health.headline):
            self._publish_at = 0.0 if path in self._kept else self._publish_at
        if self.on_board and path == self._focus and live.health.loading is None:
            # Drawing holds the interpreter, so give a new verdict the time to reach the screen first.
            self._draw_at = min(self._draw_at, time.monotonic() + _HEAD_START * (before is not None))

    def _draw(self) -> None:
        self._draw_at, live = float("inf"), self._live.get(self._focus or "")
        if live is None or (live.is_reading and not live.case):
            return
        case = live.case
        versions = (self._newest_version, *(process.version for process in self.surroundings.processes))
        self._overview = (
            overview(case, next_client(*versions, case.index.version), self._overview.outlook) if case else Overview()
        )
        self._publish_at = 0.0

    @cached_property
    def _newest_version(self) -> str:
        return self.surroundings.newest_version()

    def _do_spare_work(self) -> bool:
        """Read titles and judge idle sessions. Whether there was any to do."""
        unnamed = (
            [path for path in self._roster.order if path not in self._labels]
            if self.on_board and len(self._labels) < len(self._roster.order)
            else []
        )
        if self._wanted and (not unnamed or len(self._labels) >= _JUDGED_UNASKED):
            self._open(next(iter(self._wanted)))
        elif unnamed:
            self._labels.update({path: peek(Path(path)) for path in unnamed[:20]})
            self._publish_soon()
        else:
            return False
        return True

    def _publish_soon(self) -> None:
        self._publish_at = min(self._publish_at, self._published + _CALM)

    def _publish(self) -> None:
        self._published, self._publish_at = time.monotonic(), float("inf")
        if self.on_board is None:
            return
        running = set(self._open_in_a_process())

        def listed(path: str) -> Listed:
            health = (
                self._live[path].health or self._healths.get(path) if path in self._live else self._healths.get(path)
            )
            stamp = self._roster.stamps.get(path)
            return Listed(
                path,
                stamp.modified if stamp else 0.0,
                path in running,
                path in self._written,
                health.label if health else self._labels.get(path),
                health,
            )

        focus = listed(self._focus) if self._focus else None
        self.on_board(
            Board(tuple(map(listed, self._roster.order)), focus, self._overview, self._following, self._ready)
        )
