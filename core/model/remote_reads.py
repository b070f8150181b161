"""Tracks the remote resources that the model has read through MCP tools or the shell, and so assumes it knows."""

from ..shell.effects import ShellEffect
from ..transcript.calls import with_remote_access
from ..transcript.effect import Effect
from ..transcript.entry import Call, key_of
from ..transcript.resources import SUBRESOURCES
from .session import Session

_SUBRESOURCE_KEYS = frozenset(map(key_of, SUBRESOURCES))


def may_replace_remote(call: Call) -> bool:
    return bool(call.replaces or call.possible_effects & ShellEffect.REPLACES_REMOTE)


def resolve_remote_access(session: Session, call: Call) -> Call:
    """Return the call with its `reads` and `replaces`. The index fills those in only for MCP tools."""
    if call.possible_effects & ShellEffect.REMOTE_ACCESS:
        return with_remote_access(call, session.tool_use(call))
    return call


class RemoteReads:
    """Tracks the last read of each remote resource.

    Writing one back counts too, as the model then knows its content.
    """

    def __init__(self) -> None:
        self._seen: dict[int, dict[tuple[int, ...], Call]] = {}

    def note(self, call: Call) -> None:
        if call.succeeded:
            resources = (call.replaces,) if call.replaces in self._seen else call.reads
            for resource in resources:
                self._seen.setdefault(resource, {})[call.nouns] = call

    def read_before(self, write: Call) -> Call | None:
        reads = self._seen.get(write.replaces, {})
        matching = [call for nouns, call in reads.items() if _is_same_resource(set(nouns), set(write.nouns))]
        return max(matching, key=lambda call: call.row, default=None)

    def latest(self) -> list[Call]:
        newest = (max(calls.values(), key=lambda call: call.row) for calls in self._seen.values())
        return list({call.id: call for call in newest}.values())


def _is_same_resource(one: set[int], other: set[int]) -> bool:
    """Return whether two sets of nouns from tool names refer to the same kind of resource.

    Page 7 and issue 7 are different resources, and so are a page and its comments.
    """
    return (one <= other or other <= one) and _SUBRESOURCE_KEYS.isdisjoint(one ^ other)


def latest_remote_reads(session: Session, tip: int) -> list[Call]:
    """Return the last read of each MCP resource on the path to `tip`, oldest first."""
    reads = RemoteReads()
    tree = session.tree
    for call in session.index.calls:
        if call.effect in (Effect.FETCH, Effect.OVERWRITE) and tree.leads_to(call.row, tip):
            reads.note(call)
    return sorted(reads.latest(), key=lambda call: call.row)
