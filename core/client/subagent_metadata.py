"""What the client notes about a subagent, beside its transcript."""

from pathlib import Path
from typing import NamedTuple

from ..transcript.content import text_in
from ..transcript.decode import load

_HELPERS = ("agent-acompact", "agent-aprompt_suggestion", "agent-aside_question")


class SubagentMetadata(NamedTuple):
    task: str = ""
    call_id: str = ""  # of the call that started it


def read_metadata(transcript: Path) -> SubagentMetadata:
    try:
        notes = load(transcript.with_suffix(".meta.json").read_bytes())
    except OSError:  # older clients write none
        return SubagentMetadata()
    return SubagentMetadata(text_in(notes, "description"), text_in(notes, "toolUseId"))


def is_internal_agent(transcript: Path) -> bool:
    """Whether the client ran it for itself, as it does to compact. Such a file repeats its session's history."""
    return transcript.name.startswith(_HELPERS)
