"""Reads from a session's journal what each Claude Code process has loaded, and whether another has written since."""

from collections.abc import Sequence

from ..store.journal import HandledOnce, JournalEvent, Prompted, Started


def starts_in(events: Sequence[JournalEvent]) -> list[Started]:
    """Return the latest record of each start, in order. A resume is recorded again after it has been checked."""
    return list({event.at: event for event in events if isinstance(event, Started)}.values())


def start_of(pid: int, events: Sequence[JournalEvent]) -> Started | None:
    """Return the latest start of a process, or of any process if the pid is 0."""
    return next((start for start in reversed(starts_in(events)) if not pid or start.pid in (pid, 0, None)), None)


def told_key(start: Started) -> HandledOnce:
    """Return the event which records that a prompt went through after a start, with a warning for the model."""
    return HandledOnce(f"{start.at} told")


def overtaken_at(pid: int, events: Sequence[JournalEvent]) -> int | None:
    """Return the transcript offset from which other processes may have added turns that a process has not loaded.

    Return None if no other process has started or sent a prompt since this one last did.
    """
    markers = _markers(events)
    own = max((position for position, marker in enumerate(markers) if marker.pid == pid), default=len(markers))
    return markers[own + 1].offset if own + 1 < len(markers) else None


def was_last_to_write(pid: int, events: Sequence[JournalEvent]) -> bool:
    markers = _markers(events)
    return not pid or not markers or markers[-1].pid == pid


def _markers(events: Sequence[JournalEvent]) -> list[Started | Prompted]:
    """Return the events at which a process took over the session, without the repeated records of one start."""
    markers: dict[object, Started | Prompted] = {}
    for position, event in enumerate(events):
        if isinstance(event, Started | Prompted) and event.pid:
            markers.setdefault(("start", event.at) if isinstance(event, Started) else position, event)
    return list(markers.values())
