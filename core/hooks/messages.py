"""Builds the messages that tell the user and the model that a resume left out turns."""

from ..client.hook_protocol import HookEvent
from ..store.journal import Started
from ..words import count, is_safe_name


def loss_message_for_user(start: Started, event: HookEvent) -> str:
    name = start.original or event.session_id
    name = name if is_safe_name(name) else ""
    loss = f"This resume left out {count(start.turns_missing, 'finished turn')}{start.missing_when}."
    return f"{loss} To get them back, run `tipwatch repair {name}` in a shell, and /resume the copy that it creates."


def loss_message_for_model(start: Started) -> str:
    return (
        f"tipwatch: this conversation lacks {count(start.turns_missing, 'finished turn')} of the session, as it was "
        "resumed at an earlier point. Files and commits may contain work that you do not remember. Check before you "
        "change or redo anything, and say in your answer that these turns were missing."
    )
