"""At a prompt: hold the first one after a resume that left out turns, and give back pins that are out of sight."""

from ..client import hook_protocol
from ..client.hook_protocol import HookEvent
from ..store.journal import Held, Journal, JournalEvent, Pinned, Started
from ..words import count, is_plain_name


def on_prompt(event: HookEvent, journal: Journal) -> bytes:
    events = journal.read()
    return _hold(event, journal, events) or _give_pins(event, journal, events)


def _give_pins(event: HookEvent, journal: Journal, events: list[JournalEvent]) -> bytes:
    if not any(isinstance(each, Pinned) for each in events) or not event.transcript.exists():
        return b""
    from ..check.follower import read_whole  # most prompts do not need it
    from .pins import pins_out_of_sight

    text = pins_out_of_sight(read_whole(event.transcript), journal)
    return hook_protocol.tell_model(text, event.moment) if text else b""


def _hold(event: HookEvent, journal: Journal, events: list[JournalEvent]) -> bytes:
    start = next((each for each in reversed(events) if isinstance(each, Started)), None)
    if start is None or not start.turns_missing:
        return b""
    # Keyed by what was loaded and not by the start, or each headless run would be held anew.
    held = Held(f"{start.loaded} {start.turns_missing}")
    if held in events:
        return b""
    journal.add(held)  # if this fails the prompt goes through, as it could never be let through later
    return hook_protocol.hold_prompt(
        f"tipwatch: held this prompt, and nothing was sent. {loss_in_words(start, event)} "
        "To go on without them, send the prompt again."
    )


def loss_in_words(start: Started, event: HookEvent) -> str:
    name = event.session_id if is_plain_name(event.session_id) else ""
    return (
        f"This resume left out {count(start.turns_missing, 'finished turn')}{start.missing_when}. "
        f"To get them back, exit and run `tipwatch repair {name}`."
    )
