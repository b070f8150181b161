"""What a tool call does, told from its name and arguments.

The hook asks this before every call. So here and in resources.py little is imported, and no pattern is compiled early.
"""

import re
from typing import Any

from .effect import Effect
from .resources import mcp_access, shell_access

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
_PUBLISHING = (
    r"(?:^|[;&|(\n])\s*(?:git(?: -[Cc] \S+)* (commit|push)"
    r"|(?:gh|glab) ((?:pr|mr|issue|release) (?:create|comment|merge)))"
    r"(?![\w-])(?![^;&|\n]{0,200}--dry-run)"
)
_ALTERING = (
    r"(?=[cfgmprst>-])"  # a look at the first character makes it faster
    r"(?:\b(?:rm|mv|cp|tee|patch|fmt|format|sed -i"
    r"|git (?:checkout|restore|reset|stash|pull|merge|rebase|apply|revert))\b"
    r"|--(?:fix|write)\b|(?<![0-9&=-])> ?(?!/dev/|&))"
)


def split_mcp_name(name: str) -> tuple[str, str]:
    """The server and the tool in an MCP tool's name."""
    server, _, tool = name.removeprefix(MCP_PREFIX).rpartition("__")
    return server, tool


def target_of(name: str, arguments: dict[str, Any]) -> str:
    """The file, command or MCP resource that a call works on, or "" if it has none."""
    if name.startswith(MCP_PREFIX):
        return next(iter(mcp_access(split_mcp_name(name)[1], arguments).names), "")
    for key in TARGETS:
        if isinstance(target := arguments.get(key), str):
            return target
    return ""


def effect_of(name: str, arguments: dict[str, Any]) -> int:
    """The gravest thing that a call does elsewhere or, if it does nothing there, what its tool is for."""
    if name.startswith(MCP_PREFIX):
        return mcp_access(split_mcp_name(name)[1], arguments).effect
    effect = BUILT_IN.get(name, Effect.OTHER)
    if effect != Effect.SHELL:
        return effect
    command = target_of(name, arguments)
    if publishes(command):
        return Effect.PUBLISH
    access = shell_access(command)
    return access.effect if access else effect


def publishes(command: str) -> str:
    """How a command commits, pushes or posts, as "git push", or ""."""
    found = ("git " in command or "gh " in command or "glab " in command) and re.search(_PUBLISHING, command)
    if not found:
        return ""
    return f"git {found[1]}" if found[1] else f"gh {found[2]}"


def alters(command: str) -> bool:
    return re.search(_ALTERING, command) is not None
