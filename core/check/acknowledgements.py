"""Records which findings the user has dismissed. An acknowledgement covers one episode of one finding."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from ..analysis.acknowledgements import Acknowledgements
from ..errors import TipwatchError
from ..rules.rule import Finding
from ..store.journal import Acknowledged, Journal


def acknowledge(journal: Journal, findings: Iterable[Finding], *, undo: bool = False) -> None:
    journal.add(*(Acknowledged(finding.rule, finding.entry, undo, finding.episode) for finding in findings))


def with_acknowledgements(findings: list[Finding], acknowledgements: Acknowledgements) -> list[Finding]:
    """Return the findings, with those that the user has acknowledged marked as no longer active."""
    return [
        replace(finding, active=False, acknowledged=True)
        if acknowledgements.cover(finding.rule, finding.entry, finding.episode)
        else finding
        for finding in findings
    ]


def migrate(journal: Journal, findings: list[Finding], acknowledgements: Acknowledgements) -> None:
    """Bind each acknowledgement from tipwatch 0.1 to the current episode, so that it cannot hide a later one."""
    episodes = {finding.key: finding.episode for finding in findings}
    old = [event for event in acknowledgements.in_effect.values() if event.episode is None]
    if old:
        with suppress(TipwatchError):  # If the write fails, the old acknowledgements still apply.
            journal.add(*(replace(event, episode=episodes.get((event.rule, event.entry), "")) for event in old))
