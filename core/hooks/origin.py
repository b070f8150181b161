"""Finds the session that a fork or a background session was made from, which Claude Code does not report."""

from pathlib import Path

from ..analysis.lineage import Link
from ..check.environment import Environment
from ..check.follower import read_session, read_sessions
from ..client import folders
from ..client.hook_protocol import HookEvent
from ..client.processes import flag_value
from .loaded_branch import requests_with_tokens

_MAX_CANDIDATES = 5  # How many of the project's newest sessions are searched.


def find_origin(event: HookEvent, arguments: list[str], environment: Environment) -> Link | None:
    """Return the origin of a session whose start Claude Code reports as a fork. The strongest evidence is used."""
    path = event.transcript
    if original := environment.lineage.origin_of_move(path):
        return Link("background", original)
    named = read_session(path).identity.forked_from if path.exists() else ""
    if not named and "--fork-session" in arguments:
        named = flag_value("--resume", arguments) or flag_value("-r", arguments)
    if original := folders.find_beside(path, named):
        return Link("fork", original)
    newest = map(Path, folders.newest_first(folders.sessions_under([path.parent], folders.ignore)))
    candidates = [each for each in newest if each != path][:_MAX_CANDIDATES]
    for candidate in candidates:
        if environment.lineage.continues_in(candidate, event.session_id):
            return Link("background", candidate)
    for session in read_sessions(candidates, folders.ignore):
        if requests_with_tokens(session, event.loaded_tokens):
            return Link("fork", session.path)
    return None
