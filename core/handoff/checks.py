"""Describes how the latest tests, lints and builds ended, and which of them leave something to do."""

from collections.abc import Iterator
from itertools import pairwise

from ..model.background import BackgroundRun, background_logs, background_run
from ..model.check_output import CheckOutput
from ..model.check_results import Check, Result
from ..model.edits import FileEdit
from ..model.session import Session
from ..reader.columns import NONE
from ..recovery.outcomes import MAY_STAND, SideEffect
from ..redact.text import MASK, code_span, excerpt, quotation
from ..shell.effects import REDIRECT
from ..transcript.effect import Effect
from ..transcript.entry import Call
from .check_history import CheckHistory, Run
from .git_hooks import latest_hook_runs
from .tasks import originating_prompt
from .wording import line_of

_MAX_COMMAND_CHARS = 300
_MAX_WHOLE_LINE_CHARS = 200
_NOT_CODE = (".md", ".txt", ".yaml", ".yml")
_RESULTS: dict[Result, str] = {
    "passed": "passed",
    "failed": "failed",
    "unfinished": "has no result",
    "cut off": "timed out or was interrupted",
    "mixed": "has signs of both failure and success",
    "call failed": "ended in an error, which may not be the check's",
    "no tests": "may have run no tests",
    "exit 0 with errors": "exited with status 0",
    "shared": "has no certain result, as later commands share its output and its exit status",
    "errors": "printed what may be an error, and its exit status is hidden",
    "filtered": "has no certain result, as its output was filtered or cut",
    "filtered passes": "shows passes and no known sign of failure, but its output was filtered or cut",
    "silent": "printed nothing, and its exit status is hidden",
    "no errors": "shows no known sign of failure, but its exit status is hidden",
}


class Checks:
    def __init__(self, session: Session, tip: int, calls: list[Call], edits: list[FileEdit], effects: list[SideEffect]):
        self._session = session
        self._tip = tip
        self._calls = calls
        self._edits = edits
        self._hooks = latest_hook_runs(session, calls, effects)
        commits = (each for each in effects if each.category == "Commits" and each.state in MAY_STAND)
        self._last_commit_row = max((each.row for each in commits), default=NONE)
        self._history = CheckHistory(session, calls, edits)
        self._runs = self._history.runs
        self._failure = self._history.failure

    def lines(self) -> Iterator[str]:
        hooks = self._hooks
        runs = self._history.relevant(
            max((hook.row for hook in hooks if hook.has_passed and hook.ran_tests), default=NONE)
        )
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
        if self._history.edits_after(run.row):  # That is a fix, which the commit's own hooks may have checked.
            return ""
        return f"A check failed, and a commit came after it: {self._name(run)}."

    @property
    def intermittent_failure(self) -> str:
        if (run := self._history.intermittent_failure) is None:
            return ""
        return f"Tests printed a failure in {self._name(run)}. More tests ran after it, but tipwatch saw no edit."

    @property
    def unchecked_edits(self) -> list[FileEdit]:
        """Return the edits of code that came after the last check, in a session that does run checks."""
        rows = [*(run.row for run in self._runs[:1]), *(hook.row for hook in self._hooks if hook.has_passed)]
        edits = self._history.edits_after(max(rows)) if rows else []
        return [edit for edit in edits if not edit.use.target.endswith(_NOT_CODE)]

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

    def _describe(self, run: Run) -> str:
        check = run.check
        text = f"{self._subject(run)} {self._result_of(run)} ({self._line(run.call)})"
        if check.follows_changes:
            text += ", in a call that may have changed files first"
            text += ", perhaps to make it fail" * (check.state == "failed")
        text += self._what_followed(run.row)
        if check.state == "failed" and self._last_commit_row > run.row:
            text += "; a commit came later"
        text += "."
        return " ".join([text, *_evidence(check), *self._from_its_log(run)])

    def _from_its_log(self, run: Run) -> Iterator[str]:
        """Quote the runner's summary from a later look at the file that the output went to, before any other check."""
        logs = self._logs_of(run) if run.check.state == "unknown" else []
        end = min((other.row for other in self._runs if other.row > run.row), default=len(self._session.index))
        later = (call for call in reversed(self._calls) if logs and run.row < call.row < end and call.succeeded)
        for call in (call for call in later if any(log in self._session.tool_use(call).target for log in logs)):
            if summary := CheckOutput(self._session.content(call.result).output).summary:
                yield f"A later call that names its log ({self._line(call)}) shows {quotation(summary, 300)}"
                return

    def _logs_of(self, run: Run) -> list[str]:
        commands = self._session.tool_use(run.call).command_line.commands
        redirects = (
            after for each, after in pairwise(commands) if each in run.check.commands and after.program == REDIRECT
        )
        return [*(path for each in redirects for path in each.operands), *background_logs(self._session, run.call)]

    def _subject(self, run: Run) -> str:
        """Name a run by its whole command line if that is short, since its folder and its filters matter."""
        use = self._session.tool_use(run.call)
        line = use.target.strip()
        if len(line) <= _MAX_WHOLE_LINE_CHARS and "\n" not in line:
            return code_span(excerpt(line, _MAX_WHOLE_LINE_CHARS))
        return f"A call with {code_span(excerpt(run.check.command, _MAX_WHOLE_LINE_CHARS))}"

    def _result_of(self, run: Run) -> str:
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
        if edits := self._history.edits_after(row):
            is_prose = all(edit.use.target.endswith(".md") for edit in edits)
            return f"; {'Markdown' if is_prose else 'project'} files were edited after it"
        has_delegated = any(call.effect == Effect.DELEGATE and call.row > row for call in self._calls)
        return "; a subagent worked after it" * has_delegated

    def _name(self, run: Run) -> str:
        return f"{code_span(excerpt(run.check.command, _MAX_COMMAND_CHARS))} ({self._line(run.call)})"

    def _line(self, call: Call) -> str:
        return line_of(self._session, call.row)


def _evidence(check: Check) -> Iterator[str]:
    if check.unformatted_file:
        yield f"The formatter listed {code_span(excerpt(check.unformatted_file))} as not formatted."
    if check.warning_sign:
        yield f"One line of the output is {quotation(check.warning_sign, 140)}."
    if check.ending:
        yield f"The output {'includes' if check.is_followed_by_output else 'ends'}: {quotation(check.ending, 400)}"
