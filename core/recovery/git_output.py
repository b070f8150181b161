"""Works out what a git command did from its arguments, its exit status and what it printed."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, takewhile
from typing import NamedTuple

from ..reader.columns import NONE
from ..shell.classify import Command, CommandLine
from ..shell.effects import ShellEffect
from ..transcript.content import Content, ToolUse
from ..transcript.entry import Call
from ..transcript.tool_results import commits_in
from .outcomes import EffectState

_NOT_COMMITTED = re.compile(
    r"nothing (?:added )?to commit|no changes added to commit|Aborting commit|failed to write commit"
    r"|paths are ignored by one of your \.gitignore"
)
_COMMIT_FAILED = re.compile(r"(?m)^husky - (?:pre-commit|commit-msg) .*(?:failed|exited)|^FAILED: git commit")
_ERROR = re.compile(r"(?i)\b(?:fatal|errors?|fail\w{0,4}|conflict|rejected|denied|aborting)\b|<persisted-output>")
_UPDATED_REF = re.compile(r"(?m)^ ?[ +*] *(?:[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}|\[new \w+\]) +\S+ +-> (\S+)")
_LOGGED_COMMIT = re.compile(r"(?m)\b([0-9a-f]{7,40}) (?:\([^()\n]*\) )?(.+)$")
_PUSHED = re.compile(
    r"^ ?[ +*-]? *(?:[0-9a-f]{7,}\.{2,3}[0-9a-f]{7,}|\[new \w+\]) +\S+ +-> |^ - \[deleted\]|Everything up-to-date"
    r"|^branch '.*' set up to track",
    re.MULTILINE | re.IGNORECASE,
)
_NOT_PUSHED = re.compile(
    r"! \[(?:remote )?rejected\]|failed to push"
    r"|^hint: .*(?:git pull|fast-forward|Updates were rejected|remote counterpart)"
    r"|^fatal: (?:The current branch|The upstream|Could not read from|unable to access|Authentication|No configured)",
    re.MULTILINE,
)
_STEPS_BACK = re.compile(r"(?:HEAD|@)(?:~(\d*)|(\^+))")


_HOME = re.compile(r"^(?:(?:[A-Za-z]:)?/(?:Users|home)/[^/]+|/root|\$HOME)(?=/|$)")
_MAY_FAIL = ShellEffect.CHECK | ShellEffect.UNLISTED  # After one of these, `&&` may have skipped a command.
_COPIES_COMMITS = (("cherry-pick",), ("revert",))


class MadeCommit(NamedTuple):
    command: Command
    subject: str
    state: EffectState
    amends: bool
    commit: str = ""
    branch: str = ""


def commits_made(use: ToolUse, call: Call, result: Content) -> Iterator[MadeCommit]:
    line = use.command_line
    commands = line.having(ShellEffect.COMMIT)
    rewrites = line.having(ShellEffect.REWRITES_COMMITS)
    others = [each for each in rewrites if "--continue" in each.arguments or each.subcommands in _COPIES_COMMITS]
    printed = commits_in(result) if commands or others else []
    if others and not printed and not commands:
        yield from _unprinted_copies(others[-1], call, result.output)
    subjects = [_subject_of(command, use.target, commands[:at]) for at, command in enumerate(commands)]
    if len(printed) >= len(commands) or (printed and not all(subjects)):
        amends = len(commands) == 1 and "--amend" in commands[0].arguments
        makers = commands or others
        for at, (branch, commit, subject) in enumerate(printed):
            yield MadeCommit(makers[min(at, len(makers) - 1)], subject, "done", amends, commit, branch)
        return
    for command, subject in zip(commands, subjects, strict=True):
        amends = "--amend" in command.arguments
        if same := next((each for each in printed if each.subject == subject), None):
            yield MadeCommit(command, subject, "done", amends, same.hash, same.branch)
        else:
            yield MadeCommit(command, subject, _state_of_unprinted(command, line, call, result.output), amends)


def _unprinted_copies(command: Command, call: Call, output: str) -> Iterator[MadeCommit]:
    """Yield the commit of a cherry-pick, a revert or a continued rebase whose hash is not in the output."""
    makes_none = {"--abort", "--quit", "--skip", "--no-commit", "-n"}.intersection(command.arguments)
    if command.subcommands in _COPIES_COMMITS and not makes_none and call.succeeded and "CONFLICT" not in output:
        yield MadeCommit(command, command.syntax.text, "done" if command.syntax.sets_exit_status else "unsure", False)
    elif call.succeeded and rebased_branch(output):
        yield MadeCommit(command, "git rebase --continue", "done", amends=False)


def folder_of(command: Command, working_folder: str) -> str:
    """Return the folder in which a git command ran, with the user's home written as ~."""
    folder = working_folder.replace("\\", "/")
    options = command.syntax.words[: len(command.syntax.words) - len(command.arguments)]
    for step in (command.syntax.directory, *(value for option, value in pairwise(options) if option == "-C")):
        folder = step if step.startswith(("~", "$")) else posixpath.join(folder, step)
    return with_short_home(posixpath.normpath(folder))


def with_short_home(folder: str) -> str:
    return _HOME.sub("~", folder.replace("\\", "/"))


def may_share_a_repository(first: str, second: str) -> bool:
    """Return whether one folder contains the other."""
    return f"{first}/".startswith(f"{second}/") or f"{second}/".startswith(f"{first}/")


def logged_commits(output: str) -> dict[str, str]:
    """Return the hash of each commit in a one-line `git log`, by its subject. A shared subject identifies none."""
    hashes: dict[str, set[str]] = {}
    for commit, subject in _LOGGED_COMMIT.findall(output):
        hashes.setdefault(subject.rstrip(), set()).add(commit)
    return {subject: found.pop() for subject, found in hashes.items() if len(found) == 1}


