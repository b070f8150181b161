"""Decides whether a prompt or tool call can skip the full check, as nearly all can.

Every prompt and tool call waits for this module, so it keeps imports minimal: no msgspec, pathlib or platformdirs. When
in doubt, it leaves the decision to the full check.
"""

import json
import os
import re
import sys
from contextlib import suppress
from typing import Any

from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.tools import effect_of, target_of

_MAX_UNCHECKED_BYTES = 2 << 20  # If the transcript has grown by more than this, run the full check.
_PLAIN_ID = r"[A-Za-z0-9_-]{1,100}"
_MAX_LINKS = 20
_BAD_START_FIELDS = ("to_check", "turns_missing", "turns_jumped", "continued_in")
_ALWAYS_CHECKED_EFFECTS = (Effect.CREATE, Effect.OVERWRITE)


def can_skip(data: bytes) -> bool:
    try:
        event = json.loads(data)
        if not event["transcript_path"] or not re.fullmatch(_PLAIN_ID, event["session_id"]):
            return False
        match event["hook_event_name"]:
            case "UserPromptSubmit":
                return _can_skip_prompt(_journal_of(event["session_id"]))
            case "PreToolUse":
                return _can_skip_call(event)
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    return False


def _can_skip_prompt(journal: list[dict[str, Any]]) -> bool:
    """Return whether a prompt's process has the whole conversation loaded, and there is nothing to tell the model."""
    handled = {entry["what"] for entry in journal if entry["event"] == "held"}
    starts = {entry["at"]: entry for entry in journal if entry["event"] == "started"}.values()
    has_a_bad_start = any(start.get(field) for start in starts for field in _BAD_START_FIELDS)
    has_a_note = any(entry["event"] == "healed" and f"healed {entry['offset']}" not in handled for entry in journal)
    return not has_a_bad_start and not has_a_note and _wrote_last(journal) and not _has_pins(journal)


def _wrote_last(journal: list[dict[str, Any]]) -> bool:
    """Return whether no other process has started or sent a prompt since the calling process last did."""
    # A resume is recorded again once it has been checked, by when another process may have sent a prompt.
    records = (entry for entry in journal if entry["event"] in ("started", "prompted") and entry.get("pid"))
    markers = list({entry.get("at", id(entry)): entry for entry in records}.values())
    if not markers:
        return True
    if pid := os.environ.get("CLAUDE_PID"):
        return str(markers[-1]["pid"]) == pid
    # Older clients do not pass their pid. Only one process can be left if none was open at the last start.
    return markers[-1]["event"] == "started" and not markers[-1]["others"]


def _has_pins(journal: list[dict[str, Any]]) -> bool:
    """Return whether a session, or any that it was forked or moved from, has ever had a pin."""
    for _ in range(_MAX_LINKS):
        if any(entry["event"] == "pinned" for entry in journal):
            return True
        original = next((entry["original"] for entry in journal if entry["event"] == "linked"), "")
        if not re.fullmatch(_PLAIN_ID, original):
            return bool(original)
        journal = _journal_of(original)
    return True


def _can_skip_call(event: dict[str, Any]) -> bool:
    effect = effect_of(event["tool_name"], event["tool_input"])
    if effect in Effect.FILE_CHANGES:
        return "agent_id" not in event and _passed_repeat_check_this_turn(event["session_id"], event["transcript_path"])
    if effect == Effect.SHELL:
        from ..shell.prefilter import possible_effects  # Prompts do not need it.

        possible = possible_effects(target_of(event["tool_name"], event["tool_input"]))
        return not possible & (ShellEffect.NOT_REPEATABLE | ShellEffect.REPLACES_REMOTE)
    return effect not in _ALWAYS_CHECKED_EFFECTS


def _passed_repeat_check_this_turn(session_id: str, transcript: str) -> bool:
    """Return whether a full check earlier in the current turn found no recent compaction or resume."""
    marks = [entry for entry in _journal_of(session_id) if entry["event"] in ("started", "steady")]
    if not marks or marks[-1]["event"] != "steady":
        return False
    with open(transcript, "rb") as file:
        if not 0 <= file.seek(0, os.SEEK_END) - marks[-1]["offset"] <= _MAX_UNCHECKED_BYTES:
            return False
        file.seek(marks[-1]["offset"])
        return not any(map(_may_be_compaction_or_prompt, file))


def _may_be_compaction_or_prompt(line: bytes) -> bool:
    """Return whether a transcript line may be a compaction or a prompt. Resumes and jumps also appear at a prompt."""
    return b'"compact_boundary"' in line or (b'"user"' in line and b'"tool_result"' not in line)


def _journal_of(session_id: str) -> list[dict[str, Any]]:
    paths = (os.path.join(folder, f"{session_id}.ndjson") for folder in journal_folders())
    match [path for path in paths if os.path.exists(path)]:
        case []:
            return []
        case [path]:
            with open(path, "rb") as file:
                return [json.loads(line) for line in file if line.strip()]
    raise LookupError("several journals exist, and only the full check knows which is in use")


def record_run() -> None:
    """Update the time of the hook's last run, for `doctor`. The full check creates the file, at a session's start."""
    if sys.platform == "win32":  # Asking the system for the folder would slow down every tool call.
        folders = {os.path.join(os.environ.get("LOCALAPPDATA", ""), "tipwatch")}
    else:
        folders = set(map(os.path.dirname, journal_folders()))
    for folder in folders:
        with suppress(OSError):
            os.utime(os.path.join(folder, "hook.last-run"))


def journal_folders() -> set[str]:
    """Return every folder in which platformdirs may put the journals. On Windows, this requires asking the system."""
    if sys.platform == "win32":
        from ..store import paths

        return {str(paths.journals())}
    bases = (os.environ.get("XDG_STATE_HOME", "").strip(), "~/.local/state", "~/Library/Application Support")
    return {os.path.join(os.path.expanduser(base), "tipwatch", "sessions") for base in bases if base}
