"""Reads Claude Code's history of the prompts typed in all sessions. The history outlives the transcripts."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec

from ..reader.checkpoint import FileStamp
from ..system.files import open_shared

_TAIL_BYTES = 256 << 10


class _HistoryLine(msgspec.Struct, rename="camel", gc=False):
    session_id: str
    timestamp: float
    display: str = ""


_decode = msgspec.json.Decoder(_HistoryLine).decode


class PromptHistory:
    def __init__(self, root: Path) -> None:
        self._path = root / "history.jsonl"
        self._stamp = FileStamp()
        self._recent: dict[str, list[float]] = {}

    def recent_times(self, session_id: str) -> list[float]:
        """Return the times at which a session's most recent prompts were typed."""
        with suppress(OSError):  # The file does not exist until the first prompt is typed.
            stamp = FileStamp.of(self._path.stat())
            if stamp != self._stamp:
                self._stamp = stamp
                self._recent = self.times_by_session(stamp.size - _TAIL_BYTES)
        return self._recent.get(session_id, [])

    def times_by_session(self, start: int = 0) -> dict[str, list[float]]:
        """Return each session's prompt times, reading the history from byte offset `start`.

        Commands are skipped, because many of them write nothing to a transcript.
        """
        times = defaultdict(list)
        if not self._path.is_file():
            return {}
        with suppress(OSError), open_shared(self._path) as file:
            file.seek(max(start, 0))
            for data in file:
                with suppress(ValueError, msgspec.DecodeError):
                    line = _decode(data)
                    if not line.display.startswith(("/", "!", "#")) and line.display.strip() not in ("exit", "quit"):
                        times[line.session_id].append(line.timestamp / 1000)
        return dict(times)
