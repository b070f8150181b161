"""Tracks a session's setup and its changes: model, client version, effort, thinking, betas, system prompt and tools."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..reader.columns import NONE
from ..transcript.effect import Effect
from ..transcript.entry import Flag, Kind, Request
from ..transcript.phrases import model_chosen_in
from .index import any_between, between
from .model_names import canonical_name, parse_model
from .requests import Requests
from .session import Session

PARTS = ("model", "client version", "effort", "thinking", "betas", "system prompt", "tools")
SETUP_COMMANDS = ("model", "effort", "fast", "config", "mcp", "plugin", "output-style", "reload-plugins", "advisor")
_MODEL_COMMANDS = ("model", "fast", "config", "login")
_NEARBY_ROWS = 3


class SetupChange(NamedTuple):
    row: int
    part: str
    before: str
    after: str
    asked: bool  # Whether the user asked for the change.
    restart: bool = False
    was_only_chosen: bool = False  # `before` is a model that /model confirmed but that never replied.


def current_setup(session: Session, requests: Requests) -> dict[str, str | None]:
    """Return the current value of each part of a session's setup, or None for a part that is not recorded."""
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
    changes += _ignored_model_commands(session, requests, {change.row for change in changes if not change.asked})
    changes += _recorded_changes(session, requests, commands)
    if "tools" not in index.setup:
        changes += _announced_tool_changes(session, requests, commands)
    return sorted(changes)


def was_swapped(request: Request) -> bool:
    """Return whether the server replied with a different model from the one that Claude Code requested."""
    requested, actual = parse_model(request.asked_model), parse_model(request.model)
    return bool(requested and actual and requested != actual)


def _request_changes(
    session: Session, requests: Requests, discontinuities: list[int], commands: list[int]
) -> Iterator[SetupChange]:
    restarts = session.restarts()
    fallbacks = session.index.rows_flagged(Flag.FALLBACK)
    model_commands = [row for row in session.index.commands if session.index.commands[row] in _MODEL_COMMANDS]
    plan_mode_rows = session.index.rows_flagged(Flag.PLAN_MODE)
    if requests and was_swapped(first := requests[0]):
        yield SetupChange(first.row, "model", first.asked_model, first.model, False)
    session_model = None  # The model to return to after an override for one turn.
    for position in discontinuities:
        before, after = requests[position - 1 : position + 1]
        if before.model == after.model and before.effort == after.effort:
            continue
        is_turn_override = _is_turn_override(session, before, after, plan_mode_rows)
        asked = is_turn_override or after.model == session_model
        session_model = before.model if is_turn_override else None
        restart = any_between(restarts, before.row, after.row) or session.request_at(session.tree.up[after.row]) is None
        if canonical_name(before.model) != canonical_name(after.model):
            if was_swapped(after) or any_between(fallbacks, before.row, after.row):
                yield SetupChange(after.row, "model", before.model, after.model, False)
            else:
                asked |= any_between(model_commands, before.row, after.row)
                asked = asked or _is_chosen_by_host_app(session, before, after)
                # A keyboard shortcut switches the model without writing an entry.
                asked |= before.asked_model != after.asked_model and not restart
                yield SetupChange(after.row, "model", before.model, after.model, asked, restart)
        elif before.effort and after.effort and before.effort != after.effort:
            asked |= any_between(commands, before.row, after.row)
            yield SetupChange(after.row, "effort", before.effort, after.effort, asked, restart)


def _is_chosen_by_host_app(session: Session, before: Request, after: Request) -> bool:
    """Return whether a host app may have switched the model between two requests.

    An app that runs Claude Code has its own model picker, and sets the model at the start of a turn.
    """
    opener = session.tree.opener[after.row]
    if opener in (NONE, session.tree.opener[before.row]):
        return False
    prompt = session.content(opener)
    if prompt.entry_point:
        return prompt.entry_point != "cli"
    # Older clients record no entry point, but a host app's prompts pass through the queue.
    earlier = (session.content(row).type for row in range(max(opener - _NEARBY_ROWS, 0), opener))
    return bool(prompt.prompt.host_text) or "queue-operation" in earlier


