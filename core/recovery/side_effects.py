"""Finds a session's side effects outside its working files, such as commits and pushes, and how each one ended."""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import Literal, NamedTuple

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
from .git_output import (
    EffectState,
    MadeCommit,
    commits_made,
    commits_taken_back,
    folder_of,
    logged_commits,
    may_share_a_repository,
    push_state,
    pushed_branch,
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
MAY_STAND: tuple[EffectState, ...] = ("done", "no error", "unsure", "rebased")  # It may exist, and was not undone.
_REMARKS: dict[EffectState, str] = {
    "done": "",
    "no error": "no error is in the output, though its exit status is hidden",
    "unsure": "may not have succeeded",
    "in flight": "started, with no result: check whether it happened",
    "refused": "refused or failed, so not done",
    "partly refused": "git pushed some refs and rejected others",
    "amended": "replaced by an amend",
    "reset": "undone by git reset",
    "rebased": "a later rebase, reset or amend may have replaced it",
}
_MAX_UNCONFIRMED_AGE = 20  # A commit is looked for in later output until this many side effects have followed it.
_MAX_RETRY_AGE = 6
_MAX_ERROR_LINES = 3
_ONE_LINE_LOG = re.compile(r"\bgit\b.*\b(?:log|show|branch|cherry|reset)\b")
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
    branch: str = ""  # The branch that a commit was made on or that was pushed, if that is known.
    folder: str = ""  # Where the command ran.
    error: str = ""  # The line of the call's output that reports a refusal.
    title: str = ""  # The title that a pull request or an issue was given.
    logged_as: str = ""  # The hash that `git log` gave a commit with this subject, after a rebase or a reset.

    @property
    def remark(self) -> str:
        if not self.logged_as:
            return _REMARKS[self.state]
        if self.logged_as[:7] == self.commit[:7]:
            return "a rebase, reset or amend followed, and `git log` still showed it"
        return f"after a rebase, reset or amend, `git log` showed its subject as {self.logged_as}"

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
        elif call.possible_effects & (ShellEffect.EXTERNAL | ShellEffect.REWRITES_COMMITS) and was_run(session, call):
            _add_shell_effects(effects, session, call, row)
        if call.effect == Effect.SHELL and (waiting := _unconfirmed_commits(effects)):
            _confirm_commits(effects, waiting, session, call)
    return [effect for effect in effects if with_refused or effect.state != "refused"]


def _unconfirmed_commits(effects: list[SideEffect]) -> list[int]:
    """Return the positions of the recent commits whose hash is not known, or may have changed."""
    return [
        at
        for at in range(max(len(effects) - _MAX_UNCONFIRMED_AGE, 0), len(effects))
        if effects[at].category == "Commits"
        and (effects[at].state == "rebased" or (effects[at].state in MAY_STAND and not effects[at].commit))
    ]


def _confirm_commits(effects: list[SideEffect], waiting: list[int], session: Session, call: Call) -> None:
    """Give commits the hashes that a later `git log` shows."""
    if not _ONE_LINE_LOG.search(session.tool_use(call).target):
        return
    logged = logged_commits(session.content(call.result).output)
    for at in waiting:
        effect = effects[at]
        commit = logged.get(effect.what.removeprefix(f"{effect.commit} "))
        if commit and effect.state == "rebased":
            # A log in the call that rewrote the commit may have been printed first.
            is_old = commit[:7] == effect.commit[:7] and session.has_shell_effect(call, ShellEffect.REWRITES_COMMITS)
            effects[at] = effect if is_old else effect._replace(logged_as=commit)
        elif commit and not any(other.commit[:7] == commit[:7] for other in effects):
            effects[at] = effect._replace(state="done", what=f"{commit} {effect.what}", commit=commit)
        elif commit and effect.state != "done":  # A second attempt made it.
            effects[at] = effect._replace(state="refused")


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
        effects[standing[at]] = effects[standing[at]]._replace(
            state=state if is_count_certain else "rebased", logged_as=""
        )


def _add_commit(effects: list[SideEffect], made: MadeCommit, folder: str, row: int) -> None:
    if not made.amends:
        for at, effect in enumerate(effects[-_MAX_RETRY_AGE:], max(len(effects) - _MAX_RETRY_AGE, 0)):
            if (effect.category, effect.what) == ("Commits", made.subject) and effect.state in ("unsure", "no error"):
                effects[at] = effect._replace(state="refused")  # The model tried again, so that attempt had failed.
    elif made.state in MAY_STAND and (standing := _standing_commits(effects, folder, made.branch or None)):
        last = effects[standing[-1]]
        # During a rebase, the commit being amended may be any earlier one.
        is_certain = made.state == "done" and "detached" not in made.branch and not last.what.startswith("git rebase")
        effects[standing[-1]] = last._replace(state="amended" if is_certain else "rebased", logged_as="")
    what = f"{made.commit} {made.subject}".strip() or "git commit" + " --amend" * made.amends
    effects.append(SideEffect("Commits", what, row, made.state, made.commit, made.branch, folder))


def _standing_commits(effects: list[SideEffect], folder: str, branch: str | None) -> list[int]:
    """Return the positions of the commits that may still be on a branch. None is the latest commit's, and "" is any."""
    made = [
        at
        for at, each in enumerate(effects)
        if each.category == "Commits" and each.state in MAY_STAND and may_share_a_repository(each.folder, folder)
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
