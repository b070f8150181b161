"""Checks many sessions once. An answer that was saved is used while it holds, and the rest share the cores."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..analysis.analysis import Analysis
from ..reader.pool import OnProgress, map_files
from ..store.cache import Cache
from .cache_key import SAVED_HEALTHS, Saved, still_valid
from .checker import SessionChecker, as_failure
from .environment import Environment
from .health import Health

Answer = TypeVar("Answer")
Question = Callable[[Health, Analysis], Answer]


def check_each(paths: list[Path], environment: Environment, on_progress: OnProgress) -> list[Health]:
    return list(ask_each(paths, environment, _health, SAVED_HEALTHS, on_progress))


def ask_each(
    paths: list[Path],
    environment: Environment,
    question: Question[Answer],
    cache: Cache[Saved[Answer]],
    on_progress: OnProgress,
) -> Iterator[Answer | Health]:
    """In the order of `paths`. A session that cannot be checked gives the health that says why."""
    known = {path: saved for path in paths if (saved := still_valid(path, environment, cache))}
    work = partial(_ask, environment, question, cache)
    fresh = map_files(work, [path for path in paths if path not in known], on_progress)
    for path in paths:
        yield known[path].answer if path in known else next(fresh)


def _health(health: Health, analysis: Analysis) -> Health:
    return health


def _ask(
    environment: Environment,
    question: Question[Answer],
    cache: Cache[Saved[Answer]],
    path: Path,
    on_progress: OnProgress,
) -> list[Answer | Health]:
    try:
        checker = SessionChecker(path, environment, one_off=True)
        answer = question(*checker.examine(on_progress=on_progress))
    except Exception as error:
        return [as_failure(path, error)]
    if checker.basis and environment.saving:
        cache.save(path, Saved(checker.basis, answer))
    return [answer]
