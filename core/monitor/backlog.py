"""The sessions that are not in use: which are still to be judged, and when a judged one needs another look."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import inf
from pathlib import Path

from ..check.cache_key import HEALTH_CACHE, CachedHealth, load_if_valid
from ..check.environment import Environment
from ..check.health import Health

_LOOKED_UP_AT_ONCE = 100
_REVIEWED_IN_TURN = 4


class Backlog:
    """Each queue is an ordered set of paths."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._unseen: dict[str, None] = {}  # a saved health may spare reading them
        self._wanted: dict[str, None] = {}  # someone is waiting for these
        self._waiting: dict[str, None] = {}
        self._at_rest: dict[str, CachedHealth] = {}
        self._pressing: set[str] = set()  # of those, the ones that are asked about at every review
        self._first_overtaken_at = inf

    @property
    def has_wanted(self) -> bool:
        return bool(self._wanted)

    @property
    def has_unseen(self) -> bool:
        return bool(self._unseen)

    def add(self, paths: Iterable[str]) -> None:
        self._unseen |= dict.fromkeys(paths)

    def want(self, paths: Iterable[str]) -> None:
        """These go first."""
        wanted = dict.fromkeys(paths)
        self._wanted |= wanted
        self._unseen = wanted | self._unseen

    def drop(self, path: str) -> None:
        for queue in (self._unseen, self._wanted, self._waiting, self._at_rest):
            queue.pop(path, None)
        self._pressing.discard(path)

    def take_saved(self) -> Iterator[tuple[str, Health]]:
        """Of the next few, those whose saved health still holds."""
        for path in list(islice(self._unseen, _LOOKED_UP_AT_ONCE)):
            del self._unseen[path]
            if saved := load_if_valid(Path(path), self._environment):
                self._rest(path, saved)
                yield path, saved.health
            else:
                self._waiting[path] = None

    def next(self, *, only_wanted: bool) -> str | None:
        """The one to read next."""
        return next(chain(self._wanted, () if only_wanted else self._waiting), None)

    def store_result(self, path: str, judged: CachedHealth) -> None:
        self._rest(path, judged)
        if self._environment.saving:
            HEALTH_CACHE.save(Path(path), judged)

    def review(self) -> None:
        """Queue those whose health no longer holds.

        To ask costs little, but there may be thousands. So those with a fault, which may have been acknowledged, and
        those that time has overtaken are asked about each time, and the others a few at a time.
        """
        if time.time() >= self._first_overtaken_at:
            self._pressing |= {path for path, saved in self._at_rest.items() if time.time() >= saved.cache_key.until}
            ends = (saved.cache_key.until for path, saved in self._at_rest.items() if path not in self._pressing)
            self._first_overtaken_at = min(ends, default=inf)
        for path in {*islice(self._at_rest, _REVIEWED_IN_TURN), *self._pressing}:
            if self._at_rest[path].cache_key.is_valid(self._environment):
                self._at_rest[path] = self._at_rest.pop(path)  # to the end of the round
            else:
                self.drop(path)
                self._waiting[path] = None

    def _rest(self, path: str, judged: CachedHealth) -> None:
        self.drop(path)
        self._at_rest[path] = judged
        self._first_overtaken_at = min(self._first_overtaken_at, judged.cache_key.until)
        if any(finding.level != "notice" for finding in judged.health.findings):
            self._pressing.add(path)
