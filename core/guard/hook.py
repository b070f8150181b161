"""The hook's one entry point. Whatever goes wrong in here, the client carries on as if there were no hook."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from ..client import hook_protocol
from ..client.hook_protocol import HookEvent
from ..errors import TipwatchError
from ..store import paths
from ..store.journal import Ended, Held, Journal, Started
from ..store.writing import open_private
from ..transcript.entry import Effect
from ..transcript.tools import describe
from ..words import count, iso, one_line

Result = TypeVar("Result")
_OWN_SHARE = 0.75  # of the time that the client allows
_LOG_LIMIT = 1 << 20
_GUARDED = (Effect.EDIT, Effect.WRITE, Effect.PUBLISH, Effect.CREATE, Effect.OVERWRITE)


def answer(read_input: Callable[[], bytes]) -> bytes:
    """What to print, which on a healthy session is nothing. The caller must exit without waiting for threads."""
    event = within(2, lambda: hook_protocol.read_event(read_input()))
    if event is None:
        return b""
    output = within(event.seconds * _OWN_SHARE, lambda: _handle(event))
    if output is None and event.moment == "resume":
        return hook_protocol.tell_user(
            f"tipwatch: could not check this resume; run `tipwatch check`. Why: {paths.hook_log()}"
        )
    return output or b""


def within(seconds: float, work: Callable[[], Result]) -> Result | None:
    """The result of `work`, or None, with a line in the log, if it fails or takes too long."""
    results: list[Result] = []

    def run() -> None:
        try:
            results.append(work())
        except Exception as error:
            import traceback

            place = traceback.extract_tb(error.__traceback__)[-1]
            cause = (
                str(error) if isinstance(error, TipwatchError | OSError) else type(error).__name__
            )  # no private text
            log(f"{cause} ({Path(place.filename).name}:{place.lineno})")

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if thread.is_alive():
        log(f"gave up after {seconds:g} s")
    return results[0] if results else None


def log(text: str) -> None:
    with suppress(Exception):
        path = paths.hook_log()
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open_private(path, "w" if path.exists() and path.stat().st_size > _LOG_LIMIT else "a") as file:
            file.write(f"{iso(time.time())} {one_line(text, 500)}\n".encode())


def _handle(event: HookEvent) -> bytes:
    """The model and the rules are imported only for events that need them: most need a few milliseconds."""
    journal = Journal(paths.journals(), event.session_id)
    match event.moment:
        case "prompt":
            return _on_prompt(event, journal)
        case "end":
            journal.add(Ended(time.time(), size_of(event.transcript)))
        case "start" | "resume":
            from .starts import on_start

            return on_start(event, journal)
        case "compacted":
            from .reminder import after_compaction

            return after_compaction(event)
        case "tool" if describe(*event.tool).effect in _GUARDED and event.transcript.exists():
            from .calls import before_call

            return before_call(event)
    return b""


def _on_prompt(event: HookEvent, journal: Journal) -> bytes:
    events = journal.read()
    start = next((each for each in reversed(events) if isinstance(each, Started)), None)
    # Keyed by what was loaded and not by the start, or each headless run would be held anew.
    if start is None or not start.turns_missing or (held := Held(f"{start.loaded} {start.turns_missing}")) in events:
        return b""
    journal.add(held)  # if this fails the prompt goes through, as it could never be let through later
    return hook_protocol.hold_prompt(
        f"tipwatch: held this prompt, and nothing was sent. {loss_in_words(start, event)} "
        "To go on without them, send the prompt again."
    )


def loss_in_words(start: Started, event: HookEvent) -> str:
    name = event.session_id if event.session_id.replace("-", "").isalnum() else ""
    return (
        f"This resume left out {count(start.turns_missing, 'finished turn')}{start.missing_when}. "
        f"To get them back, exit and run `tipwatch repair {name}`."
    )


def size_of(transcript: Path) -> int:
    return transcript.stat().st_size if transcript.exists() else 0
