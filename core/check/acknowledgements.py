"""Findings that the user has seen and dismissed. An acknowledgement covers one episode of one finding."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from ..errors import TipwatchError
from ..rules.rule import Finding
from ..store.journal import Acknowledged, Journal, JournalEvent


def acknowledge(journal: Journal, findings: Iterable[Finding], *, undo: bool = False) -> None:
    journal.add(*(Acknowledged(finding.rule, finding.entry, undo, finding.episode) for finding in findings))


def with_acknowledgements(findings: list[Finding], events: Sequence[JournalEvent]) -> list[Finding]:
    standing = _standing(events)

    def is_covered(finding: Finding) -> bool:
        return finding.key in standing and standing[finding.key].episode in (None, finding.episode)

    return [replace(found, active=False, acknowledged=True) if is_covered(found) else found for found in findings]


def migrate(journal: Journal, findings: list[Finding], events: Sequence[JournalEvent]) -> None:
    """Tie each acknowledgement of release 0.1 to the episode that is there now, so that it hides no later one."""
    episodes = {finding.key: finding.episode for finding in findings}
    old = [event for event in _standing(events).values() if event.episode is None]
    if old:
        with suppress(TipwatchError):  # they go on holding as they did
            journal.add(*(replace(event, episode=episodes.get((event.rule, event.entry), "")) for event in old))


def _standing(events: Sequence[JournalEvent]) -> dict[tuple[str, str], Acknowledged]:
    latest = {(event.rule, event.entry): event for event in events if isinstance(event, Acknowledged)}
    return {key: event for key, event in latest.items() if not event.undone}
