"""Search across sessions. Each hit says whether the model can still see it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from ..check.follower import read_whole
from ..client import folders
from ..errors import TipwatchError
from ..model.label import Label, peek
from ..model.session import Session
from ..reader.columns import NONE
from ..reader.sift import sift
from ..reader.source import Unreadable, open_transcript
from ..transcript.content import Content
from ..transcript.entry import Kind
from ..transcript.parse import parse_line
from ..words import safe

Role = Literal["user", "assistant", "tool"]
Sight = Literal["live", "compacted", "lost branch", "subagent"]
_AROUND = 60
_FILTER = re.compile(r"(?<!\S)(project|role|since|until):(\S+)")


class Query(NamedTuple):
    text: str
    regex: bool = False
    project: str = ""
    role: str = ""
    since: float = 0.0
    until: float = float("inf")

    def pattern(self) -> re.Pattern[str]:
        """Case counts only if the text has a capital."""
        flags = re.MULTILINE if any(map(str.isupper, re.sub(r"\\.", "", self.text))) else re.MULTILINE | re.IGNORECASE
        if not self.text:
            raise TipwatchError("nothing to search for")
        try:
            return re.compile(self.text if self.regex else re.escape(self.text), flags)
        except re.error as error:
            raise TipwatchError(f"{self.text}: not a regular expression: {error}") from None


def parse_query(typed: str) -> Query:
    """A query from one line: `/a.*b/ project:app role:user since:2026-03-01`."""
    filters = dict(_FILTER.findall(typed))
    text = _FILTER.sub("", typed).strip()
    regex = len(text) > 2 and text[0] == text[-1] == "/"
    if (role := filters.get("role", "")) not in ("", *get_args(Role)):
        raise TipwatchError(f"role:{role}: the roles are {', '.join(get_args(Role))}")
    since, until = start_of(filters.get("since", "")), end_of(filters.get("until", ""))
    return Query(text[1:-1] if regex else text, regex, filters.get("project", ""), role, since, until)


def start_of(date: str) -> float:
    try:
        return datetime.fromisoformat(date).timestamp() if date else 0.0
    except (ValueError, OverflowError):
        raise TipwatchError(f"{date}: not a date such as 2026-03-01 or 2026-03-01T14:00") from None


def end_of(date: str) -> float:
    return start_of(date) + (86_400 if len(date) <= len("2026-03-01") else 1) if date else float("inf")


class Hit(NamedTuple):
    path: Path
    project: str
    title: str
    line: int
    uuid: str
    time: float
    role: Role
    sight: Sight
    before: str
    match: str
    after: str


def search(
    paths: Iterable[Path], query: Query, failed: Callable[[TipwatchError], object], *, saving: bool = True
) -> Iterator[Hit]:
    """Hits as they are found. A file that cannot be read goes to `failed`, and the rest are still searched."""
    pattern = query.pattern()
    for path in paths:
        label = peek(path)
        if query.project.lower() in f"{label.project}\n{path.parent.name}".lower():
            for each in (path, *folders.subagents_of(path)):
                try:
                    yield from _search_file(each, label, query, pattern, saving)
                except Unreadable as error:
                    failed(error)


def _search_file(path: Path, label: Label, query: Query, pattern: re.Pattern[str], saving: bool) -> Iterator[Hit]:
    sight: _Sight | None = None  # the model is built at the first hit, as most files have none
    with open_transcript(path) as file:
        for offset, line in sift(file, "" if query.regex else query.text):
            for entry in parse_line(line, offset):
                if entry.kind > Kind.LAST_MESSAGE or not query.since <= entry.time < query.until:
                    continue
                content = Content(line[entry.offset - offset :][: entry.size])
                for role, text in _passages(entry.kind, content):
                    if query.role in ("", role) and (found := pattern.search(text)):
                        sight = sight or _Sight(read_whole(path, saving=saving))
                        index = sight.session.index
                        if (row := bisect_left(index.offset, entry.offset)) < len(index) and row not in index.repeats:
                            yield Hit(
                                path,
                                label.project,
                                label.title,
                                index.line[row],
                                entry.uuid,
                                entry.time,
                                role,
                                sight.of(row),
                                *_snippet(found),
                            )
                        break


def _passages(kind: int, content: Content) -> Iterator[tuple[Role, str]]:
    yield "assistant" if kind in (Kind.REPLY, Kind.FILLER, Kind.ERROR, Kind.SUMMARY) else "user", content.text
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


def _snippet(found: re.Match[str]) -> tuple[str, str, str]:
    text, (start, end) = found.string, found.span()
    parts = text[max(0, start - _AROUND) : start], found[0][:200], text[end : end + _AROUND]
    before, match, after = (safe(re.sub(r"\s+", " ", part)) for part in parts)
    return before.lstrip(), match, after.rstrip()


class _Sight:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.compaction = session.compaction_over(session.tree.tip)
        self.kept = set(session.kept_by(self.compaction))

    def of(self, row: int) -> Sight:
        index, tree = self.session.index, self.session.tree
        if self.session.is_subagent or not tree.depth[row]:
            return "subagent"
        # Parallel calls and their results hang beside the chain, and are in sight if their reply is.
        anchor = tree.reply[row] if index.kind[row] in (Kind.RESULT, Kind.REPLY) else NONE
        anchor = row if anchor == NONE else index.requests[index.request[anchor]].row
        if not any(tree.leads_to(at, tree.tip) for at in (row, anchor)) and not tree.leads_to(tree.tip, row):
            return "lost branch"
        summarised = self.compaction != NONE and row < self.compaction and not {row, anchor} & self.kept
        return "compacted" if summarised else "live"
