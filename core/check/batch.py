"""Checks many sessions once. Valid cached results are reused, and the other sessions are checked in parallel."""

from functools import partial
from pathlib import Path

from ..reader.pool import OnProgress, map_files
from .cache_key import HEALTH_CACHE, CachedHealth, load_valid
from .checker import SessionChecker, failed_health
from .environment import Environment
from .health import Health


def check_each(paths: list[Path], environment: Environment, on_progress: OnProgress) -> list[Health]:
    """Return each session's health, in the order of `paths`. If a check fails, the health contains the reason."""
    cached = load_valid(paths, environment)
    unchecked = [path for path in paths if path not in cached]
    if any(map(environment.is_in_session_folders, unchecked)):
        environment.newest_version()  # It is read once here, and not again in each worker.
    fresh = map_files(partial(_check, environment), unchecked, on_progress)
    return [cached[path].health if path in cached else next(fresh) for path in paths]


def _check(environment: Environment, path: Path, on_progress: OnProgress) -> list[Health]:
    try:
        checker = SessionChecker(path, environment, one_off=True)
        health = checker.check(on_progress=on_progress).health
    except Exception as error:
        return [failed_health(path, error)]
    if checker.cache_key and environment.saving:
        HEALTH_CACHE.save(path, CachedHealth(checker.cache_key, health))
    return [health]
