"""Reads the state of Claude Code's background sessions, which it calls jobs. A job outlives its process."""

from typing import NamedTuple

from ..transcript.content import text_in
from ..transcript.decode import Json

_NOT_STARTED = "send a prompt to start"  # A job that was just moved to the background is "blocked" on this.


class Job(NamedTuple):
    session_id: str
    moved_from: str  # The id of the session that was moved to the background, if the job began that way.
    folder: str
    name: str
    needs_input: bool
    request: str  # What it needs from the user.


def job_from(state: Json) -> Job:
    needs = text_in(state, "needs")
    return Job(
        session_id=text_in(state, "sessionId"),
        moved_from=text_in(state, "movedFromSessionId"),
        folder=text_in(state, "cwd"),
        name=text_in(state, "name"),
        needs_input=state.get("state") == "blocked" and needs != _NOT_STARTED,
        request=needs or text_in(state, "detail"),
    )