def _ignored_model_commands(session: Session, requests: Requests, reported_rows: set[int]) -> Iterator[SetupChange]:
    """Yield a change for each /model command that Claude Code confirmed, but after which a different model replied."""
    index = session.index
    next_request = {requests.first_from(row): row for row, name in index.commands.items() if name == "model"}
    for position, row in next_request.items():
        chosen = _confirmed_model(session, row)
        if not chosen or position == len(requests) or (answer := requests[position]).row in reported_rows:
            continue
        is_other_model = parse_model(answer.model) is not None and not _is_chosen(chosen, answer.model)
        opener = session.tree.opener[answer.row]
        is_plain_turn = (
            opener != NONE and index.kind[opener] == Kind.PROMPT and not index.flags[opener] & Flag.PLAN_MODE
        )
        if is_other_model and is_plain_turn and not any_between(session.restarts(), row, answer.row):
            yield SetupChange(answer.row, "model", f"claude-{chosen}", answer.model, False, was_only_chosen=True)


def _is_chosen(chosen: str, model: str) -> bool:
    """Return whether a model is the one that /model named, with or without a version."""
    return chosen in canonical_name(model) or canonical_name(chosen) == canonical_name(model)


def _confirmed_model(session: Session, command_row: int) -> str:
    """Return the model named in the output of a /model command, or an empty string."""
    for row in range(command_row + 1, min(command_row + _NEARBY_ROWS, len(session.index))):
        if model := model_chosen_in(session.content(row).text):
            return model
    return ""


def _announced_tool_changes(session: Session, requests: Requests, commands: list[int]) -> Iterator[SetupChange]:
    """Yield the tool changes that were announced to the model, because older clients record no tool list.

    Announcements after a restart or compaction are ignored, as a new context is told about every tool again.
    """
    context_resets = sorted([*session.restarts(), *session.index.compactions])
    for row in session.index.rows_flagged(Flag.TOOLS_CHANGED):
        position = requests.first_from(row)
        # MCP servers that connect late add tools in most sessions. That matters only if it invalidates the cache.
        if 0 < position < len(requests) and requests[position].cache_read * 2 < requests[position - 1].tokens:
            before, after = requests[position - 1].row, requests[position].row
            removed, added = session.content(row).tools_changed
            if set(removed) != set(added) and not any_between(context_resets, before, after):
                asked = any_between(commands, before, after)
                yield SetupChange(row, "tools", " ".join(removed), " ".join(added), asked)


def _is_turn_override(session: Session, before: Request, after: Request, plan_mode_rows: list[int]) -> bool:
    """Return whether plan mode, a slash command or a skill may have overridden the model for one turn."""
    index = session.index
    old, new = (session.tree.opener[request.row] for request in (before, after))
    # If the session began with a command, the next turn may be the first to use the session's own model.
    commands = (old, new) if session.tree.turns[before.row] == 1 else (new,)
    return (
        (old != new and any(opener != NONE and index.kind[opener] == Kind.COMMAND for opener in commands))
        or (old != new and any_between(plan_mode_rows, old - 1, after.row))
        or any(call.effect == Effect.MODE for call in between(index.calls, before.row, after.row))
    )


def _recorded_changes(session: Session, requests: Requests, commands: list[int]) -> Iterator[SetupChange]:
    """Yield the changes in the setup that the transcript records.

    Only answered requests are compared, because a retry may drop betas for one attempt.
    """
    in_effect: dict[int, dict[str, str]] = {}
    for row, values in session.index.setups.items():
        in_effect.setdefault(requests.first_from(row), {}).update(values)
    known: dict[str, str] = {}
    for position, values in in_effect.items():
        if 0 < position < len(requests):
            before, after = requests[position - 1], requests[position]
            # These parts depend on the model and on whether the run is headless, so they change along with those.
            is_implied = before.model != after.model or values.get("mode", known.get("mode")) != known.get("mode")
            asked = is_implied or any_between(commands, before.row, after.row)
            for part in PARTS:
                if part in values and known.get(part, values[part]) != values[part]:
                    yield SetupChange(after.row, part, known[part], values[part], asked)
        known |= values
