"""Reads the metadata file that Claude Code writes next to a subagent's transcript."""

from pathlib import Path
from typing import NamedTuple

from ..transcript.content import text_in
from ..transcript.decode import load

_INTERNAL_AGENT_PREFIXES = ("agent-acompact", "agent-aprompt_suggestion", "agent-aside_question")


class SubagentMetadata(NamedTuple):
    task: str = ""
    call_id: str = ""  # the id of the tool call that started the subagent
    is_nested: bool = False  # another subagent started it


def read_metadata(transcript: Path) -> SubagentMetadata:
    try:
        metadata = load(transcript.with_suffix(".meta.json").read_bytes())
    except OSError:  # Older clients write no metadata.
        return SubagentMetadata()
    depth = (metadata or {}).get("spawnDepth")
    is_nested = depth > 1 if isinstance(depth, int) else bool(text_in(metadata, "parentAgentId"))
    return SubagentMetadata(text_in(metadata, "description"), text_in(metadata, "toolUseId"), is_nested)


def is_compaction_agent(transcript: Path) -> bool:
    return transcript.name.startswith(_INTERNAL_AGENT_PREFIXES[0])


def is_internal_agent(transcript: Path) -> bool:
    """Return whether Claude Code ran a subagent for its own use, such as compaction.

    Such a subagent's transcript repeats the history of its parent session.
    """
    return transcript.name.startswith(_INTERNAL_AGENT_PREFIXES)
