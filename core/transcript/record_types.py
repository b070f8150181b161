"""Lists the record types that tipwatch knows. `doctor` and the lab's tour report any other."""

from collections.abc import Iterable

from .decode import decode

READ = frozenset(
    {
        *("user", "assistant", "system", "attachment", "progress"),
        *("last-prompt", "continued-in", "queue-operation", "custom-title", "ai-title", "cost-state"),
        *("file-history-snapshot", "file-history-delta", "api-request", "api-request-shape"),
    }
)
# A repaired copy keeps the latest record of each of these types, without interpreting it.
SESSION_STATE = (
    *("agent-setting", "agent-name", "agent-color", "permission-mode", "mode"),
    *("worktree-state", "relocated", "pr-link", "tag"),
)
# None of these was seen to change what a resume loads.
IGNORED = frozenset(
    {
        *("api-request-blob", "api-request-route", "tools-used", "call-started", "declined-call"),  # request logs
        *("atis-latch", "bridge-session"),  # the state of the client's connections
        "fork-context-ref",  # where a forked subagent's context ends in its session
        *("summary", "saved_hook_context"),  # written only by old releases
    }
)
KNOWN = READ.union(SESSION_STATE, IGNORED)


def unknown_types(lines: Iterable[bytes]) -> set[str]:
    """Return the types of the records that tipwatch neither reads nor ignores on purpose. Damaged lines have none."""
    types = {record.type for line in lines if (record := decode(line)) and record.type}
    return types - KNOWN
