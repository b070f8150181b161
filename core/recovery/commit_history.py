"""Keeps a list of side effects up to date as commits are made, amended, rebased, reset and seen in `git log`."""

from ..model.session import Session
from ..shell.classify import Command
from ..shell.effects import ShellEffect
from ..transcript.entry import Call
from .git_output import (
    MadeCommit,
    commits_taken_back,
    folder_of,
    logged_commits,
    may_share_a_repository,
    rebased_branch,
)
from .outcomes import MAY_STAND, SideEffect

_MAX_LOGGED_AGE = 20  # A commit is looked for in later output until this many side effects have followed it.
_MAX_RETRY_AGE = 6
_OTHER_HISTORY = frozenset({"--all", "-g", "--reflog", "--walk-reflogs"})  # These also list commits that are gone.


def compare_with_log(effects: list[SideEffect], session: Session, call: Call) -> None:
    """Give the recent commits the hashes that a call's one-line `git log` shows for their subjects."""
    recent = range(max(len(effects) - _MAX_LOGGED_AGE, 0), len(effects))
    standing = [at for at in recent if effects[at].category == "Commits" and effects[at].state in (*MAY_STAND, "reset")]
    if not standing or "log" not in session.tool_use(call).target:
        return
    line = session.tool_use(call).command_line
    logs = line.git_commands("log")
    if not logs or any(_OTHER_HISTORY.intersection(each.arguments) for each in logs):
        return
    folders = {folder_of(each, session.content(call.row).folder) for each in logs}
    logged = logged_commits(session.content(call.result).output)
    later = line.commands[line.commands.index(logs[0]) :]
    is_current = not any(each.effects & ShellEffect.REWRITES_COMMITS for each in later)
    for at in standing:
        effect = effects[at]
        commit = logged.get(effect.what.removeprefix(f"{effect.commit} "), "")
        if not commit or not all(may_share_a_repository(effect.folder, folder) for folder in folders):
            continue
        if effect.commit[:7] != commit[:7]:
            is_taken = any(other.commit.startswith(commit[:7]) for other in effects)
            effects[at] = _with_another_hash(effect, commit, is_taken=is_taken)
        elif is_current and (effect.state == "rebased" or (effect.state == "reset" and not logs[0].operands)):
            # A reset may have taken back other commits than it seemed to, if the user made some.
            effects[at] = effect._replace(state="rebased", logged_as=commit)


def _with_another_hash(effect: SideEffect, commit: str, *, is_taken: bool) -> SideEffect:
    """Return a commit as a log showed it. `is_taken` means that the hash belongs to another commit of the session."""
    if effect.state == "reset":
        return effect
    if effect.state == "rebased" or (effect.commit and not is_taken):
        return effect._replace(logged_as=commit)
    if is_taken:
        return effect if effect.state == "done" else effect._replace(state="refused")  # A second attempt made it.
    return effect._replace(state="done", what=f"{commit} {effect.what}", commit=commit)


def take_back_commits(effects: list[SideEffect], command: Command, folder: str, call: Call, output: str) -> None:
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


def add_commit(effects: list[SideEffect], made: MadeCommit, folder: str, row: int) -> None:
    if not made.amends:
        for at, effect in enumerate(effects[-_MAX_RETRY_AGE:], max(len(effects) - _MAX_RETRY_AGE, 0)):
            is_same = (effect.category, effect.what, effect.folder) == ("Commits", made.subject, folder)
            if is_same and effect.state in ("unsure", "no error"):
                effects[at] = effect._replace(state="refused")  # The model tried again, so that attempt had failed.
    elif made.state in MAY_STAND and (standing := _standing_commits(effects, folder, made.branch or None)):
        last = effects[standing[-1]]
        # During a rebase, the commit being amended may be any earlier one.
        is_certain = (
            made.state == last.state == "done"
            and "detached" not in made.branch
            and not last.what.startswith("git rebase")
        )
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
