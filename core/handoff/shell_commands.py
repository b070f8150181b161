"""Describes what the model's shell commands left behind: changed files, stashes and running processes."""

import posixpath
import re
from collections.abc import Iterator

from ..model.background import MAX_ROWS_SEARCHED, BackgroundRun, background_run
from ..model.check_output import CheckOutput
from ..model.session import Session
from ..model.workspace import Workspace
from ..reader.columns import NONE
from ..recovery.git_output import folder_of, rebased_branch, with_short_home
from ..redact.text import code_span, excerpt, quotation
from ..shell.classify import Command, CommandLine
from ..shell.effects import REDIRECT, ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call
from .wording import line_of

_MAX_SHELL_CHANGES = 5
_NAMED_CHANGES = ShellEffect.DELETES_FILES | ShellEffect.WRITES_FILES | ShellEffect.WRITES_LAST_FILE
_MAX_DETACHED_AGE = 200  # rows. Nothing reports the end of a detached process, so only a recent one is named.
_STOPS_A_PROCESS = re.compile(r"\b(?:p?kill|killall|docker (?:compose )?(?:stop|rm|down))\b")
_STASH = re.compile(r"git (?:-C \S+ )?stash\b ?([a-z]*)")
_RESETS = re.compile(r"git (?:-C \S+ )?(?:reset --hard|worktree remove|(?:rebase|merge) (?!--continue))")


class ShellCommands:
    def __init__(self, session: Session, calls: list[Call], workspace: Workspace) -> None:
        self._session = session
        self._calls = calls
        self._workspace = workspace

    def changes_since(self, last_commit: int) -> Iterator[str]:
        for call, command in list(self._resets())[-3:]:
            output = self._session.content(call.result).output
            outcome = ", and git reported a conflict" * (call.row > last_commit and "CONFLICT" in output)
            if command.subcommands == ("rebase",) and rebased_branch(output):
                outcome = ", and git reported a successful rebase"
            yield f"- The model {self._issued(call, command)}{outcome}."
        if (row := self._last_stash_kept()) != NONE:
            yield f"- The model ran `git stash` ({self._line(row)}). Look for it in `git stash list`."
        changes = [(call, each) for call in self._calls if call.row > last_commit for each in self._changes_in(call)]
        for call, command in changes[-_MAX_SHELL_CHANGES:]:
            yield f"- The model {self._issued(call, command)}, and made no commit after it."

    def _issued(self, call: Call, command: Command) -> str:
        """Name a command without saying that it ran: `&&` may have skipped it, or a hook replaced it."""
        folder = folder_of(command, self._session.content(call.row).folder)
        is_own = folder in (".", with_short_home(self._session.folder))
        place = "" if is_own else f" in {code_span(excerpt(folder, 100))}"
        return f"issued {code_span(excerpt(command.syntax.text, 160))}{place} ({self._line(call.row)})"

    def unfinished(self) -> Iterator[str]:
        """Describe the commands that were recently sent to the background or detached, and may still be running."""
        end = len(self._session.index)
        for call in self._calls:
            if call.effect != Effect.SHELL or call.row < end - MAX_ROWS_SEARCHED:
                continue
            if background_run(self._session, call) == BackgroundRun(None):
                command = code_span(excerpt(self._session.tool_use(call).target, 160))
                where = self._line(call.row) + "; a later command may have stopped it" * self._stops_a_process_after(
                    call.row
                )
                yield f"This was sent to the background, and no exit status is recorded: {command} ({where})."
            elif call.succeeded and call.row > end - _MAX_DETACHED_AGE and not self._stops_a_process_after(call.row):
                for detached in _detached_in(self._session.tool_use(call).command_line)[-2:]:
                    yield self._detached(call, detached)

    def _stops_a_process_after(self, row: int) -> bool:
        later = (call for call in self._calls if call.row > row and call.effect == Effect.SHELL)
        return any(_STOPS_A_PROCESS.search(self._session.tool_use(call).target) for call in later)

    def _detached(self, call: Call, command: str) -> str:
        ending = CheckOutput(self._session.content(call.result).output).ending
        printed = f" The call's output ends: {quotation(ending, 200)}" if ending else ""
        named = f"{code_span(excerpt(command, 500))} ({self._line(call.row)})"
        return f"This was started detached. Check whether it has ended: {named}.{printed}"

    def _resets(self) -> Iterator[tuple[Call, Command]]:
        """Yield the commands that reset, rebased or merged a branch, or removed a worktree."""
        for call in self._calls:
            if call.effect == Effect.SHELL and call.succeeded and _RESETS.search(self._session.tool_use(call).target):
                commands = self._session.tool_use(call).command_line.commands
                yield from ((call, each) for each in commands if _RESETS.match(each.syntax.text))

    def _last_stash_kept(self) -> int:
        """Return the row of the last stash that no `git stash pop`, `apply` or `drop` matches, or NONE."""
        stashes: list[int] = []
        for call in self._calls:
            if call.succeeded and self._session.has_shell_effect(call, ShellEffect.DISCARDS_EDITS):
                for command in self._session.tool_use(call).command_line.commands:
                    action = _STASH.match(command.syntax.text)
                    if action and action[1] in ("pop", "apply", "drop"):
                        del stashes[-1:]
                    elif action and action[1] in ("", "push", "save"):
                        stashes.append(call.row)
        return stashes[-1] if stashes else NONE

    def deletions_in(self, call: Call) -> list[str]:
        """Describe a call's deletions, unless the same call also writes a file, which may replace the deleted one."""
        changes = list(self._changes_in(call))
        only_deletes = all(each.effects & ShellEffect.DELETES_FILES for each in changes)
        return [self._issued(call, each) for each in changes if only_deletes]

    def _changes_in(self, call: Call) -> Iterator[Command]:
        if call.succeeded and self._session.has_shell_effect(call, _NAMED_CHANGES):
            for command in self._session.tool_use(call).command_line.having(_NAMED_CHANGES):
                paths = (posixpath.join(command.syntax.directory, path) for path in command.operands[-1:])
                if command.program != REDIRECT and any(map(self._workspace.is_lasting, paths)):
                    yield command

    def _line(self, row: int) -> str:
        return line_of(self._session, row)


def _detached_in(line: CommandLine) -> list[str]:
    """Return the commands that a line leaves running, with `&` or as a container."""
    if any(command.program in ("wait", "kill") for command in line.commands[1:]):
        return []
    # Every command before an `&` counts as followed by it, so only the last one is certainly detached.
    detached = [each for each in line.commands if "&" in each.syntax.followed_by][-1:]
    containers = [each.syntax.text for each in line.commands if each.program == "docker" and "-d" in each.arguments]
    return [*(_with_log_file(each, line) for each in detached), *containers]


def _with_log_file(command: Command, line: CommandLine) -> str:
    """Return a command as it was written, with the file that its output goes to."""
    following = line.commands[line.commands.index(command) + 1 :][:1]
    redirects = (word for each in following if each.program == REDIRECT for word in each.syntax.words)
    return " ".join([command.syntax.text, *redirects])
