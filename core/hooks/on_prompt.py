"""Blocks the first prompt after a resume that left out turns, and restores pins that are no longer in the context."""

from ..client import folders, hook_protocol, processes
from ..client.hook_protocol import HookEvent
from ..store.journal import HandledOnce, Journal, JournalEvent, Pinned, Started
from ..transcript.prompts import source_of
from .messages import loss_message_for_model, loss_message_for_user


def on_prompt(event: HookEvent, journal: Journal) -> bytes:
    """Return the hook's response to a prompt.

    If the journal cannot be written, the prompt is allowed, because otherwise every retry would be blocked too.
    """
    events = journal.read()
    start = _start_with_missing_turns(event, journal, events)
    warning = ""
    if start and (response := _block_prompt(event, journal, events, start)):
        return response
    if start and _mark_once(journal, events, f"{start.at} told"):
        warning = loss_message_for_model(start)
    text = "\n\n".join(filter(None, (_missing_pins(event, journal, events), warning)))
    return hook_protocol.tell_model(text, event.hook_point) if text else b""


def _start_with_missing_turns(event: HookEvent, journal: Journal, events: list[JournalEvent]) -> Started | None:
    """Return the latest start of the Claude Code process that runs this hook, if that start left out turns."""
    starts = list({each.at: each for each in events if isinstance(each, Started)}.values())
    if not any(start.turns_missing or start.to_check for start in starts):
        return None
    pid = processes.calling_client_pid(processes.ProcessList([folders.config_root()]).running)
    start = next((start for start in reversed(starts) if not pid or start.pid in (pid, 0, None)), None)
    if start and start.to_check and _mark_once(journal, events, f"{start.at} checked"):
        # Imported lazily: only a prompt that arrives before the resume check has finished needs these.
        from ..check.environment import Environment
        from .on_start import check_start

        start = check_start(event, start, Environment())
        journal.add(start)
    if not start or not start.turns_missing:
        return None
    if start.pid is None and HandledOnce(f"{start.loaded} {start.turns_missing}") in events:
        return None  # Release 0.1, which recorded no pid, has already blocked a prompt for this resume.
    return start


def _block_prompt(event: HookEvent, journal: Journal, events: list[JournalEvent], start: Started) -> bytes:
    if not event.is_attended:
        from ..check.settings_file import load_settings

        if load_settings().on_unattended_loss == "stop":
            return hook_protocol.stop_run(f"tipwatch: nothing was sent. {loss_message_for_user(start, event)}")
        return b""
    if source_of(event.prompt.lstrip()) != "person" or not _mark_once(journal, events, str(start.at)):
        return b""
    return hook_protocol.hold_prompt(
        f"tipwatch: held this prompt, and nothing was sent. {loss_message_for_user(start, event)} "
        "To continue without them, send the prompt again."
    )


def _mark_once(journal: Journal, events: list[JournalEvent], key: str) -> bool:
    """Record a key in the journal as handled. Return False if it was already recorded."""
    if HandledOnce(key) in events:
        return False
    journal.add(HandledOnce(key))
    return True


def _missing_pins(event: HookEvent, journal: Journal, events: list[JournalEvent]) -> str:
    if not any(isinstance(each, Pinned) for each in events) or not event.transcript.exists():
        return ""
    from ..check.follower import read_session  # Imported lazily, because most sessions have no pins.
    from .pins import pins_not_in_context

    return pins_not_in_context(read_session(event.transcript), journal)
