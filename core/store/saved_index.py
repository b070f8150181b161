"""Caches a session's index and tree on disk, so that the next run parses only what was appended.

The cache contains no conversation text and nothing that depends on settings.
"""

from msgspec import Struct

from ..model.index import Index
from ..model.tree import Tree
from ..reader.checkpoint import Checkpoint
from .cache import Cache


class SavedIndex(Struct):
    checkpoint: Checkpoint  # Must be validated against the transcript before use.
    index: Index
    tree: Tree


SAVED_INDEXES = Cache(
    "index", SavedIndex, shaped_by=("settings.py", "system", "shell", "transcript", "reader", "model")
)
