"""A session's index and tree, saved so that the next run reads only what was appended. Losing them costs only time.

It holds no prose and nothing that depends on settings: rules run afresh on every load.
"""

import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec import DecodeError, Struct
from xxhash import xxh3_64_digest, xxh3_128_hexdigest

from ..errors import TipwatchError
from ..model.index import Index
from ..model.session import Session
from ..model.tree import Tree
from ..reader.checkpoint import Checkpoint
from ..reader.columns import pack, unpack
from . import paths
from .writing import drafting

BUDGET = 512 << 20
_SHAPING_PACKAGES = ("transcript", "reader", "model")


class _Saved(Struct):
    checkpoint: Checkpoint
    index: Index
    tree: Tree


def load(path: Path) -> tuple[Session, Checkpoint] | None:
    """The session as saved. The caller checks the checkpoint against the file."""
    saved_path = _saved_path(path)
    try:
        data = memoryview(saved_path.read_bytes())
        if data[:16] != _header(data[16:]):
            return None
        saved = unpack(data[16:], _Saved)
    except (OSError, DecodeError):
        return None
    with suppress(OSError):
        os.utime(saved_path)  # the least recently used go first
    return Session(path, saved.index, saved.tree), saved.checkpoint


def save(session: Session, checkpoint: Checkpoint) -> None:
    saved_path = _saved_path(session.path)
    body = pack(_Saved(checkpoint, session.index, session.tree))
    with suppress(OSError, TipwatchError):
        saved_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with drafting(saved_path, replace=True, durable=False) as file:  # the checksum catches a torn one
            file.write(_header(body))
            file.write(body)
        _keep_within_budget(saved_path.parent)


def _saved_path(path: Path) -> Path:
    return paths.saved_indexes() / xxh3_128_hexdigest(os.fsencode(path.resolve()))


def _header(body: bytes | memoryview) -> bytes:
    return _code_version() + xxh3_64_digest(body)


@cache
def _code_version() -> bytes:
    """Changes with any of the code that shapes an index, so that no one has to remember to raise a number."""
    return xxh3_64_digest(b"".join(source.read_bytes() for source in shaping_sources()) + sys.byteorder.encode())


def shaping_sources() -> list[Path]:
    core = Path(__file__).parent.parent
    return sorted([Path(__file__), *(source for part in _SHAPING_PACKAGES for source in core.glob(f"{part}/*.py"))])


def _keep_within_budget(folder: Path) -> None:
    files = sorted(((path.stat(), path) for path in folder.iterdir()), key=lambda pair: -pair[0].st_mtime_ns)
    total = 0
    for status, path in files:
        total += status.st_size
        if total > BUDGET:
            path.unlink(missing_ok=True)
