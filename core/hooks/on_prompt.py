"""Holds a prompt once if its process lacks turns, and gives the model any pins and notes that it is missing.

Most prompts that get here need no transcript, so the modules that read one are imported lazily.
"""

import time

from ..client import folders, hook_protocol, processes
from ..client.hook_protocol import HookEvent
from ..errors import TipwatchError
from ..store.journal import HandledOnce, Healed, Journal, JournalEvent, Linked, Pinned, Prompted, Started
from ..transcript.prompts import source_of
from . import windows
from .deadline import run_with_timeout
from .messages import Loss, RepairTarget, how_to_switch, loss_of, overtaken_loss

_REPAIR_TIME_FRACTION = 0.6  # The part of the hook's timeout by which a repair must be done. The hold must follow it.


def on_prompt(event: HookEvent, journal: Journal) -> bytes:
    """Return the hook's response to a prompt.

    If the journal cannot be written, the prompt is allowed, because otherwise every retry would be held too.
    """
    return _PromptHandler(event, journal).respond()


class _PromptHandler:
    def __init__(self, event: HookEvent, journal: Journal) -> None:
        self.repair_deadline = time.monotonic() + event.seconds * _REPAIR_TIME_FRACTION
        self.event = event
        self.journal = journal
        self.events: list[JournalEvent] = journal.read()
        self.pid = processes.calling_client_pid(processes.ProcessList([folders.config_root()]).running)
        self.is_typed = source_of(event.prompt.lstrip()) == "person"

    def respond(self) -> bytes:
        losses: dict[str, Loss] = {}  # The keys identify each loss in the journal.
        if start := self._start_that_lacks_turns():
            losses[str(start.at)] = loss_of(start, self.event)
        offset = windows.overtaken_at(self.pid, self.events)
        overtaken = self._overtaken_loss(offset) if offset is not None else None
        if overtaken:
            losses[f"{self.pid} overtaken at {offset}"] = overtaken
        if losses and (response := self._hold(losses)):
            return response
        # A message that wakes an overtaken window does not end the hold for the person who types there later.
        if not windows.was_last_to_write(self.pid, self.events) and (self.is_typed or not overtaken):
            self._record(Prompted(self.event.transcript_size, self.pid))
        warnings = [loss.for_model for key, loss in losses.items() if self._mark_once(f"{key} told")]
        parts = [part for part in (self._missing_pins(), *warnings) if part]
        room = hook_protocol.MAX_OUTPUT_CHARS - sum(len(part) + 2 for part in parts)
        text = "\n\n".join(filter(None, (*parts, self._healing_note(room))))
        return hook_protocol.tell_model(text, self.event.hook_point) if text else b""

    def _start_that_lacks_turns(self) -> Started | None:
        """Return the latest start of the Claude Code process that runs this hook, if the model lacks turns since."""
        start = windows.start_of(self.pid, self.events)
        if start and start.to_check and self._mark_once(f"{start.at} checked"):  # The prompt came before the check.
            from ..check.environment import Environment
            from .on_start import check_start

            start = check_start(self.event, start, Environment())
            self._record(start)
        if not start or not start.lacks_turns:
            return None
        if start.pid is None and HandledOnce(f"{start.loaded} {start.turns_missing}") in self.events:
            return None  # Release 0.1, which recorded no pid, has already held a prompt for this resume.
        return start

    def _overtaken_loss(self, offset: int) -> Loss | None:
        if self.event.transcript_size <= offset:
            return None
        from ..check.follower import read_session
        from ..check.settings_file import load_settings
        from .overtaken import find_unloaded_turns

        if not load_settings().interrupts_for("two-writers"):
            return None
        session = read_session(self.event.transcript)
        unloaded = find_unloaded_turns(session, offset)
        if unloaded is None:
            return None
        if unloaded.resume_loads_them:
            return overtaken_loss(unloaded.turns, f"To catch up, {how_to_switch(self.event.session_id)}.")
        line = session.index.line[unloaded.tip]
        return overtaken_loss(unloaded.turns, RepairTarget(self.event.session_id, line))

    def _hold(self, losses: dict[str, Loss]) -> bytes:
        """Return the response that holds or stops the prompt, or empty bytes if it may be sent."""
        if not self.event.is_attended:
            from ..check.settings_file import load_settings

            if load_settings().on_unattended_loss == "stop":
                return hook_protocol.stop_run(f"tipwatch: nothing was sent. {next(iter(losses.values())).for_user}")
            return b""
        unhandled = {key: loss for key, loss in losses.items() if self.is_typed and HandledOnce(key) not in self.events}
        new = [loss for key, loss in unhandled.items() if self._record(HandledOnce(key))]
        if not new:
            return b""
        return hook_protocol.hold_prompt(
            f"tipwatch: held this prompt, and nothing was sent. {self._with_prepared_copy(new[0]).for_user} "
            "To continue here anyway, send the prompt again."
        )

    def _with_prepared_copy(self, loss: Loss) -> Loss:
        """Replace the advice to run a repair with the command that loads its result, if there is time to run it."""
        target = loss.remedy
        if not isinstance(target, RepairTarget):
            return loss

        def prepare() -> str:
            from .prepared_copy import prepare_copy

            return prepare_copy(self.event, target)

        seconds = self.repair_deadline - time.monotonic()
        advice = run_with_timeout(seconds, prepare) if seconds > 0 else None
        return loss._replace(remedy=advice or target)

    def _mark_once(self, key: str) -> bool:
        """Record a key in the journal as handled. Return False if it was already recorded."""
        if HandledOnce(key) in self.events:
            return False
        self._record(HandledOnce(key))
        return True

    def _record(self, event: JournalEvent) -> bool:
        """Return whether an event could be added to the journal. The model gets its pins and warnings either way."""
        try:
            self.journal.add(event)
        except TipwatchError:
            return False
        return True

    def _missing_pins(self) -> str:
        may_have_pins = any(isinstance(each, Pinned | Linked) for each in self.events)
        if not may_have_pins or not self.event.transcript.exists():
            return ""
        from ..check.follower import read_session
        from .pins import pins_not_in_context

        return pins_not_in_context(read_session(self.event.transcript), self.journal)

    def _healing_note(self, room: int) -> str:
        """Return what happened on the branch that self-healing left behind, if the model has not been told."""
        healings = [each for each in self.events if isinstance(each, Healed)]
        if not [healed for healed in healings if self._mark_once(f"healed {healed.offset}")]:
            return ""
        from .on_end import note_after_healing

        return note_after_healing(self.event, room)
