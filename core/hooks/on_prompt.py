"""At a prompt: hold the first one after a resume that left out turns, and give back pins that are out of sight."""

from ..client import folders, hook_protocol, processes
from ..client.hook_protocol import HookEvent
from ..store.journal import HandledOnce, Journal, JournalEvent, Pinned, Started
from ..transcript.prompts import source_of
from .messages import loss_message_for_model, loss_message_for_user


def on_prompt(event: HookEvent, journal: Journal) -> bytes:
    """If the journal cannot be written the prompt goes through, as it could never be let through later."""
    events = journal.read()
    start = _bad_start(event, journal, events)
    told = ""
    if start and (stop := _stop(event, journal, events, start)):
        return stop
    if start and _is_first(journal, events, f"{start.at} told"):
        told = loss_message_for_model(start)
    text = "\n\n".join(filter(None, (_pins(event, journal, events), told)))
    return hook_protocol.tell_model(text, event.hook_point) if text else b""


def _bad_start(event: HookEvent, journal: Journal, events: list[JournalEvent]) -> Started | None:
    """The last start of the process that runs this hook, if it left out turns."""
    starts = list({each.at: each for each in events if isinstance(each, Started)}.values())
    if not any(start.turns_missing or start.to_check for start in starts):
        return None
    pid = processes.own_client(processes.ProcessList([folders.config_root()]).running)
    start = next((start for start in reversed(starts) if not pid or start.pid in (pid, 0, None)), None)
    if start and start.to_check and _is_first(journal, events, f"{start.at} checked"):
        from ..check.environment import Environment  # only a prompt that overtook the check needs these
        from .on_start import check_start

        start = check_start(event, start, Environment())
        journal.add(start)
    is_released = start and start.pid is None and HandledOnce(f"{start.loaded} {start.turns_missing}") in events
    return start if start and start.turns_missing and not is_released else None


def _stop(event: HookEvent, journal: Journal, events: list[JournalEvent], start: Started) -> bytes:
    if not event.is_attended:
        from ..check.settings_file import load_settings

        stops = load_settings().on_unattended_loss == "stop"
        return (
            hook_protocol.stop_run(f"tipwatch: nothing was sent. {loss_message_for_user(start, event)}")
            if stops
            else b""
        )
    if source_of(event.prompt.lstrip()) != "person" or not _is_first(journal, events, str(start.at)):
        return b""
    return hook_protocol.hold_prompt(
        f"tipwatch: held this prompt, and nothing was sent. {loss_message_for_user(start, event)} "
        "To go on without them, send the prompt again."
    )


def _is_first(journal: Journal, events: list[JournalEvent], what: str) -> bool:
    if HandledOnce(what) in events:
        return False
    journal.add(HandledOnce(what))
    return True


def _pins(event: HookEvent, journal: Journal, events: list[JournalEvent]) -> str:
    if not any(isinstance(each, Pinned) for each in events) or not event.transcript.exists():
        return ""
    from ..check.follower import read_session  # most prompts do not need it
    from .pins import pins_not_in_context

    return pins_not_in_context(read_session(event.transcript), journal)