def pushed_branch(command: Command, output: str) -> str:
    """Return the branch that a push names or, failing that, the only one that git says it updated. Otherwise ""."""
    named = [ref.rpartition(":")[2] for ref in command.operands[1:2] if ref != "HEAD" and "$" not in ref]
    updated = named or [ref for ref in _UPDATED_REF.findall(output) if not ref.startswith("origin/")]
    return updated[0] if len(set(updated)) == 1 else ""


def rebased_branch(output: str) -> str:
    found = re.search(r"Successfully rebased and updated refs/heads/(\S+)\.", output)
    return found[1] if found else ""


def _state_of_unprinted(command: Command, line: CommandLine, call: Call, output: str) -> EffectState:
    """Return how a commit ended whose hash is not in the output, as with `git commit -q`."""
    if call.result == NONE:
        return "in flight"
    if "background" in output[:80]:
        return "unsure"
    has_own_status = command.syntax.sets_exit_status
    if _COMMIT_FAILED.search(output) and len(line.having(ShellEffect.COMMIT)) == 1:
        return "refused"  # A wrapper around git may exit 0 all the same.
    push_was_run = _leads_to_a_push(command, line) and (_PUSHED.search(output) or _NOT_PUSHED.search(output))
    if (has_own_status and call.succeeded) or push_was_run:
        return "done"
    is_last = has_own_status and not any(each.effects for each in line.commands[line.commands.index(command) + 1 :])
    has_later_status = any(each.program == "git" and "status" in each.subcommands for each in line.commands)
    if is_last or (_NOT_COMMITTED.search(output) and not has_later_status):
        return "refused"
    return _state_with_hidden_status(command, line, call, output)


def _state_with_hidden_status(command: Command, line: CommandLine, call: Call, output: str) -> EffectState:
    """Tell a command that printed no error from one whose error may have been lost. A quiet git still prints errors."""
    later = line.commands[line.commands.index(command) + 1 :]
    filters = takewhile(lambda each: each.syntax.reads_pipe, later)
    is_visible = all(each.program in ("tail", "cat") for each in filters) and "||" not in command.syntax.followed_by
    is_visible &= not command.syntax.is_redirected
    earlier = line.commands[: line.commands.index(command)]
    is_visible &= not any(each.effects & _MAY_FAIL and "&&" in each.syntax.followed_by for each in earlier)
    is_quiet = {"-q", "-qm", "--quiet"}.intersection(command.arguments)
    return "no error" if call.succeeded and is_quiet and is_visible and not _ERROR.search(output) else "unsure"


def _leads_to_a_push(command: Command, line: CommandLine) -> bool:
    """Return whether a push later in the line runs only if this command succeeds."""
    later = line.commands[line.commands.index(command) + 1 :]
    is_chained = command.syntax.followed_by <= {"&&", "|"} and bool(later) and not later[0].syntax.reads_pipe
    return is_chained and any(each.effects & ShellEffect.PUSH for each in later)


def _subject_of(command: Command, line: str, earlier: Sequence[Command]) -> str:
    messages = (value for option, value in pairwise(command.arguments) if re.fullmatch(r"-[a-z]*m|--message", option))
    documents = re.findall(rf"{re.escape(command.syntax.text)}[ -]*<<.*\n(.+)", line)
    own_document = documents[sum(each.syntax.text == command.syntax.text for each in earlier) :]
    message = re.sub(r"\A\$\(cat <<.*\n", "", next(chain(messages, own_document), "")).strip()
    return "" if message.startswith("$") else message.partition("\n")[0]


def push_state(command: Command, line: CommandLine, call: Call, output: str) -> EffectState:
    is_only_push, is_only_command = len(line.having(ShellEffect.PUSH)) == 1, len(line.commands) == 1
    if command.syntax.sets_exit_status and call.succeeded:
        return "done"
    was_pushed, was_refused = _PUSHED.search(output), _NOT_PUSHED.search(output)
    if was_refused:
        return "unsure" if not is_only_push else "partly refused" if was_pushed else "refused"
    if was_pushed:
        return "done"
    commits = (each for each in line.having(ShellEffect.COMMIT) if _leads_to_a_push(each, line))
    never_ran = any(commits) and (_NOT_COMMITTED.search(output) or _COMMIT_FAILED.search(output))
    if (is_only_command or never_ran) and output.startswith("Exit code") and "timed out" not in output:
        return "refused"
    return _state_with_hidden_status(command, line, call, output)


def commits_taken_back(command: Command, hashes: list[str], *, succeeded: bool) -> dict[int, EffectState]:
    """Return what a reset or a rebase did to a branch's commits, by their positions in `hashes`, oldest first."""
    uncertain: dict[int, EffectState] = dict.fromkeys(range(len(hashes)), "rebased")
    if command.subcommands in _COPIES_COMMITS:
        return {}
    if command.subcommands != ("reset",):
        return {} if {"--abort", "--continue", "--quit"}.intersection(command.arguments) else uncertain
    has_mode = any(option in command.arguments for option in ("--soft", "--mixed", "--hard", "--keep"))
    target = command.operands[0] if len(command.operands) == 1 and "--" not in command.arguments else "HEAD"
    if steps := _STEPS_BACK.fullmatch(target):
        first = max(len(hashes) - (len(steps[2]) if steps[2] else int(steps[1] or 1)), 0)
    elif known := [at for at, each in enumerate(hashes) if each and len(target) > 6 and each[:7] == target[:7]]:
        first = known[-1] + 1
    else:
        return uncertain if has_mode and target != "HEAD" else {}
    return dict.fromkeys(range(first, len(hashes)), "reset" if succeeded else "rebased")
