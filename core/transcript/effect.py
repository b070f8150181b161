"""The categories of effect that a tool call can have."""

from typing import Final


class Effect:
    OTHER: Final = 0
    READ: Final = 1
    EDIT: Final = 2
    WRITE: Final = 3
    SHELL: Final = 4  # The `shell` package knows what the command itself does.
    FETCH: Final = 5  # reads one resource through an MCP tool
    OVERWRITE: Final = 6  # replaces a resource's body through an MCP tool, without passing a version
    PATCH: Final = 7
    CREATE: Final = 8
    ASK: Final = 9
    MODE: Final = 10  # plan mode or a skill, either of which may switch the model
    TASK: Final = 11
    DELEGATE: Final = 12
    LOAD_TOOLS: Final = 13

    MCP_WRITES: Final = (OVERWRITE, PATCH, CREATE)
    FILE_CHANGES: Final = (EDIT, WRITE)
