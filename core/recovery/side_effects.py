"""Finds a session's side effects outside its working files, such as commits and pushes, and how each one ended."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile

from ..model.background import BackgroundRun, background_run
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.turns import calls_on, was_run
from ..reader.columns import NONE
from ..shell.classify import Command, CommandLine
from ..shell.effects import ShellEffect
from ..transcript.content import Content
from ..transcript.effect import Effect
from ..transcript.entry import Call
from ..transcript.tool_results import link_in
from .commit_history import add_commit, compare_with_log, take_back_commits
from .git_output import (
    commits_made,
    folder_of,
    push_state,
    pushed_branch,
)
from .outcomes import Category, EffectState, SideEffect

_CATEGORIES: dict[Category, int] = {
    "Pushes": ShellEffect.PUSH,
    "Pull requests and issues": ShellEffect.FORGE_POST | ShellEffect.FORGE_EDIT,
    "Releases and deploys": ShellEffect.DEPLOY,
    "Web writes": ShellEffect.WEB_WRITE,
}
_MAX_ERROR_LINES = 3
_DATA_OPTIONS = ("-f", "-F", "-d", "--field", "--raw-field", "--data")
_THROWAWAY_FOLDER = re.compile(r"/scratchpad\b|\bmktemp\b")  # Not all of /tmp, where a real clone may be.
_REFUSED = re.compile(
    r"^(?:fatal|error): |\(HTTP [45]\d\d\)|\bHTTP [45]\d\d:|^GraphQL: |already exists|create failed|is not mergeable"
    r"|^! .* already (?:closed|merged|open)|^ ! \[(?:remote )?rejected\]",
    re.MULTILINE,
)
_CERTAINLY_REFUSED = re.compile(
    r"is not mergeable|^could not create |^! .* already (?:closed|merged|open)", re.MULTILINE
)


def side_effects_on(
    family: SessionFamily, tip: int, fork: int = NONE, *, with_refused: bool = False
) -> list[SideEffect]:
    """Return the side effects on a branch from `fork` to `tip`, in order, including those of its subagents."""
    calls = calls_on(family.session, tip, fork)
    rows = {call.row for call in calls}.union(family.session.tree.path(tip, fork) if family.subagents else ())
    return side_effects_among(family, calls, rows, with_refused=with_refused)


def side_effects_among(
    family: SessionFamily, calls: list[Call], starting_rows: set[int], *, with_refused: bool = False
) -> list[SideEffect]:
    made = [(call.row, family.session, call) for call in calls]
    for row, subagent in family.started_on(sorted(starting_rows)):
        made += [(row, subagent.session, call) for call in subagent.session.index.calls]
    effects: list[SideEffect] = []
    for row, session, call in sorted(made, key=lambda each: each[0]):
        if call.effect in Effect.MCP_WRITES and (call.succeeded or call.result == NONE):
            what = _with_link(session.tool_use(call).summary, session.content(call.result))
            effects.append(SideEffect("MCP writes", what, row, "done" if call.succeeded else "in flight"))
        elif call.possible_effects & (ShellEffect.EXTERNAL | ShellEffect.REWRITES_COMMITS) and was_run(session, call):
            _add_shell_effects(effects, session, call, row)
        if call.effect == Effect.SHELL:
            compare_with_log(effects, session, call)
    return [effect for effect in effects if with_refused or effect.state != "refused"]


def _add_shell_effects(effects: list[SideEffect], session: Session, call: Call, row: int) -> None:
    use, result = session.tool_use(call), session.content(call.result)
    line = use.command_line
    if line.effects & ShellEffect.UNKNOWN and not line.commands and call.possible_effects & ShellEffect.EXTERNAL:
        effects.append(SideEffect("Commands that could not be parsed", use.target, row, "unsure"))
    working_folder = session.content(call.row).folder
    for command in line.having(ShellEffect.REWRITES_COMMITS) if call.result != NONE else ():
        take_back_commits(effects, command, folder_of(command, working_folder), call, result.output)
    background = background_run(session, call)
    for made in commits_made(use, call, result):
        folder = folder_of(made.command, working_folder)
        is_throwaway = _THROWAWAY_FOLDER.search(folder) and not _THROWAWAY_FOLDER.search(session.folder)
        if is_throwaway and not line.effects & ShellEffect.PUSH:
            continue  # It is a test of something, in a repository that was made for that.
        state = _state_in_background(made.command, background) if background else made.state
        add_commit(effects, made._replace(state=state), folder, row)
        if state in ("refused", "unsure"):
            effects[-1] = effects[-1]._replace(error=_error_in(result.output))
    for category in _CATEGORIES:
        for command, what, printed in _outcomes(category, line, call, result):
            state = _state_in_background(command, background) if background else printed
            effect = SideEffect(
                category,
                what,
                row,
                state,
                branch=pushed_branch(command, result.output) if category == "Pushes" else "",
                folder=folder_of(command, working_folder),
                error="" if state in ("done", "no error") else _error_in(result.output),
                title=_title_of(command) if category == "Pull requests and issues" else "",
            )
            effects.append(effect)


def _title_of(command: Command) -> str:
    return next((value for option, value in pairwise(command.arguments) if option in ("-t", "--title")), "")


def _error_in(output: str) -> str:
    """Return the line that reports a refusal or else, if the call failed, the start of what it printed."""
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    start = " ".join(lines[1 : 1 + _MAX_ERROR_LINES]) if output.startswith("Exit code") else ""
    return next(filter(_REFUSED.search, output.split("\n")), start).strip()


def _state_in_background(command: Command, run: BackgroundRun) -> EffectState:
    if run.exit_status is None and not run.is_stopped:
        return "in flight"
    return "done" if run.exit_status == 0 and command.syntax.sets_exit_status else "unsure"


def _outcomes(
    category: Category, line: CommandLine, call: Call, result: Content
) -> Iterator[tuple[Command, str, EffectState]]:
    commands = line.having(_CATEGORIES[category])
    for command in commands:
        what = _without_prose(command)
        state: EffectState
        if call.result == NONE:
            state = "in flight"
        elif "background" in result.output[:80]:
            state = "unsure"
        elif category == "Pushes":
            state = push_state(command, line, call, result.output)
        elif _REFUSED.search(result.output):
            has_failed = not call.succeeded or _CERTAINLY_REFUSED.search(result.output)
            state = "refused" if len(line.having(ShellEffect.EXTERNAL)) == 1 and has_failed else "unsure"
        elif call.succeeded:
            state = "done"
        else:
            state = "refused" if _has_failed_alone(command, line, result.output) else "unsure"
        if category == "Pull requests and issues" and len(commands) == 1 and state != "refused":
            what = _with_link(what, result)
        yield command, what, state


def _has_failed_alone(command: Command, line: CommandLine, output: str) -> bool:
    """Return whether a failed call shows that this command did nothing. A merge can fail after it has merged."""
    is_atomic = bool(command.effects & ShellEffect.FORGE_POST) and "merge" not in command.subcommands
    return is_atomic and command == line.commands[-1] and output.startswith("Exit code 1\n")


def _without_prose(command: Command) -> str:
    """Return a command without its titles, messages and bodies, and without the options that pass them."""
    kept = list(takewhile(re.compile(r"\w+=\w*").fullmatch, command.syntax.text.split()))  # such as HUSKY=0
    for word in command.syntax.words:
        if not re.search(r"\s", word):
            kept.append(word)
        elif kept and kept[-1] in _DATA_OPTIONS:  # Without its data, a request would read as a GET.
            kept.append("…")
        elif kept and kept[-1].startswith("-"):
            kept.pop()
    return " ".join(kept)


def _with_link(what: str, result: Content) -> str:
    return f"{link_in(result)} {what}".strip()
