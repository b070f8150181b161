"""The cache key of a check result. A cached result is valid while its inputs match and it has not expired."""

import time
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from ..analysis.inputs import Inputs
from ..client import folders
from ..model.session import SessionIdentity
from ..reader.checkpoint import FileStamp
from ..reader.source import UnreadableError
from ..store.cache import Cache
from ..transcript.entry import key_of
from .environment import Environment
from .health import Health
from .targets import target_for


class CacheKey(Struct, frozen=True):
    session: SessionIdentity
    digest: int
    since: float
    until: float  # The expiry time, when the result may change even if its inputs do not.

    def is_valid(self, environment: Environment) -> bool:
        if not self.since <= time.time() < self.until:
            return False
        path = self.session.path
        try:
            stamp = FileStamp.of(path.stat())
        except OSError:
            return False
        errors: list[UnreadableError] = []
        subagents = folders.subagents_of(path, errors.append)
        inputs = environment.inputs_for(self.session, modified=stamp.modified, settled=True)
        return not errors and self.digest == digest_of(inputs, stamp, subagents, target_for(path, environment))


class CachedHealth(Struct):
    cache_key: CacheKey
    health: Health


HEALTH_CACHE = Cache("health", CachedHealth)


def load_valid(paths: Iterable[Path], environment: Environment) -> dict[Path, CachedHealth]:
    cached = HEALTH_CACHE.load_many(paths) if environment.saving else {}
    return {
        path: each
        for path, each in cached.items()
        if each.cache_key.session.path == path and each.cache_key.is_valid(environment)
    }


def load_if_valid(path: Path, environment: Environment) -> CachedHealth | None:
    return load_valid([path], environment).get(path)


def digest_of(inputs: Inputs, *extra: FileStamp | Mapping[str, FileStamp] | str) -> int:
    """Return a hash of everything that a check result depends on, except the current time.

    It covers every field of the inputs, so a field added later is included automatically. It also covers the time zone,
    because messages show local times.
    """
    return key_of(repr((inputs._replace(clock=None), extra, time.tzname, time.timezone)))  # type: ignore[arg-type]
