"""What the model has read through MCP tools, and so believes those resources to hold."""

from ..transcript.entry import Call, Effect
from .session import Session

_SHOWS_THE_BODY = (Effect.FETCH, Effect.OVERWRITE)


class McpReads:
    """The last sight of each resource. Writing one back counts too, as the model then knows what is there."""

    def __init__(self) -> None:
        self._seen: dict[int, dict[tuple[int, ...], Call]] = {}

    def note(self, call: Call) -> None:
        known = call.effect == Effect.FETCH or (call.effect == Effect.OVERWRITE and call.target in self._seen)
        if known and call.target and call.succeeded:
            self._seen.setdefault(call.target, {})[call.nouns] = call

    def basis_of(self, write: Call) -> Call | None:
        """Page 7 and comment 7 are different things, so the tools' names must not disagree."""
        alike = [
            call
            for nouns, call in self._seen.get(write.target, {}).items()
            if not nouns or not write.nouns or set(nouns) <= set(write.nouns) or set(write.nouns) <= set(nouns)
        ]
        return max(alike, key=lambda call: call.row, default=None)

    def latest(self) -> list[Call]:
        return [max(calls.values(), key=lambda call: call.row) for calls in self._seen.values()]


def held_reads(session: Session, tip: int) -> list[Call]:
    """The last sight of each resource on the path to `tip`, oldest first."""
    reads, tree = McpReads(), session.tree
    for call in session.index.calls:
        if call.effect in _SHOWS_THE_BODY and tree.leads_to(call.row, tip):
            reads.note(call)
    return sorted(reads.latest(), key=lambda call: call.row)
