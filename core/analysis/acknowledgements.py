"""Decides whether the user has acknowledged a finding. An acknowledgement covers one episode of one finding."""

from collections.abc import Sequence

from ..store.journal import Acknowledged, JournalEvent


class Acknowledgements:
    def __init__(self, events: Sequence[JournalEvent]) -> None:
        latest = {(event.rule, event.entry): event for event in events if isinstance(event, Acknowledged)}
        self.in_effect = {key: event for key, event in latest.items() if not event.undone}

    def cover(self, rule: str, entry: str, episode: str) -> bool:
        """Return whether an episode of a finding is acknowledged.

        Release 0.1 recorded no episode, so its acknowledgements cover every episode.
        """
        event = self.in_effect.get((rule, entry))
        return event is not None and event.episode in (None, episode)
