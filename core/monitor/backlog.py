"""Tracks the sessions that are not in use: which still need a check, and which have a stale result."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import inf
from pathlib import Path

from ..check.cache_key import HEALTH_CACHE, CachedHealth, load_if_valid
from ..check.environment import Environment
from ..check.health import Health

_LOOKUP_BATCH_SIZE = 100
_REVIEW_BATCH_SIZE = 4  # How many cached results each review revalidates in rotation.


class Backlog:
    """Queues idle sessions for checking. Each queue is a dict that is used as an ordered set of paths."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._unseen: dict[str, None] = {}  # Not yet looked up in the cache.
        self._wanted: dict[str, None] = {}  # Requested by a caller, so checked first.
        self._waiting: dict[str, None] = {}  # Sessions with no valid cached result.
        self._results: dict[str, CachedHealth] = {}
        self._always_reviewed: set[str] = set()  # The cached results that every review revalidates.
        self._earliest_expiry = inf

    @property
    def has_wanted(self) -> bool:
        return bool(self._wanted)

    @property
    def has_unseen(self) -> bool:
        return bool(self._unseen)

    def add(self, paths: Iterable[str]) -> None:
        self._unseen |= dict.fromkeys(paths)

    def want(self, paths: Iterable[str]) -> None:
        """Move sessions to the front of the queue."""
        wanted = dict.fromkeys(paths)
        self._wanted |= wanted
        self._unseen = wanted | self._unseen

    def drop(self, path: str) -> None:
        for queue in (self._unseen, self._wanted, self._waiting, self._results):
            queue.pop(path, None)
        self._always_reviewed.discard(path)

    def take_saved(self) -> Iterator[tuple[str, Health]]:
        """Look up the next batch of sessions in the cache. Yield those with a valid result, and queue the rest."""
        for path in list(islice(self._unseen, _LOOKUP_BATCH_SIZE)):
            del self._unseen[path]
            if saved := load_if_valid(Path(path), self._environment):
                self._remember(path, saved)
                yield path, saved.health
            else:
                self._waiting[path] = None

    def next(self, *, only_wanted: bool) -> str | None:
        """Return the path of the next session to read, or None."""
        return next(chain(self._wanted, () if only_wanted else self._waiting), None)

    def store_result(self, path: str, result: CachedHealth) -> None:
        self._remember(path, result)
        if self._environment.saving:
            HEALTH_CACHE.save(Path(path), result)

    def review(self) -> None:
        """Queue the sessions whose cached result is stale.

        Validating one result is cheap, but there may be thousands. So every call validates the expired results and
        those with a warning or alarm, which may have been acknowledged. The rest are validated a few at a time.
        """
        if time.time() >= self._earliest_expiry:
            expiries = {path: saved.cache_key.until for path, saved in self._results.items()}
            self._always_reviewed |= {path for path, expiry in expiries.items() if time.time() >= expiry}
            remaining = (expiry for path, expiry in expiries.items() if path not in self._always_reviewed)
            self._earliest_expiry = min(remaining, default=inf)
        for path in {*islice(self._results, _REVIEW_BATCH_SIZE), *self._always_reviewed}:
            if self._results[path].cache_key.is_valid(self._environment):
                self._results[path] = self._results.pop(path)  # Move it to the end of the rotation.
            else:
                self.drop(path)
                self._waiting[path] = None

    def _remember(self, path: str, result: CachedHealth) -> None:
        self.drop(path)
        self._results[path] = result
        self._earliest_expiry = min(self._earliest_expiry, result.cache_key.until)
        if any(finding.level != "notice" for finding in result.health.findings):
            self._always_reviewed.add(path)
