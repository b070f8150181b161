"""Chooses the runs of tests, lints and builds that still say something about the work."""

import re
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ..model.check_results import Check, Result, find_check_result
from ..model.edits import FileEdit
from ..model.session import Session
from ..reader.columns import NONE
from ..recovery.git_output import folder_of
from ..shell.classify import Command
from ..shell.effects import REDIRECT, ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call

_MAX_RUNS_READ = 40
_MAX_RUNS_SHOWN = 6
_MAX_OUTDATED_RUNS = 3
_MAX_OUTDATED_AGE = 12  # runs
_MAX_EXTRA_FAILURES = 2
_RUNS_TESTS = re.compile(r"test|spec|e2e|verify|quality|(?:make|just|run) (?:check|ci)\b")
_SELECTS_TESTS = re.compile(r"-run|-k|-t|--filter.*|--grep|(?!\./\.\.\.$|tests?/?$).*[/.:].*")
_UNFINISHED: tuple[Result, ...] = ("unfinished", "cut off")


class Run(NamedTuple):
    call: Call
    check: Check

    @property
    def row(self) -> int:
        return self.call.row

    @property
    def is_test(self) -> bool:
        return bool(_RUNS_TESTS.search(self.check.command))

    @property
    def is_whole_suite(self) -> bool:
        tests = (each for each in self.check.commands if _RUNS_TESTS.search(each.syntax.text))
        return any(not any(map(_SELECTS_TESTS.fullmatch, each.arguments)) for each in tests)

    @property
    def only_compiles(self) -> bool:
        commands = (each for each in self.check.commands if each.program != "gofmt" or self.check.unformatted_file)
        return all({"build", "vet"}.intersection(each.subcommands) for each in commands)


class CheckHistory:
    def __init__(self, session: Session, calls: list[Call], edits: list[FileEdit]) -> None:
        self._session = session
        self._calls = calls
        self._edits = edits
        runs = (Run(call, check) for call in reversed(calls) if (check := find_check_result(session, call)))
        self.runs = list(islice(runs, _MAX_RUNS_READ))  # Newest first.

    def relevant(self, hooks_passed_at: int) -> list[Run]:
        """Return each different result of the code as it now is, other tools' last runs, and the last whole suite."""
        current, outdated = self._distinct_runs()
        timed_out = [run for run in outdated if run.check.result == "cut off"]
        recent = self.runs[:_MAX_OUTDATED_AGE]
        outdated = [run for run in outdated if run in recent and not self._is_superseded(run, hooks_passed_at)]
        shown = [*current, *outdated[:_MAX_OUTDATED_RUNS]][:_MAX_RUNS_SHOWN]
        failures = [run for run in current if run.check.state == "failed" and run not in shown]
        failures += timed_out
        suites = [run for run in self.runs if run.is_whole_suite and run.check.result not in _UNFINISHED]
        suite = [run for run in suites[:1] if not self._is_superseded(run, hooks_passed_at)]
        return list({run.call.id: run for run in (*shown, *failures[:_MAX_EXTRA_FAILURES], *suite)}.values())

    @property
    def failure(self) -> Run | None:
        """Return the last check if it failed, or else the last test run if that failed and nothing was edited since."""
        tests = [run for run in self.runs if run.is_test]
        candidates = [*self.runs[:1], *(run for run in tests[:1] if not self.edits_after(run.row))]
        return next((run for run in candidates if run.check.state == "failed"), None)

    @property
    def intermittent_failure(self) -> Run | None:
        """Return a test run that failed on the code as it now is, though the last one did not."""
        tests = [run for run in self.runs if run.is_test and run.row > self._last_change_row]
        failed = (run for run in tests[1:] if run.check.result in ("failed", "mixed") and not run.check.follows_changes)
        return None if self.failure else next(failed, None)

    def edits_after(self, row: int) -> list[FileEdit]:
        return [edit for edit in self._edits if edit.row > row]

    def _distinct_runs(self) -> tuple[list[Run], list[Run]]:
        """Return the runs since the last change, without repeats, and the earlier runs of tools not run since."""
        seen_tools: set[tuple[str, ...]] = set()
        seen_results: set[tuple[str, Result]] = set()
        current: list[Run] = []
        outdated: list[Run] = []
        for run in self.runs:
            folder = self._session.content(run.row).folder
            tools = {_tool_of(command, folder) for command in run.check.commands}
            result = (run.check.command, run.check.result)
            if run.row >= self._last_change_row and result not in seen_results:
                current.append(run)
            elif not tools <= seen_tools and result not in seen_results:
                outdated.append(run)
            seen_results.add(result)
            seen_tools |= set() if run.check.result in _UNFINISHED else tools
        return current, outdated

    def _is_superseded(self, run: Run, hooks_passed_at: int) -> bool:
        """Return whether the run failed and a fix then passed the hooks, or it only compiled and tests ran later."""
        if run.check.state == "failed" and any(edit.row < hooks_passed_at for edit in self.edits_after(run.row)):
            return True
        later = (each for each in self.runs if each.row > run.row and each.is_test)
        return run.only_compiles and any(each.check.result not in _UNFINISHED for each in later)

    @cached_property
    def _last_change_row(self) -> int:
        """Return the row of the last edit, or of the last command that may have made one."""
        last_edit = max((edit.row for edit in self._edits), default=NONE)
        later = (call for call in reversed(self._calls) if call.row > last_edit and call.effect == Effect.SHELL)
        lines = ((call.row, self._session.tool_use(call).command_line) for call in later)
        return next((row for row, line in lines if any(map(_may_edit, line.commands))), last_edit)


def _tool_of(command: Command, working_folder: str) -> tuple[str, ...]:
    """Return where a check ran and what it runs, such as `go test`, without the tests or files that it was given."""
    words = [word for word in command.syntax.words[1:] if not word.startswith("-")]
    is_own_script = bool(command.effects & ShellEffect.UNLISTED)
    script_words = (2 if words[:1] == ["run"] else 1) if is_own_script else 0  # "run lint:md", or "test.js"
    length = max(len(command.subcommands), script_words)
    return (folder_of(command, working_folder), command.program, *words[:length])


def _may_edit(command: Command) -> bool:
    if command.effects & ShellEffect.CHECK:
        return bool(command.effects & ShellEffect.CHANGES_FILES)
    is_script = command.program.startswith(("python", "node", "perl"))
    return is_script or (bool(command.effects & ShellEffect.CHANGES_FILES) and command.program not in (REDIRECT, "tee"))
