"""Tells whether a prompt or a call can be let through unseen, as nearly all can.

Every one of them waits for this, so it imports next to nothing: no msgspec, pathlib or platformdirs. In any doubt it
says no, and the engine decides.
"""

import json
import os
import re
import sys
from typing import Any

from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.tools import effect_of, target_of

_LONGEST_UNSEEN = 2 << 20  # bytes of transcript
_PLAIN_ID = r"[A-Za-z0-9_-]{1,100}"
_CHECKED = (Effect.CREATE, Effect.OVERWRITE)


def can_skip(data: bytes) -> bool:
    try:
        event = json.loads(data)
        if not event["transcript_path"] or not re.fullmatch(_PLAIN_ID, event["session_id"]):
            return False
        match event["hook_event_name"]:
            case "UserPromptSubmit":
                return _has_nothing_to_tell(_journal_of(event["session_id"]))
            case "PreToolUse":
                return _is_ordinary_call(event)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    return False


def _has_nothing_to_tell(journal: list[dict[str, Any]]) -> bool:
    """No prompt is pinned, and no resume left out turns or is still to be checked."""
    starts = {entry["at"]: entry for entry in journal if entry["event"] == "started"}.values()
    has_a_bad_start = any(start.get("turns_missing") or start.get("to_check") for start in starts)
    return not has_a_bad_start and not any(entry["event"] == "pinned" for entry in journal)


def _is_ordinary_call(event: dict[str, Any]) -> bool:
    effect = effect_of(event["tool_name"], event["tool_input"])
    if effect in Effect.FILE_CHANGES:
        return "agent_id" not in event and _has_forgotten_nothing(event["session_id"], event["transcript_path"])
    if effect == Effect.SHELL:
        from ..shell.prefilter import possible_effects  # Prompts do not need it.

        possible = possible_effects(target_of(event["tool_name"], event["tool_input"]))
        return not possible & (ShellEffect.NOT_REPEATABLE | ShellEffect.REPLACES_REMOTE)
    return effect not in _CHECKED


def _has_forgotten_nothing(session_id: str, transcript: str) -> bool:
    """Whether the engine found no recent compaction or resume, and the same turn is still going on."""
    marks = [entry for entry in _journal_of(session_id) if entry["event"] in ("started", "steady")]
    if not marks or marks[-1]["event"] != "steady":
        return False
    with open(transcript, "rb") as file:
        if not 0 <= file.seek(0, os.SEEK_END) - marks[-1]["offset"] <= _LONGEST_UNSEEN:
            return False
        file.seek(marks[-1]["offset"])
        return not any(map(_may_begin_afresh, file))


def _may_begin_afresh(line: bytes) -> bool:
    """A compaction or a prompt. A resume or a jump shows at a prompt."""
    return b'"compact_boundary"' in line or (b'"user"' in line and b'"tool_result"' not in line)


def _journal_of(session_id: str) -> list[dict[str, Any]]:
    paths = (os.path.join(folder, f"{session_id}.ndjson") for folder in journal_folders())
    match [path for path in paths if os.path.exists(path)]:
        case []:
            return []
        case [path]:
            with open(path, "rb") as file:
                return [json.loads(line) for line in file if line.strip()]
    raise LookupError("only the engine knows which of them is in use")


def journal_folders() -> set[str]:
    """Each place where platformdirs may put them. On Windows only the system can tell."""
    if sys.platform == "win32":
        from ..store import paths

        return {str(paths.journals())}
    bases = (os.environ.get("XDG_STATE_HOME", "").strip(), "~/.local/state", "~/Library/Application Support")
    return {os.path.join(os.path.expanduser(base), "tipwatch", "sessions") for base in bases if base}
