"""Infers the size of the context window, which most transcripts do not record."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from ..client.settings import ClientSettings
from ..model.model_names import canonical_name, is_long_by_default, parse_model
from ..model.requests import Requests
from ..model.session import Session
from ..reader.columns import NONE
from ..reader.scan import read_entries
from ..reader.source import UnreadableError, open_transcript
from ..transcript.content import Content
from ..transcript.entry import Compaction, Kind
from ..transcript.parse import last_compaction_in
from ..transcript.phrases import window_stated_in

STANDARD, LONG = 200_000, 1_000_000
_OUTPUT_SEARCH_ROWS = 4  # A command's output follows it within this many rows.
_STANDARD_COMPACTIONS = range(150_000, STANDARD)  # The sizes at which a standard window is compacted.
_REQUEST_SEARCH_BYTES = 64 << 10
_COMPACTION_SEARCH_BYTES = 2 << 20


class Window(NamedTuple):
    tokens: int
    # "set" in tipwatch, "reported" to the status line, "stated" in the transcript, or by Claude Code's "settings".
    source: Literal["set", "reported", "stated", "settings", "inferred"]

    @property
    def is_guess(self) -> bool:
        return self.source == "inferred"

    def percent(self, tokens: int) -> int:
        return round(100 * tokens / self.tokens)


def infer_window(
    session: Session, requests: Requests, settings: ClientSettings, usual: Mapping[str, int], opus_is_long: bool
) -> Window:
    """Return the window from the best evidence that the session's own requests do not contradict."""
    if not requests:
        return Window(STANDARD, "inferred")
    last = requests[-1]
    model = canonical_name(last.model)
    stated_row, stated = _stated_window(session, model)
    if stated and _peak(requests, model, stated_row) <= stated:
        return Window(stated, "stated")
    peak = _peak(requests, model, NONE)
    if settings.unknown_model_window >= max(last.tokens, 1) and not parse_model(model):
        return Window(settings.unknown_model_window, "settings")
    if not settings.allows_long_window and last.tokens <= STANDARD:
        return Window(STANDARD, "settings")
    if peak > STANDARD or "[1m]" in last.asked_model:
        return Window(LONG, "inferred")
    if any(map(_shows_standard_window, session.index.compactions.values())):
        return Window(STANDARD, "inferred")
    if last.asked_model:  # This client would have recorded "[1m]", so nothing is learned from other sessions.
        return Window(LONG if is_long_by_default(model) else STANDARD, "inferred")
    is_chosen = "[1m]" in settings.model and settings.model.removesuffix("[1m]") in model
    is_long = is_chosen or is_long_by_default(model) or (opus_is_long and model == "claude-opus-4-6")
    key = _window_key(model, session.content(last.row))
    return Window(usual.get(key) or (LONG if is_long else STANDARD), "inferred")


def window_shown_at_end_of(path: Path) -> tuple[str, int] | None:
    """Return the window that the end of a transcript proves, with a key for its model and app, or None."""
    try:
        with open_transcript(path) as file:
            size = file.seek(0, 2)
            entries = read_entries(file, max(size - _REQUEST_SEARCH_BYTES, 0), size)[0]
            last = next((entry for entry in reversed(entries) if entry.request and entry.request.tokens), None)
            if last is None or last.request is None:
                return None
            file.seek(last.offset)
            key = _window_key(canonical_name(last.request.model), Content(file.read(last.size)))
            if last.request.tokens > STANDARD:
                return key, LONG
            file.seek(max(size - _COMPACTION_SEARCH_BYTES, 0))
            compaction = last_compaction_in(file.read(_COMPACTION_SEARCH_BYTES))
    except (UnreadableError, OSError):  # That session's own check reports the error.
        return None
    if compaction and compaction.before > STANDARD:
        return key, LONG
    return (key, STANDARD) if compaction and _shows_standard_window(compaction) else None


def _window_key(model: str, reply: Content) -> str:
    """Return a key for the sessions that probably share a window. The desktop app chooses its own."""
    return f"{model} desktop" if reply.from_desktop else model


def _shows_standard_window(compaction: Compaction) -> bool:
    return compaction.automatic and compaction.before in _STANDARD_COMPACTIONS


def _peak(requests: Requests, model: str, after_row: int) -> int:
    """Return the size of the latest request to a model that exceeded the standard window, or else the last size."""
    first = requests.first_from(after_row)
    if max(requests.tokens[first:], default=0) > STANDARD:
        for position in reversed(range(first, len(requests))):
            if requests.tokens[position] > STANDARD and canonical_name(requests[position].model) == model:
                return requests.tokens[position]
    return requests.tokens[-1] if first < len(requests) else 0


def _stated_window(session: Session, model: str) -> tuple[int, int]:
    """Return the row of the latest /model or /context, and the window that it states for a model, or 0."""
    index = session.index
    for row, name in reversed(index.commands.items()):
        if name in ("model", "context"):
            rows = range(row + 1, min(row + _OUTPUT_SEARCH_ROWS, len(index)))
            outputs = (session.content(at).text for at in rows if index.kind[at] in (Kind.USER_META, Kind.SYSTEM))
            if stated := next(filter(None, map(window_stated_in, outputs)), None):
                is_same_model = stated[0] in model or canonical_name(stated[0]) == model
                return row, stated[1] if is_same_model else 0
    return NONE, 0
