"""A session's project, title and client version from the two ends of its file, for lists."""

import re
from pathlib import Path
from typing import NamedTuple

from ..reader.scan import read_entries
from ..reader.source import Unreadable, open_transcript
from ..redact.text import excerpt
from ..transcript.content import Content
from ..transcript.entry import Entry, Flag, Kind
from ..words import one_line

_END = 48 << 10


class Label(NamedTuple):
    project: str
    title: str
    version: str = ""
    session_id: str = ""


def peek(path: Path) -> Label:
    try:
        with open_transcript(path) as file:
            size = file.seek(0, 2)
            entries = read_entries(file, 0, _END)[0] + read_entries(file, max(_END, size - _END), size)[0]

            def read(candidates: list[Entry]) -> Content:
                if not candidates:
                    return Content(b"")
                file.seek(candidates[-1].offset)
                return Content(file.read(candidates[-1].size))

            linked = [entry for entry in entries if entry.uuid]
            titles = sorted((e for e in entries if e.kind == Kind.TITLE), key=lambda e: e.flags & Flag.CUSTOM)
            title = read(titles).title or read([e for e in linked if e.kind == Kind.PROMPT][:1]).text
            label = label_for(path, read(linked[:1]).folder, title)
            return label._replace(version=linked[-1].version, session_id=linked[-1].session) if linked else label
    except (Unreadable, OSError):  # checking the session reports that
        return label_for(path, "", "")


def label_for(path: Path, folder: str, title: str) -> Label:
    project = re.split(r"[/\\]", folder.rstrip("/\\"))[-1] or path.absolute().parent.name.rpartition("-")[2]
    # Titles go into documents, and a secret can no longer be masked once it is cut.
    return Label(one_line(project, 40), excerpt(title, 80) or one_line(path.stem, 40))
