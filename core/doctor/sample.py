"""Reads the user's latest sessions, which show what the installed client writes and whether the hooks ran."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..client import folders
from ..model.label import SessionLabel, read_label
from ..reader.checkpoint import FileStamp
from ..reader.source import UnreadableError, open_transcript
from ..transcript.content import Content
from ..transcript.record_types import unknown_types

_MAX_SESSIONS = 20
_MAX_BYTES = 16 << 20  # Only the end of a larger file is read.


class SampledSession(NamedTuple):
    path: Path
    label: SessionLabel
    is_in_terminal: bool  # Programs that drive the client often leave out the user's settings, and so the hooks.
    unknown_types: set[str]


def latest_sessions(files: dict[str, FileStamp], on_error: folders.OnError) -> Iterator[SampledSession]:
    """Yield the latest sessions, newest first."""
    for name in folders.newest_first(files)[:_MAX_SESSIONS]:
        path = Path(name)
        try:
            with open_transcript(path) as file:
                file.seek(max(files[name].size - _MAX_BYTES, 0))
                lines = file.readlines()
        except UnreadableError as error:
            on_error(error)
            continue
        entry_point = next(filter(None, (Content(line).entry_point for line in lines)), "cli")
        yield SampledSession(path, read_label(path), entry_point == "cli", unknown_types(lines))
