"""What a tool call does to the world."""

from typing import Final


class Effect:
    OTHER: Final = 0
    READ: Final = 1
    EDIT: Final = 2
    WRITE: Final = 3
    SHELL: Final = 4
    PUBLISH: Final = 5  # a shell command that commits, pushes or opens a pull request
    FETCH: Final = 6  # reads one resource through an MCP tool
    OVERWRITE: Final = 7  # replaces a resource's body through an MCP tool, passing no version
    PATCH: Final = 8
    CREATE: Final = 9
    ASK: Final = 10
    MODE: Final = 11  # plan mode or a skill, either of which may name another model
    TASK: Final = 12
    ALTER: Final = 13  # a shell command that may change files
    DELEGATE: Final = 14
    LOAD_TOOLS: Final = 15

    COMMANDS: Final = (SHELL, ALTER, PUBLISH)
    FILE_CHANGES: Final = (EDIT, WRITE)
