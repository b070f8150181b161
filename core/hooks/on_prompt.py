"""At a prompt: hold the first one after a resume that left out turns, and give back pins that are out of sight."""

from ..client import folders, hook_protocol, processes
from ..client.hook_protocol import HookEvent
from ..store.journal import Held, Journal, JournalEvent, Pinned, Started
from ..transcript.prompts import source_of
from .messages import loss_for_the_model, loss_in_words


def on_prompt(event: HookEvent, journal: Journal) -> bytes:
    """If the journal cannot be written the prompt goes through, as it could never be let through later."""
    events = journal.read()
    start = _bad_start(event, journal, events)
    told = ""
    if start and (stop := _stop(event, journal, events, start)):
        return stop
    if start and _is_first(journal, events, f"{start.at} told"):
        told = loss_for_the_model(start)
    text = "\n\n".join(filter(None, (_pins(event, journal, events), told)))
    return hook_protocol.tell_model(text, event.moment) if text else b""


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
    is_released = start and start.pid is None and Held(f"{start.loaded} {start.turns_missing}") in events
    return start if start and start.turns_missing and not is_released else None


def _stop(event: HookEvent, journal: Journal, events: list[JournalEvent], start: Started) -> bytes:
    if not event.is_attended:
        from ..check.settings_file import load_settings

        stops = load_settings().on_unattended_loss == "stop"
        return hook_protocol.stop_run(f"tipwatch: nothing was sent. {loss_in_words(start, event)}") if stops else b""
    if source_of(event.prompt.lstrip()) != "person" or not _is_first(journal, events, str(start.at)):
        return b""
    return hook_protocol.hold_prompt(
        f"tipwatch: held this prompt, and nothing was sent. {loss_in_words(start, event)} "
        "To go on without them, send the prompt again."
    )


def _is_first(journal: Journal, events: list[JournalEvent], what: str) -> bool:
    if Held(what) in events:
        return False
    journal.add(Held(what))
    return True


def _pins(event: HookEvent, journal: Journal, events: list[JournalEvent]) -> str:
    if not any(isinstance(each, Pinned) for each in events) or not event.transcript.exists():
        return ""
    from ..check.follower import read_whole  # most prompts do not need it
    from .pins import pins_out_of_sight

    return pins_out_of_sight(read_whole(event.transcript), journal)
