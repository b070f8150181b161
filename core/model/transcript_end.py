"""Reads how a transcript ends without indexing the whole file."""

from pathlib import Path
from typing import NamedTuple

from ..reader.scan import read_entries
from ..reader.source import UnreadableError, open_transcript
from ..transcript.entry import Continuation, Entry, Flag, Kind, RepairMarker

_WINDOW_BYTES = (32 << 10, 1 << 20, 32 << 20)  # Each size is tried until a message is found.


class TranscriptEnd(NamedTuple):
    last_message: str = ""  # The uuid of the last prompt, reply, tool result or summary. Repair notes do not count.
    continued_in: tuple[str, ...] = ()  # The sessions that the conversation was moved to after that message.


def read_end(path: Path) -> TranscriptEnd:
    entries: list[Entry] = []
    try:
        with open_transcript(path) as file:
            size = file.seek(0, 2)
            for window in _WINDOW_BYTES:
                entries = read_entries(file, max(0, size - window), size, unfinished=True)[0]
                if window >= size or any(map(_is_message, entries)):
                    break
    except (UnreadableError, OSError):  # The error is reported when that session is checked.
        return TranscriptEnd()
    last = max((position for position, entry in enumerate(entries) if _is_message(entry)), default=-1)
    details = (detail for entry in entries[last + 1 :] for detail in entry.details)
    continued_in = tuple(detail.session_id for detail in details if isinstance(detail, Continuation))
    return TranscriptEnd(entries[last].uuid if last >= 0 else "", continued_in)


def _is_message(entry: Entry) -> bool:
    is_from_a_resume = entry.flags & Flag.RESUMED  # Claude Code writes these even if no prompt follows.
    is_note = RepairMarker() in entry.details
    return entry.kind <= Kind.LAST_SPOKEN and not (entry.flags & Flag.SIDECHAIN or is_from_a_resume or is_note)
