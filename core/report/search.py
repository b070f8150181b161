"""Builds the JSON output of `tipwatch search`."""

from .. import words
from ..recovery.search import Hit
from .schema import Json


def hit_json(hit: Hit) -> Json:
    return {
        "path": str(hit.path),
        "project": hit.project,
        "title": hit.title,
        "line": hit.line,
        "uuid": hit.uuid,
        "time": words.iso(hit.time),
        "role": hit.role,
        "before": hit.before,
        "match": hit.match,
        "after": hit.after,
        "sight": "live" if hit.where == "in context" else hit.where,
    }
