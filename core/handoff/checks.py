"""Chooses the tests, lints and builds that still say something about the work, and describes how each one ended."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..model.background import BackgroundRun, background_run
from ..model.check_results import Check, Result, find_check_result
from ..model.edits import FileEdit
from ..model.session import Session
from ..reader.columns import NONE
from ..recovery.git_output import folder_of
from ..recovery.outcomes import MAY_STAND, SideEffect
from ..redact.text import MASK, code_span, excerpt, quotation
from ..shell.classify import Command
from ..shell.effects import REDIRECT, ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call
from .git_hooks import latest_hook_runs
from .tasks import originating_prompt
from .wording import line_of

_MAX_RUNS_READ = 40
_MAX_RUNS_SHOWN = 6
_MAX_OUTDATED_RUNS = 4
_MAX_EXTRA_FAILURES = 2
_MAX_COMMAND_CHARS = 300
_MAX_WHOLE_LINE_CHARS = 200
_RUNS_TESTS = re.compile(r"test|spec|e2e|verify|quality|(?:make|just|run) (?:check|ci)\b")
_RESULTS: dict[Result, str] = {
    "passed": "passed",
    "failed": "failed",
    "unfinished": "has no result",
    "cut off": "timed out or was interrupted",
    "mixed": "has signs of both failure and success",
    "call failed": "ended in an error, which may not be the check's",
    "no tests": "may have run no tests",
    "exit 0 with errors": "exited with status 0",
    "errors": "printed what may be an error, and its exit status is hidden",
    "filtered": "has no certain result, as its output was filtered or cut",
    "filtered passes": "shows passes and no known sign of failure, but its output was filtered or cut",
    "silent": "printed nothing, and its exit status is hidden",
    "no errors": "shows no known sign of failure, but its exit status is hidden",
}


class _Run(NamedTuple):
    call: Call
    check: Check

    @property
    def row(self) -> int:
        return self.call.row


class Checks:
    def __init__(self, session: Session, tip: int, calls: list[Call], edits: list[FileEdit], effects: list[SideEffect]):
        self._session = session
        self._tip = tip
        self._calls = calls
        self._edits = edits
        self._effects = effects
        commits = (each for each in effects if each.category == "Commits" and each.state in MAY_STAND)
        self._last_commit_row = max((each.row for each in commits), default=NONE)
        runs = (_Run(call, check) for call in reversed(calls) if (check := find_check_result(session, call)))
        self._runs = list(islice(runs, _MAX_RUNS_READ))  # Newest first.

    def lines(self) -> Iterator[str]:
        hooks = latest_hook_runs(self._session, self._calls, self._effects)
        # A failure is of no more interest once a fix has gone through the hooks.
        settled = max((hook.row for hook in hooks if hook.has_passed), default=NONE)
        runs = (run for run in self._relevant_runs() if not self._is_fixed_before(run, settled))
        described = [(run.row, self._describe(run)) for run in runs]
        described += [(hook.row, f"{hook.what}{self._what_followed(hook.row)}.{hook.evidence}") for hook in hooks]
        if described:
            yield "\nSome of the latest checks, newest first:\n"
            yield from (f"- {text}" for _, text in sorted(described, reverse=True))
        elif self._edits:
            yield "\nNo test, lint or build that tipwatch recognises was run, unless by a subagent or a git hook."

    @property
    def open_failure(self) -> str:
        if (run := self._failure) is None:
            return ""
        if self._last_commit_row <= run.row:
            return f"The last {'check' if run is self._runs[0] else 'test run'} failed: {self._name(run)}."
        if self._is_edited_after(run.row):  # That is a fix, which the commit's own hooks may have checked.
            return ""
        return f"A check failed, and a commit came after it: {self._name(run)}."

    @property
    def intermittent_failure(self) -> str:
        """Name a test run that failed on the code as it now is, though the last one did not."""
        last_change = self._last_change_row()
        runs = [run for run in self._runs if run.row > last_change and _RUNS_TESTS.search(run.check.command)]
        failed = (run for run in runs[1:] if run.check.result in ("failed", "mixed") and not run.check.follows_changes)
        if self._failure or (run := next(failed, None)) is None:
            return ""
        return f"Tests printed a failure in {self._name(run)}. More tests ran after it, but tipwatch saw no edit."

    @property
    def unfinished(self) -> str:
        """Name the session's last check if the last turn sent it to the background, and its end is not recorded."""
        if not self._runs or self._runs[0].row < originating_prompt(self._session, self._tip):
            return ""
        is_running = background_run(self._session, self._runs[0].call) == BackgroundRun(None)
        return self._name(self._runs[0]) if is_running else ""

    @property
    def command_to_rerun(self) -> str:
        """Return a failed check's whole command, if nothing that came later suggests that it was settled."""
        if self._failure is None or self._last_commit_row > self._failure.row:
            return ""
        command = self._failure.check.rerun
        shown = excerpt(command, _MAX_COMMAND_CHARS)
        return code_span(shown) if command and shown == command and MASK not in shown else ""

    @property
    def _failure(self) -> _Run | None:
        """Return the last check if it failed, or else the last test run if that failed and nothing was edited since."""
        test = next((run for run in self._runs if _RUNS_TESTS.search(run.check.command)), None)
        candidates = [*self._runs[:1], *([test] if test and not self._is_edited_after(test.row) else [])]
        return next((run for run in candidates if run.check.state == "failed"), None)

    def _relevant_runs(self) -> list[_Run]:
        """Return each tool's last finished run, and each different result that the code got in its final state."""
        last_change = self._last_change_row()
        seen_tools: set[tuple[str, ...]] = set()
        seen_results: set[tuple[str, Result]] = set()
        current: list[_Run] = []
        outdated: list[_Run] = []
        for run in self._runs:
            folder = self._session.content(run.row).folder
            tools = {_tool_of(command, folder) for command in run.check.commands}
            result = (run.check.command, run.check.result)
            if run.row >= last_change and result not in seen_results:
                current.append(run)
            elif not tools <= seen_tools and result not in seen_results:
                outdated.append(run)
            seen_results.add(result)
            seen_tools |= set() if run.check.result in ("unfinished", "cut off") else tools
        failures = [run for run in current[_MAX_RUNS_SHOWN:] if run.check.state == "failed"]
        return [*(current + outdated[:_MAX_OUTDATED_RUNS])[:_MAX_RUNS_SHOWN], *failures[:_MAX_EXTRA_FAILURES]]

    def _last_change_row(self) -> int:
        """Return the row of the last edit, or of the last command that may have made one."""
        last_edit = max((edit.row for edit in self._edits), default=NONE)
        later = (call for call in reversed(self._calls) if call.row > last_edit and call.effect == Effect.SHELL)
        lines = ((call.row, self._session.tool_use(call).command_line) for call in later)
        return next((row for row, line in lines if any(map(_may_edit, line.commands))), last_edit)

    def _is_fixed_before(self, run: _Run, row: int) -> bool:
        return run.check.state == "failed" and any(run.row < edit.row < row for edit in self._edits)

    def _describe(self, run: _Run) -> str:
        check = run.check
        text = f"{self._subject(run)} {self._result_of(run)} ({self._line(run.call)})"
        if check.follows_changes:
            text += ", in a call that may have changed files first"
            text += ", perhaps to make it fail" * (check.state == "failed")
        text += self._what_followed(run.row)
        if check.state == "failed" and self._last_commit_row > run.row:
            text += "; a commit came later"
        text += "."
        if check.warning_sign:
            text += f" One line of the output is {quotation(check.warning_sign, 140)}."
        whose = "The output, which may be from a later command," if check.is_followed_by_output else "The output"
        return f"{text} {whose} ends: {quotation(check.ending, 400)}" if check.ending else text

    def _subject(self, run: _Run) -> str:
        """Name a run by its whole command line if that is short, since its folder and its filters matter."""
        use = self._session.tool_use(run.call)
        line = use.target.strip()
        if len(line) <= _MAX_WHOLE_LINE_CHARS and "\n" not in line:
            return code_span(excerpt(line, _MAX_WHOLE_LINE_CHARS))
        return f"A call with {code_span(excerpt(run.check.command, _MAX_WHOLE_LINE_CHARS))}"

    def _result_of(self, run: _Run) -> str:
        background = background_run(self._session, run.call)
        if background is None:
            is_one_of_several = run.check.result == "failed" and len(run.check.commands) > 1
            return "had a failure in at least one of its checks" if is_one_of_several else _RESULTS[run.check.result]
        if background.is_stopped:
            return "was sent to the background, and was stopped"
        if background.exit_status is None:
            return "was sent to the background, and no exit status is recorded"
        whose = "" if run.check.sets_exit_status else ", which may be that of another command in the call"
        return f"ran in the background, and ended with exit status {background.exit_status}{whose}"

    def _what_followed(self, row: int) -> str:
        if self._is_edited_after(row):
            is_prose = all(edit.use.target.endswith(".md") for edit in self._edits if edit.row > row)
            return f"; {'Markdown' if is_prose else 'project'} files were edited after it"
        has_delegated = any(call.effect == Effect.DELEGATE and call.row > row for call in self._calls)
        return "; a subagent worked after it" * has_delegated

    def _is_edited_after(self, row: int) -> bool:
        return any(edit.row > row for edit in self._edits)

    def _name(self, run: _Run) -> str:
        return f"{code_span(excerpt(run.check.command, _MAX_COMMAND_CHARS))} ({self._line(run.call)})"

    def _line(self, call: Call) -> str:
        return line_of(self._session, call.row)


def _tool_of(command: Command, working_folder: str) -> tuple[str, ...]:
    """Return where a check ran and what it runs, such as `go test`, without the tests or files that it was given."""
    words = [word for word in command.syntax.words[1:] if not word.startswith("-")]
    is_own_script = bool(command.effects & ShellEffect.UNLISTED)
    length = max(len(command.subcommands), is_own_script + ("run" in words[:1]))
    return (folder_of(command, working_folder), command.program, *words[:length])


def _may_edit(command: Command) -> bool:
    if command.effects & ShellEffect.CHECK:
        return bool(command.effects & ShellEffect.CHANGES_FILES)
    is_script = command.program.startswith(("python", "node", "perl"))
    return is_script or (bool(command.effects & ShellEffect.CHANGES_FILES) and command.program not in (REDIRECT, "tee"))
