"""How a session is set up, and where that changed: model, client, effort, thinking, betas, system prompt, tools."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from ..reader.columns import NONE
from ..transcript.entry import Effect, Flag, Kind, Request
from .index import any_between, between
from .session import Session
from .window import family_of, model_key

PARTS = ("model", "client version", "effort", "thinking", "betas", "system prompt", "tools")
SETUP_COMMANDS = ("model", "effort", "fast", "config", "mcp", "plugin", "output-style", "reload-plugins", "advisor")


class SetupChange(NamedTuple):
    row: int
    part: str
    before: str
    after: str
    asked: bool  # by the user
    restart: bool = False


def current_setup(session: Session, requests: list[Request]) -> dict[str, str | None]:
    """None stands for what this client does not record."""
    known = session.index.setup | {"client version": session.index.version}
    if requests:
        known |= {"model": requests[-1].model, "effort": requests[-1].effort}
    return {part: known.get(part) or None for part in PARTS}


def setup_changes(session: Session, requests: list[Request], irregular: list[int]) -> list[SetupChange]:
    index = session.index
    commands = [row for row, name in index.commands.items() if name in SETUP_COMMANDS]
    versions = pairwise(index.versions.items())
    changes = [SetupChange(row, "client version", old, new, False, True) for (_, old), (row, new) in versions]
    changes += _request_changes(session, requests, irregular, commands)
    changes += _recorded_changes(session, requests, commands)
    return sorted(changes)


def was_swapped(request: Request) -> bool:
    """Whether the server answered with another model than the client asked for."""
    asked, got = family_of(request.asked_model), family_of(request.model)
    return bool(asked and got and asked != got)


def _request_changes(
    session: Session, requests: list[Request], irregular: list[int], commands: list[int]
) -> Iterator[SetupChange]:
    pairs = [
        (a, b)
        for a, b in (requests[position - 1 : position + 1] for position in irregular)
        if a.model != b.model or a.effort != b.effort
    ]
    restarts, fallbacks = session.restarts(), session.index.rows_flagged(Flag.FALLBACK)
    planning = session.index.rows_flagged(Flag.PLAN_MODE)
    if requests and was_swapped(first := requests[0]):
        yield SetupChange(first.row, "model", first.asked_model, first.model, False)
    standing = None  # the model to come back to after one that was chosen for a turn
    for before, after in pairs:
        for_a_turn = _chosen_for_the_turn(session, before, after, planning)
        asked = for_a_turn or after.model == standing or any_between(commands, before.row, after.row)
        standing = before.model if for_a_turn else None
        restart = any_between(restarts, before.row, after.row) or session.request_at(session.tree.up[after.row]) is None
        if model_key(before.model) != model_key(after.model):
            if was_swapped(after) or any_between(fallbacks, before.row, after.row):
                yield SetupChange(after.row, "model", before.model, after.model, False)
            else:
                asked |= before.asked_model != after.asked_model and not restart  # a key switches it, and logs nothing
                yield SetupChange(after.row, "model", before.model, after.model, asked, restart)
        elif before.effort and after.effort and before.effort != after.effort:
            yield SetupChange(after.row, "effort", before.effort, after.effort, asked, restart)


def _chosen_for_the_turn(session: Session, before: Request, after: Request, planning: list[int]) -> bool:
    """Plan mode, a slash command and a skill can each name a model of their own."""
    index = session.index
    old, new = (session.tree.opener[request.row] for request in (before, after))
    # What follows a command is the standing model only if nothing came before it to say otherwise.
    commands = (old, new) if session.tree.turns[before.row] == 1 else (new,)
    return (
        (old != new and any(opener != NONE and index.kind[opener] == Kind.COMMAND for opener in commands))
        or (old != new and any_between(planning, old - 1, after.row))
        or any(call.effect == Effect.MODE for call in between(index.calls, before.row, after.row))
    )


def _recorded_changes(session: Session, requests: list[Request], commands: list[int]) -> Iterator[SetupChange]:
    """Compares answered requests only, as a retry may drop betas for one attempt."""
    in_effect: dict[int, dict[str, str]] = {}
    for row, values in session.index.setups.items():
        in_effect.setdefault(bisect_left(requests, row, key=attrgetter("row")), {}).update(values)
    known: dict[str, str] = {}
    for position, values in in_effect.items():
        if 0 < position < len(requests):
            before, after = requests[position - 1], requests[position]
            # These parts follow from the model, and from whether the run is headless.
            follows = before.model != after.model or values.get("mode", known.get("mode")) != known.get("mode")
            asked = follows or any_between(commands, before.row, after.row)
            for part in PARTS:
                if part in values and known.get(part, values[part]) != values[part]:
                    yield SetupChange(after.row, part, known[part], values[part], asked)
        known |= values
