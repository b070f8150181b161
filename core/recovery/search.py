"""Searches transcripts, and reports whether each match is still in the model's context."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import regex

from ..check.follower import read_session
from ..client import folders
from ..errors import PathError, TipwatchError
from ..model.in_context import InContext, Visibility
from ..model.label import SessionLabel, read_label
from ..model.session import Session
from ..reader.line_filter import candidate_lines
from ..reader.pool import OnProgress, ignore_progress, map_files
from ..reader.source import open_transcript
from ..transcript.content import Content
from ..transcript.entry import Entry, Flag, Kind
from ..transcript.parse import parse_line
from ..words import sanitize

Role = Literal["user", "assistant", "tool"]
_Matches = Iterator[tuple[Entry, Role, "regex.Match[str]"]]
_REGEX_TIMEOUT_SECONDS = 2
_HUGE_REPEAT = re.compile(r"(?<!\\)\{\d{6}")  # Compiling such a repeat count would take gigabytes of memory.
_SNIPPET_MARGIN = 60  # Characters shown on each side of a match.


class Query(NamedTuple):
    text: str
    is_regex: bool = False
    project: str = ""
    role: str = ""
    since: float = 0.0
    until: float = float("inf")

    def pattern(self) -> regex.Pattern[str]:
        """Compile the query. The search is case-sensitive only if the text contains a capital letter."""
        if not self.text:
            raise TipwatchError("nothing to search for")
        if self.is_regex and _HUGE_REPEAT.search(self.text):
            raise TipwatchError(f"{self.text}: a repeat count must be below 100,000")
        has_a_capital = any(map(str.isupper, re.sub(r"\\.", "", self.text)))
        flags = regex.MULTILINE if has_a_capital else regex.MULTILINE | regex.IGNORECASE
        try:
            return regex.compile(self.text if self.is_regex else regex.escape(self.text), flags)
        except (regex.error, RecursionError) as error:
            raise TipwatchError(f"{self.text}: not a regular expression: {error}") from None


class Hit(NamedTuple):
    path: Path
    project: str
    title: str
    line: int
    uuid: str
    time: float
    role: Role
    where: Visibility
    before: str
    match: str
    after: str


def search(
    paths: Iterable[Path],
    query: Query,
    failed: Callable[[TipwatchError], object],
    *,
    saving: bool = True,
    on_progress: OnProgress = ignore_progress,
) -> Iterator[Hit]:
    """Yield search hits as they are found.

    The error for an unreadable file is passed to `failed`, and the search continues. Progress covers each session's
    main transcript, but not those of its subagents.
    """
    pattern = query.pattern()
    for path in paths:
        label = cache(partial(read_label, path))  # Read lazily, because most files have no hits.
        if not query.project or query.project.lower() in f"{label().project}\n{path.parent.name}".lower():
            for transcript in (path, *map(Path, folders.subagents_of(path, failed))):
                matches = _matches(transcript, query, pattern, on_progress if transcript == path else ignore_progress)
                try:
                    yield from _hits(transcript, matches, label, saving)
                except PathError as error:
                    failed(error)


def search_on_all_cores(paths: list[Path], query: Query, on_progress: OnProgress) -> Iterator[Hit | str]:
    """Search transcripts in parallel. Yield the hits in file order, and an error message for each unreadable file."""
    query.pattern()  # Report an invalid pattern once, before the workers start.
    yield from map_files(partial(_search_session, query), paths, on_progress)


def _search_session(query: Query, path: Path, on_progress: OnProgress) -> Iterator[Hit | str]:
    failures: list[TipwatchError] = []
    yield from search([path], query, failures.append, on_progress=on_progress)
    yield from map(str, failures)


def _hits(path: Path, matches: _Matches, label: Callable[[], SessionLabel], saving: bool) -> Iterator[Hit]:
    session: Session | None = None  # Loaded at the first hit, because most files have none.
    for entry, role, found in matches:
        if session is None:
            session = read_session(path, saving=saving)
            in_context = InContext(session, session.tree.tip)
        index = session.index
        row = index.row_after(entry.offset)
        if row < len(index) and row not in index.repeats:
            where = in_context.where(row)
            yield Hit(
                path,
                label().project,
                label().title,
                index.line[row],
                entry.uuid,
                entry.time,
                role,
                where,
                *snippet(found.string, *found.span()),
            )


def _matches(path: Path, query: Query, pattern: regex.Pattern[str], on_progress: OnProgress) -> _Matches:
    """Yield the first match in each message of a transcript."""
    with open_transcript(path) as file:
        for offset, line in candidate_lines(file, "" if query.is_regex else query.text, on_progress):
            for entry in parse_line(line, offset):
                is_message = entry.kind <= Kind.LAST_MESSAGE or entry.flags & Flag.QUEUED_PROMPT
                if not is_message or not query.since <= entry.time < query.until:
                    continue
                content = Content(line[entry.offset - offset :][: entry.size])
                for role, text in _passages(entry.kind, content):
                    if query.role in ("", role) and (found := _find(pattern, text, path)):
                        yield entry, role, found
                        break


def _find(pattern: regex.Pattern[str], text: str, path: Path) -> regex.Match[str] | None:
    """Search a text without blocking other threads. A timeout stops catastrophic backtracking."""
    try:
        return pattern.search(text, concurrent=True, timeout=_REGEX_TIMEOUT_SECONDS)
    except TimeoutError:
        raise PathError(path, "the search stopped here, as the regular expression takes too long") from None


def _passages(kind: int, content: Content) -> Iterator[tuple[Role, str]]:
    yield "assistant" if kind in (Kind.REPLY, Kind.SYNTHETIC_REPLY, Kind.ERROR, Kind.SUMMARY) else "user", content.text
    yield "assistant", content.thinking
    yield "tool", content.output
    for use in content.calls:
        yield "tool", "\n".join((use.name, *_strings(use.arguments)))


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending += reversed(item.values() if isinstance(item, dict) else item)
        else:
            yield str(item)


def snippet(text: str, start: int, end: int) -> tuple[str, str, str]:
    """Return the text before a match, the match and the text after it, each on one line."""
    parts = text[max(0, start - _SNIPPET_MARGIN) : start], text[start:end][:200], text[end : end + _SNIPPET_MARGIN]
    before, match, after = (sanitize(re.sub(r"\s+", " ", part)) for part in parts)
    return before.lstrip(), match, after.rstrip()
