"""Formats the small parts that every section of the handoff uses."""

from collections.abc import Iterable

from ..model.session import Session
from ..redact.text import code_span, excerpt


def line_of(session: Session, row: int) -> str:
    return f"line {session.index.line[row]:,}"


def latest(items: Iterable[str], limit: int = 10, indent: str = "") -> list[str]:
    """Return the last items of a list, after one that counts the others."""
    lines = list(items)
    return lines if len(lines) <= limit else [f"{indent}- … and {len(lines) - limit:,} earlier", *lines[-limit:]]


def format_paths(paths: list[str], limit: int = 4) -> str:
    more = f" and {len(paths) - limit:,} more" if len(paths) > limit else ""
    return ", ".join(code_span(excerpt(path, 100)) for path in paths[:limit]) + more
