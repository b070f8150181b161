"""Classifies a tool call by its name and arguments.

The hook does this before every tool call, so this module and resources.py import little and compile no regular
expression at import time.
"""

from typing import Any

from .effect import Effect
from .resources import mcp_access

BUILT_IN = {
    "Read": Effect.READ,
    "Edit": Effect.EDIT,
    "MultiEdit": Effect.EDIT,
    "NotebookEdit": Effect.EDIT,
    "Write": Effect.WRITE,
    "Bash": Effect.SHELL,
    "PowerShell": Effect.SHELL,
    "AskUserQuestion": Effect.ASK,
    "EnterPlanMode": Effect.MODE,
    "ExitPlanMode": Effect.MODE,
    "Skill": Effect.MODE,
    "ToolSearch": Effect.LOAD_TOOLS,
    "Agent": Effect.DELEGATE,
    "Task": Effect.DELEGATE,
    "Workflow": Effect.DELEGATE,
    "TodoWrite": Effect.TASK,
    "TaskCreate": Effect.TASK,
    "TaskUpdate": Effect.TASK,
}
TARGETS = ("file_path", "command", "notebook_path")
MCP_PREFIX = "mcp__"


def split_mcp_name(name: str) -> tuple[str, str]:
    """Split an MCP tool's full name into its server name and its tool name."""
    server, _, tool = name.removeprefix(MCP_PREFIX).rpartition("__")
    return server, tool


def target_of(name: str, arguments: dict[str, Any]) -> str:
    """Return the file, command or MCP resource that a tool call works on, or "" if it has none."""
    if name.startswith(MCP_PREFIX):
        names = mcp_access(split_mcp_name(name)[1], arguments).names
        return names[0] if names else ""
    for key in TARGETS:
        if isinstance(target := arguments.get(key), str):
            return target
    return ""


def effect_of(name: str, arguments: dict[str, Any]) -> int:
    """Return the `Effect` of a call. For an MCP tool it is inferred from the tool's name and arguments."""
    if name.startswith(MCP_PREFIX):
        return mcp_access(split_mcp_name(name)[1], arguments).effect
    return BUILT_IN.get(name, Effect.OTHER)
