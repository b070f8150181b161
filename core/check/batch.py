"""Checks many sessions once. An answer that was saved is used while it holds, and the rest share the cores."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..reader.pool import OnProgress, map_files
from ..store.cache import Cache
from .cache_key import HEALTH_CACHE, CachedResult, load_if_valid
from .checked_session import CheckedSession
from .checker import SessionChecker, failed_health
from .environment import Environment
from .health import Health

Answer = TypeVar("Answer")
Question = Callable[[CheckedSession], Answer]


def check_each(paths: list[Path], environment: Environment, on_progress: OnProgress) -> list[Health]:
    return list(ask_each(paths, environment, _health, HEALTH_CACHE, on_progress))


def ask_each(
    paths: list[Path],
    environment: Environment,
    question: Question[Answer],
    cache: Cache[CachedResult[Answer]],
    on_progress: OnProgress,
) -> Iterator[Answer | Health]:
    """In the order of `paths`. A session that cannot be checked gives the health that says why."""
    known = {path: saved for path in paths if (saved := load_if_valid(path, environment, cache))}
    work = partial(_ask, environment, question, cache)
    fresh = map_files(work, [path for path in paths if path not in known], on_progress)
    for path in paths:
        yield known[path].result if path in known else next(fresh)


def _health(checked: CheckedSession) -> Health:
    return checked.health


def _ask(
    environment: Environment,
    question: Question[Answer],
    cache: Cache[CachedResult[Answer]],
    path: Path,
    on_progress: OnProgress,
) -> list[Answer | Health]:
    try:
        checker = SessionChecker(path, environment, one_off=True)
        result = question(checker.check(on_progress=on_progress))
    except Exception as error:
        return [failed_health(path, error)]
    if checker.cache_key and environment.saving:
        cache.save(path, CachedResult(checker.cache_key, result))
    return [result]
