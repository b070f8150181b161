"""Finds a session's side effects outside its working files, such as commits and pushes, and how each one ended."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Literal, NamedTuple

from ..model.background import BackgroundRun, background_run
from ..model.session import Session
from ..model.subagent import SessionFamily
from ..model.turns import calls_on
from ..reader.columns import NONE
from ..shell.classify import Command, CommandLine
from ..shell.effects import ShellEffect
from ..transcript.content import Content
from ..transcript.effect import Effect
from ..transcript.entry import Call, Outcome
from ..transcript.phrases import NOT_RUN
from ..transcript.tool_results import link_in
from .git_output import (
    EffectState,
    MadeCommit,
    commits_made,
    commits_taken_back,
    folder_of,
    logged_hash,
    may_share_a_repository,
    push_state,
    rebased_branch,
)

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
    "Pushes": ShellEffect.PUSH,
    "Pull requests and issues": ShellEffect.FORGE_POST | ShellEffect.FORGE_EDIT,
    "Releases and deploys": ShellEffect.DEPLOY,
    "Web writes": ShellEffect.WEB_WRITE,
}
_REMARKS: dict[EffectState, str] = {
    "done": "",
    "unsure": "may not have succeeded",
    "in flight": "started, with no result: check whether it happened",
    "refused": "refused or failed, so not done",
    "partly refused": "git pushed some refs and rejected others",
    "amended": "replaced by an amend",
    "reset": "undone by git reset",
    "rebased": "a later rebase, reset or amend may have replaced it",
}
_MAX_UNCONFIRMED_AGE = 6  # A commit is looked for in later output until this many side effects have followed it.
_MAX_ERROR_LINES = 3
_SCRATCH_FOLDER = re.compile(r"/scratchpad\b|\bmktemp\b")
_REFUSED = re.compile(
    r"^(?:fatal|error): |\(HTTP [45]\d\d\)|\bHTTP [45]\d\d:|^GraphQL: |already exists|create failed|is not mergeable"
    r"|^! .* already (?:closed|merged|open)|^ ! \[(?:remote )?rejected\]",
    re.MULTILINE,
)
_CERTAINLY_REFUSED = re.compile(
    r"is not mergeable|^could not create |^! .* already (?:closed|merged|open)", re.MULTILINE
)


class SideEffect(NamedTuple):
    category: Category
    what: str
    row: int  # The main session's index row of the call, or of the call that started the subagent.
    state: EffectState = "done"
    commit: str = ""
    branch: str = ""  # The branch that a commit was made on, if git printed it.
    folder: str = ""  # Where the command ran.
    error: str = ""  # The line of the call's output that reports a refusal.

    @property
    def remark(self) -> str:
        return _REMARKS[self.state]

    @property
    def described(self) -> str:
        return f"{self.what} ({self.remark})" if self.remark else self.what

    @property
    def name(self) -> str:
        """The hash or the link by which a text would mention it, or ""."""
        link = re.match(r"https://\S+/(\w+/\d+)", self.what)
        return self.commit[:7] or (link[1] if link else "")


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
        elif call.possible_effects & (ShellEffect.EXTERNAL | ShellEffect.REWRITES_COMMITS) and _was_run(session, call):
            _add_shell_effects(effects, session, call, row)
        if call.effect == Effect.SHELL and any(map(_is_unconfirmed_commit, effects[-_MAX_UNCONFIRMED_AGE:])):
            _confirm_commits(effects, session.content(call.result).output)
    return [effect for effect in effects if with_refused or effect.state != "refused"]


def _is_unconfirmed_commit(effect: SideEffect) -> bool:
    return effect.category == "Commits" and effect.state in ("done", "unsure") and not effect.commit


def _confirm_commits(effects: list[SideEffect], output: str) -> None:
    """Give the recent commits that printed no hash the one that a later `git log` shows."""
    for at in range(max(len(effects) - _MAX_UNCONFIRMED_AGE, 0), len(effects)):
        effect = effects[at]
        if _is_unconfirmed_commit(effect) and (commit := logged_hash(effect.what, output)):
            is_known = any(other.commit[:7] == commit[:7] for other in effects)  # A second attempt made it.
            effects[at] = effect._replace(
                state="refused" if is_known else "done", what=f"{commit} {effect.what}", commit=commit
            )


def _was_run(session: Session, call: Call) -> bool:
    if call.succeeded or call.result == NONE:
        return True
    return not call.outcome & Outcome.DENIED and not NOT_RUN.match(session.content(call.result).output)


def _add_shell_effects(effects: list[SideEffect], session: Session, call: Call, row: int) -> None:
    use, result = session.tool_use(call), session.content(call.result)
    line = use.command_line
    if line.effects & ShellEffect.UNKNOWN and not line.commands and call.possible_effects & ShellEffect.EXTERNAL:
        effects.append(SideEffect("Commands that could not be parsed", use.target, row, "unsure"))
    working_folder = session.content(call.row).folder
    for command in line.having(ShellEffect.REWRITES_COMMITS) if call.result != NONE else ():
        _take_back_commits(effects, command, folder_of(command, working_folder), call, result.output)
    background = background_run(session, call)
    for made in commits_made(use, call, result):
        folder = folder_of(made.command, working_folder)
        if _SCRATCH_FOLDER.search(folder) and not _SCRATCH_FOLDER.search(session.folder):
            continue  # It is a test of something, in a repository that was made for that.
        state = _state_in_background(made.command, background) if background else made.state
        _add_commit(effects, made._replace(state=state), folder, row)
        if state in ("refused", "unsure"):
            effects[-1] = effects[-1]._replace(error=_error_in(result.output))
    for category in _CATEGORIES:
        for command, what, printed in _outcomes(category, line, call, result):
            state = _state_in_background(command, background) if background else printed
            error = "" if state == "done" else _error_in(result.output)
            effects.append(
                SideEffect(category, what, row, state, folder=folder_of(command, working_folder), error=error)
            )


def _error_in(output: str) -> str:
    """Return the line that reports a refusal or else, if the call failed, the start of what it printed."""
    lines = [line.strip() for line in output.split("\n") if line.strip()]
    start = " ".join(lines[1 : 1 + _MAX_ERROR_LINES]) if output.startswith("Exit code") else ""
    return next(filter(_REFUSED.search, output.split("\n")), start).strip()


def _state_in_background(command: Command, run: BackgroundRun) -> EffectState:
    if run.exit_status is None and not run.is_stopped:
        return "in flight"
    return "done" if run.exit_status == 0 and command.syntax.sets_exit_status else "unsure"


def _take_back_commits(effects: list[SideEffect], command: Command, folder: str, call: Call, output: str) -> None:
    is_rebase = command.subcommands == ("rebase",)  # It may be of any branch, unless git names one.
    standing = _standing_commits(effects, folder, rebased_branch(output) if is_rebase else None)
    hashes = [effects[position].commit for position in standing]
    taken = commits_taken_back(command, hashes, succeeded=call.succeeded)
    # An entry that is named after its command, such as a continued rebase, may stand for several commits or for none.
    is_count_certain = all(
        effects[standing[at]].state == "done" and not effects[standing[at]].what.startswith("git ") for at in taken
    )
    for at, state in taken.items():
        effects[standing[at]] = effects[standing[at]]._replace(state=state if is_count_certain else "rebased")


def _add_commit(effects: list[SideEffect], made: MadeCommit, folder: str, row: int) -> None:
    if not made.amends:
        for at, effect in enumerate(effects[-_MAX_UNCONFIRMED_AGE:], max(len(effects) - _MAX_UNCONFIRMED_AGE, 0)):
            if (effect.category, effect.state, effect.what) == ("Commits", "unsure", made.subject):
                effects[at] = effect._replace(state="refused")  # The model tried again, so that attempt had failed.
    elif made.state in ("done", "unsure") and (standing := _standing_commits(effects, folder, made.branch or None)):
        last = effects[standing[-1]]
        # During a rebase, the commit being amended may be any earlier one.
        is_certain = made.state == "done" and "detached" not in made.branch and not last.what.startswith("git rebase")
        effects[standing[-1]] = last._replace(state="amended" if is_certain else "rebased")
    what = f"{made.commit} {made.subject}".strip() or "git commit" + " --amend" * made.amends
    effects.append(SideEffect("Commits", what, row, made.state, made.commit, made.branch, folder))


def _standing_commits(effects: list[SideEffect], folder: str, branch: str | None) -> list[int]:
    """Return the positions of the commits that may still be on a branch. None is the latest commit's, and "" is any."""
    made = [
        at
        for at, each in enumerate(effects)
        if each.category == "Commits"
        and each.state in ("done", "rebased", "unsure")
        and may_share_a_repository(each.folder, folder)
    ]
    if branch is None:
        branch = effects[made[-1]].branch if made else ""
    return [at for at in made if not branch or effects[at].branch in (branch, "")]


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
        else:
            state = "done" if call.succeeded else "unsure"
        if category == "Pull requests and issues" and len(commands) == 1 and state != "refused":
            what = _with_link(what, result)
        yield command, what, state


def _without_prose(command: Command) -> str:
    """Return a command without its titles, messages and bodies, and without the options that pass them."""
    kept = list(takewhile(re.compile(r"\w+=\w*").fullmatch, command.syntax.text.split()))  # such as HUSKY=0
    for word in command.syntax.words:
        if not re.search(r"\s", word):
            kept.append(word)
        elif kept and kept[-1].startswith("-"):
            kept.pop()
    return " ".join(kept)


def _with_link(what: str, result: Content) -> str:
    return f"{link_in(result)} {what}".strip()
