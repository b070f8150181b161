"""At a prompt: hold the first one after a resume that left out turns."""

from ..client import hook_protocol
from ..client.hook_protocol import HookEvent
from ..store.journal import Held, Journal, Started
from ..words import count, is_plain_name


def on_prompt(event: HookEvent, journal: Journal) -> bytes:
    events = journal.read()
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
