"""Finds a session's side effects outside its working files, such as commits and pushes, which must not be repeated."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.turns import calls_on
from ..reader.columns import NONE
from ..shell.classify import Command
from ..shell.effects import ShellEffect
from ..transcript.content import Content
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from ..transcript.tool_results import commits_in, link_in

Category = Literal[
    "Commits",
    "Pushes",
    "Pull requests and issues",
    "Releases and deploys",
    "Web writes",
    "MCP writes",
    "Commands that could not be parsed",
]
_CATEGORIES: dict[Category, int] = {
    "Commits": ShellEffect.COMMIT,
    "Pushes": ShellEffect.PUSH,
    "Pull requests and issues": ShellEffect.FORGE_POST | ShellEffect.FORGE_EDIT,
    "Releases and deploys": ShellEffect.DEPLOY,
    "Web writes": ShellEffect.WEB_WRITE,
}
_REFUSED = re.compile(
    r"! \[(?:remote )?rejected\]|^(?:fatal|error): |\(HTTP [45]\d\d\)|^GraphQL: |nothing to commit", re.MULTILINE
)


class SideEffect(NamedTuple):
    category: Category
    what: str
    row: int  # The main session's index row of the call, or of the call that started the subagent.
    is_certain: bool = True  # False if the call failed or was interrupted, but this command may still have run.
    commit: str = ""

    @property
    def described(self) -> str:
        return self.what if self.is_certain else f"{self.what} (may not have succeeded)"


def side_effects_on(family: SessionFamily, tip: int, fork: int = NONE) -> list[SideEffect]:
    """Return the side effects on a branch from `fork` to `tip`, in order, including those of its subagents."""
    calls = calls_on(family.session, tip, fork)
    rows = {call.row for call in calls}.union(family.session.tree.path(tip, fork) if family.subagents else ())
    return side_effects_among(family, calls, rows)


def side_effects_among(family: SessionFamily, calls: list[Call], starting_rows: set[int]) -> list[SideEffect]:
    found = [effect for call in calls for effect in _effects_of(family.session, call)]
    for row, subagent in family.by_row():
        subagent_calls = subagent.session.index.calls if row in starting_rows else []
        found += [effect._replace(row=row) for call in subagent_calls for effect in _effects_of(subagent.session, call)]
    return sorted(found, key=lambda effect: effect.row)


def _effects_of(session: Session, call: Call) -> Iterator[SideEffect]:
    if call.effect in Effect.MCP_WRITES and call.succeeded:
        what = _with_link(session.tool_use(call).summary, session.content(call.result))
        yield SideEffect("MCP writes", what, call.row)
    elif call.possible_effects & ShellEffect.EXTERNAL and not call.outcome & Outcome.DENIED:
        use = session.tool_use(call)
        line = use.command_line
        if line.effects & ShellEffect.UNKNOWN and not line.commands:
            yield SideEffect("Commands that could not be parsed", use.target, call.row, is_certain=False)
        for category, effects in _CATEGORIES.items():
            if commands := line.having(effects):
                yield from _outcomes(category, commands, call, session.content(call.result))


def _outcomes(category: Category, commands: list[Command], call: Call, result: Content) -> Iterator[SideEffect]:
    if category == "Commits" and (commits := commits_in(result)):
        yield from (SideEffect(category, f"{commit} {subject}", call.row, commit=commit) for commit, subject in commits)
        return
    was_refused = _REFUSED.search(result.output) is not None
    is_certain = call.succeeded and not was_refused and "background" not in result.output[:80]
    if not is_certain and (category == "Commits" or (len(commands) == 1 and was_refused)):
        return
    for command in commands:
        if category == "Commits":  # The output names no commit, so only the exit status can confirm it.
            is_certain = command.syntax.sets_exit_status
        what = _without_prose(command)
        if category == "Pull requests and issues" and len(commands) == 1:
            what = _with_link(what, result)
        yield SideEffect(category, what, call.row, is_certain)


def _without_prose(command: Command) -> str:
    """Return a command without its titles, messages and bodies, and without the options that pass them."""
    kept: list[str] = []
    for word in command.syntax.words:
        if not re.search(r"\s", word):
            kept.append(word)
        elif kept and kept[-1].startswith("-"):
            kept.pop()
    return " ".join(kept)


def _with_link(what: str, result: Content) -> str:
    return f"{link_in(result)} {what}".strip()
