"""Dispatches each Claude Code hook event to its handler."""

import time

from ..client import hook_protocol
from ..client.hook_protocol import HookEvent
from ..store import paths
from ..store.journal import Ended, Journal
from ..store.writing import touch
from ..words import is_safe_name
from .deadline import run_with_timeout
from .on_prompt import on_prompt

_DECODE_TIMEOUT_SECONDS = 2
_TIMEOUT_FRACTION = 0.75  # The part of Claude Code's hook timeout that a handler may use.


def respond(data: bytes, *, heals: bool) -> bytes:
    event = run_with_timeout(_DECODE_TIMEOUT_SECONDS, lambda: hook_protocol.read_event(data))
    if event is None:
        return b""
    touch(paths.last_run("hook"))
    output = run_with_timeout(event.seconds * _TIMEOUT_FRACTION, lambda: _handle(event, heals))
    if output is None and event.hook_point == "resume":
        name = event.session_id if is_safe_name(event.session_id) else "ID"
        advice = f"run `tipwatch check {name}`. `tipwatch doctor` may show why."
        return hook_protocol.tell_user(f"tipwatch: could not check this resume; {advice} Details: {paths.hook_log()}")
    return output or b""


def _handle(event: HookEvent, heals: bool) -> bytes:
    """Run the handler for a hook event. Handlers that need the index or the analysis are imported lazily."""
    journal = Journal(paths.journals(), event.session_id)
    match event.hook_point:
        case "prompt":
            return on_prompt(event, journal)
        case "end":
            journal.add(Ended(time.time(), event.transcript_size))
            if heals and event.transcript.exists():
                from .on_end import heal_if_unambiguous

                heal_if_unambiguous(event, journal)
        case "start" | "resume":
            from .on_start import on_start

            return on_start(event, journal)
        case "compacted":
            from .after_compaction import after_compaction

            return after_compaction(event, journal)
        case "tool" if event.transcript.exists():
            from .on_tool import before_call

            return before_call(event)
    return b""
