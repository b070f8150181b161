"""How a session is set up, and where that changed: model, client, effort, thinking, betas, system prompt, tools."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Kind, Request
from ..transcript.phrases import model_chosen_in
from .index import any_between, between
from .model_names import family_of, model_key
from .requests import Requests
from .session import Session

PARTS = ("model", "client version", "effort", "thinking", "betas", "system prompt", "tools")
SETUP_COMMANDS = ("model", "effort", "fast", "config", "mcp", "plugin", "output-style", "reload-plugins", "advisor")
_MODEL_COMMANDS = ("model", "fast", "config", "login")
_ROWS_TO_AN_OUTPUT = 3


class SetupChange(NamedTuple):
    row: int
    part: str
    before: str
    after: str
    asked: bool  # by the user
    restart: bool = False
    was_only_chosen: bool = False  # `before` is a model that /model confirmed, and that never answered


def current_setup(session: Session, requests: Requests) -> dict[str, str | None]:
    """None stands for what this client does not record."""
    known = session.index.setup | {"client version": session.index.version}
    if requests:
        known |= {"model": requests[-1].model, "effort": requests[-1].effort}
    return {part: known.get(part) or None for part in PARTS}


def setup_changes(session: Session, requests: Requests, discontinuities: list[int]) -> list[SetupChange]:
    index = session.index
    commands = [row for row, name in index.commands.items() if name in SETUP_COMMANDS]
    versions = pairwise(index.versions.items())
    changes = [SetupChange(row, "client version", old, new, False, True) for (_, old), (row, new) in versions]
    changes += _request_changes(session, requests, discontinuities, commands)
    changes += _choices_without_effect(session, requests, {change.row for change in changes if not change.asked})
    changes += _recorded_changes(session, requests, commands)
    if "tools" not in index.setup:
        changes += _announced_tool_changes(session, requests, commands)
    return sorted(changes)


def was_swapped(request: Request) -> bool:
    """Whether the server answered with another model than the client asked for."""
    asked, got = family_of(request.asked_model), family_of(request.model)
    return bool(asked and got and asked != got)


def _request_changes(
    session: Session, requests: Requests, discontinuities: list[int], commands: list[int]
) -> Iterator[SetupChange]:
    pairs = [
        (a, b)
        for a, b in (requests[position - 1 : position + 1] for position in discontinuities)
        if a.model != b.model or a.effort != b.effort
    ]
    restarts, fallbacks = session.restarts(), session.index.rows_flagged(Flag.FALLBACK)
    model_commands = [row for row in session.index.commands if session.index.commands[row] in _MODEL_COMMANDS]
    planning = session.index.rows_flagged(Flag.PLAN_MODE)
    if requests and was_swapped(first := requests[0]):
        yield SetupChange(first.row, "model", first.asked_model, first.model, False)
    standing = None  # the model to come back to after one that was chosen for a turn
    for before, after in pairs:
        for_a_turn = _chosen_for_the_turn(session, before, after, planning)
        asked = for_a_turn or after.model == standing
        standing = before.model if for_a_turn else None
        restart = any_between(restarts, before.row, after.row) or session.request_at(session.tree.up[after.row]) is None
        if model_key(before.model) != model_key(after.model):
            if was_swapped(after) or any_between(fallbacks, before.row, after.row):
                yield SetupChange(after.row, "model", before.model, after.model, False)
            else:
                asked |= any_between(model_commands, before.row, after.row) or _chosen_by_a_host(session, before, after)
                asked |= before.asked_model != after.asked_model and not restart  # a key switches it, and logs nothing
                yield SetupChange(after.row, "model", before.model, after.model, asked, restart)
        elif before.effort and after.effort and before.effort != after.effort:
            asked |= any_between(commands, before.row, after.row)
            yield SetupChange(after.row, "effort", before.effort, after.effort, asked, restart)


def _chosen_by_a_host(session: Session, before: Request, after: Request) -> bool:
    """An app that runs the client has a picker of its own, and names the model as a turn begins."""
    opener = session.tree.opener[after.row]
    if opener in (NONE, session.tree.opener[before.row]):
        return False
    prompt = session.content(opener)
    if prompt.entry_point:
        return prompt.entry_point != "cli"
    # Older clients name no entry point, but a host's prompts go through the queue.
    earlier = (session.content(row).type for row in range(max(opener - _ROWS_TO_AN_OUTPUT, 0), opener))
    return bool(prompt.prompt.host_text) or "queue-operation" in earlier


def _choices_without_effect(session: Session, requests: Requests, told: set[int]) -> Iterator[SetupChange]:
    """A /model that the client confirmed, after which another model answered."""
    index = session.index
    next_request = {requests.first_from(row): row for row, name in index.commands.items() if name == "model"}
    for position, row in next_request.items():
        outputs = range(row + 1, min(row + _ROWS_TO_AN_OUTPUT, len(index)))
        chosen = next(filter(None, (model_chosen_in(session.content(each).text) for each in outputs)), "")
        if not chosen or position == len(requests) or (answer := requests[position]).row in told:
            continue
        is_another = family_of(answer.model) is not None and chosen not in answer.model
        opener = session.tree.opener[answer.row]
        is_plain_turn = (
            opener != NONE and index.kind[opener] == Kind.PROMPT and not index.flags[opener] & Flag.PLAN_MODE
        )
        if is_another and is_plain_turn and not any_between(session.restarts(), row, answer.row):
            yield SetupChange(answer.row, "model", f"claude-{chosen}", answer.model, False, was_only_chosen=True)


def _announced_tool_changes(session: Session, requests: Requests, commands: list[int]) -> Iterator[SetupChange]:
    """Older clients record no list of tools, only what they tell the model. A new context gets them all again."""
    fresh_starts = sorted([*session.restarts(), *session.index.compactions])
    for row in session.index.rows_flagged(Flag.TOOLS_CHANGED):
        position = requests.first_from(row)
        # Servers that connect late add tools in most sessions, which matters only where it empties the cache.
        if 0 < position < len(requests) and requests[position].cache_read * 2 < requests[position - 1].tokens:
            before, after = requests[position - 1].row, requests[position].row
            removed, added = session.content(row).tools_changed
            if set(removed) != set(added) and not any_between(fresh_starts, before, after):
                yield SetupChange(
                    row, "tools", " ".join(removed), " ".join(added), any_between(commands, before, after)
                )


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


def _recorded_changes(session: Session, requests: Requests, commands: list[int]) -> Iterator[SetupChange]:
    """Compares answered requests only, as a retry may drop betas for one attempt."""
    in_effect: dict[int, dict[str, str]] = {}
    for row, values in session.index.setups.items():
        in_effect.setdefault(requests.first_from(row), {}).update(values)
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
