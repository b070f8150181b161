"""All that a judgement went by. For as long as that stays the same, so does the judgement, and it can be saved."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Generic, TypeVar

from msgspec import Struct

from ..analysis.inputs import Inputs
from ..client import folders
from ..model.session import Identity
from ..reader.checkpoint import Stamp
from ..reader.source import Unreadable
from ..store.cache import Cache
from ..transcript.entry import key_of
from .environment import Environment
from .health import Health
from .targets import target_for

Answer = TypeVar("Answer")


class Basis(Struct, frozen=True):
    session: Identity
    digest: int
    since: float
    until: float  # when time alone may change the judgement

    def holds(self, environment: Environment) -> bool:
        if not self.since <= time.time() < self.until:
            return False
        path = self.session.path
        try:
            stamp = Stamp.of(path.stat())
        except OSError:
            return False
        errors: list[Unreadable] = []
        subagents = folders.subagents_of(path, errors.append)
        inputs = environment.inputs_for(self.session, modified=stamp.modified, settled=True)
        return not errors and self.digest == digest_of(inputs, stamp, subagents, target_for(path, environment))


class Saved(Struct, Generic[Answer]):
    basis: Basis
    answer: Answer


SAVED_HEALTHS = Cache("health", Saved[Health])


def still_valid(path: Path, environment: Environment, cache: Cache[Saved[Answer]]) -> Saved[Answer] | None:
    saved = cache.load(path) if environment.saving else None
    return saved if saved and saved.basis.session.path == path and saved.basis.holds(environment) else None


def digest_of(inputs: Inputs, *more: Stamp | Mapping[str, Stamp] | str) -> int:
    """It takes the inputs whole, so that one which is added later counts too. Messages give times in the local zone."""
    return key_of(repr((inputs._replace(clock=None), more, time.tzname, time.timezone)))  # type: ignore[arg-type]
