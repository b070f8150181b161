"""A session's index and tree, saved so that the next run reads only what was appended.

It holds no prose and nothing that depends on settings.
"""

from msgspec import Struct

from ..model.index import Index
from ..model.tree import Tree
from ..reader.checkpoint import Checkpoint
from .cache import Cache


class SavedIndex(Struct):
    checkpoint: Checkpoint  # to be checked against the file
    index: Index
    tree: Tree


SAVED_INDEXES = Cache("index", SavedIndex, shaped_by=("system", "shell", "transcript", "reader", "model"))
