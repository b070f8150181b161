"""Reads Claude Code's history of the prompts typed in all sessions. The history outlives the transcripts."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import msgspec

from ..reader.checkpoint import FileStamp
from ..system.files import open_shared

_TAIL_BYTES = 256 << 10


class TypedPrompt(msgspec.Struct, rename="camel", gc=False):
    session_id: str
    timestamp: float
    display: str = ""
    project: str = ""

    @property
    def time(self) -> float:
        return self.timestamp / 1000


_decode = msgspec.json.Decoder(TypedPrompt).decode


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
                recent = self.prompts_by_session(stamp.size - _TAIL_BYTES)
                self._recent = {name: [prompt.time for prompt in prompts] for name, prompts in recent.items()}
        return self._recent.get(session_id, [])

    def prompts_by_session(self, start: int = 0) -> dict[str, list[TypedPrompt]]:
        """Return each session's prompts, reading the history from byte offset `start`.

        Commands are skipped, because many of them write nothing to a transcript.
        """
        prompts = defaultdict(list)
        if not self._path.is_file():
            return {}
        with suppress(OSError), open_shared(self._path) as file:
            file.seek(max(start, 0))
            for data in file:
                with suppress(ValueError, msgspec.DecodeError):
                    line = _decode(data)
                    if not line.display.startswith(("/", "!", "#")) and line.display.strip() not in ("exit", "quit"):
                        prompts[line.session_id].append(line)
        return dict(prompts)
