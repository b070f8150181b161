"""Quotes what git, CI and the pull request last reported to the model. It stands in for asking them now."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..model.background import background_run
from ..model.session import Session
from ..model.turns import was_run
from ..model.workspace import is_scratch_path
from ..reader.columns import NONE
from ..recovery.git_output import folder_of, with_short_home
from ..recovery.outcomes import SideEffect
from ..redact.text import code_span, excerpt, quotation
from ..shell.classify import Command, CommandLine
from ..shell.effects import ShellEffect
from ..transcript.content import text_in
from ..transcript.effect import Effect
from ..transcript.entry import Call
from .wording import line_of, quote_ending

_MAX_STATUS_LINES = 12
_LAST_COMMANDS = 3
_MAX_PULL_REQUESTS = 4
_MAX_CI_CHARS = 400
_NUMBER = re.compile(r"\b\d+\b")
_STATUS_LINE = re.compile(
    r"(?m)^(?:(?:On branch|Your branch|HEAD detached|nothing to commit|Untracked files|Unmerged paths).*"
    r"|\t(?:modified|new file|deleted|renamed|both modified): .*|(?:[MADRU][ MADU]| [MAD]|\?\?) \S+(?: -> \S+)?)$"
)
_SUMMARY_LINES = {"status": _STATUS_LINE, "diff": re.compile(r"(?m)^ ?\S+ +\| +\d+")}
_PULL_REQUEST_STATE = re.compile(r"(?m)(?:\bstate\W{1,4}|^)(MERGED|CLOSED|OPEN)\b")
_REPORTED_PUSH = re.compile(r"(?m)^\W{0,4}Pushed \S.*")
_LOG_LINE = re.compile(r"(?m)^[ *]*[0-9a-f]{7,40} \S.*")
_ASKS_FOR_CI = re.compile(r"\bgh (?:pr checks|run (?:view|watch|list))|statusCheckRollup|check-runs")
_CI_JOB = re.compile(r"(?m)^([^\t\n]+)\t(pass|fail|pending|skipping|cancel)\t")
_CHANGES_STATUS = ShellEffect.COMMIT | ShellEffect.PUSH | ShellEffect.CHANGES_FILES | ShellEffect.REWRITES_COMMITS


class Report(NamedTuple):
    row: int
    command: Command
    text: str = ""
    is_unsettled: bool = False  # For CI: a job had failed, or was still running.


class LastReports:
    def __init__(self, session: Session, calls: list[Call]) -> None:
        self._session = session
        self._all_calls = calls
        finished = (call for call in reversed(calls) if call.effect == Effect.SHELL and call.result != NONE)
        self._calls = [call for call in finished if was_run(session, call)]

    def git_status(self, since: int) -> Report | None:
        """Return what `git status` or `git diff --stat` last printed in the session's folder, if that still holds."""
        for call, line, output in self._newest_first(since):
            for command in reversed(line.commands):
                if command.effects & _CHANGES_STATUS:
                    return None
                if _is_git_status(command) and self._is_in_own_folder(command, call):
                    is_repeated = sum(each.subcommands == command.subcommands for each in line.commands) > 1
                    lines = [] if is_repeated else _SUMMARY_LINES[command.subcommands[0]].findall(output)
                    return Report(call.row, command, " … ".join(lines[:_MAX_STATUS_LINES])) if lines else None
        return None

    def git_log(self, since: int) -> Report | None:
        """Return the last one-line log of several commits."""
        for call, line, output in self._newest_first(since):
            logs = [each for each in line.commands if each.program == "git" and each.subcommands == ("log",)]
            if len(logs) == 1 and len(commits := _LOG_LINE.findall(output)) > 1:
                return Report(call.row, logs[0], "\n".join(commits[:_MAX_STATUS_LINES]))
        return None

    def last_folder(self) -> str:
        """Return where the model went with `cd` or `git -C` in its last few commands, or ""."""
        for call, line, _ in islice(self._newest_first(NONE), _LAST_COMMANDS):
            if commands := [each for each in line.commands if each.program == "git" or each.syntax.directory]:
                folder = folder_of(commands[0], self._session.content(call.row).folder)
                return "" if is_scratch_path(folder) else folder
        return ""

    def may_have_watched_ci(self, since: int) -> bool:
        """Return whether a later call asks for CI results in a way whose output is not read here, as a monitor does."""
        later = (
            self._session.tool_use(call)
            for call in self._all_calls
            if call.row > since and was_run(self._session, call)
        )
        return any(_ASKS_FOR_CI.search(text_in(use.arguments, "command")) for use in later)

    def push_by_another_tool(self, since: int) -> Report | None:
        for call, line, output in self._newest_first(since):
            others = line.having(ShellEffect.UNLISTED)
            if others and (pushed := _REPORTED_PUSH.search(output)) and "Pushed" not in self._command_text(call):
                return Report(call.row, others[0], output[pushed.start() :])
        return None

    def pull_request_states(self, changes: list[SideEffect], own: str) -> list[str]:
        """Give the last state seen of the branch's pull request, and of those whose numbers are in `own`."""
        states: dict[str, str] = {}
        for call, line, output in self._newest_first(NONE):
            views = line.having(ShellEffect.READS_REMOTE)
            found = _PULL_REQUEST_STATE.findall(output) if len(views) == 1 and "pr" in views[0].subcommands else []
            number = next((word for view in views for word in view.operands[:1] if word.isdigit()), "")
            if len(found) == 1 and (not number or number in _NUMBER.findall(own)):
                later = (_NUMBER.findall(each.what) for each in changes if each.row > call.row)
                is_outdated = any(not number or not numbers or number in numbers for numbers in later)
                text = f"- {self.name(Report(call.row, views[0]))} gave the state {found[0]}."
                states.setdefault(number, "" if is_outdated else text)
        return list(filter(None, states.values()))[:_MAX_PULL_REQUESTS]

    def ci_results(self) -> Report | None:
        """Return the last look at CI. An earlier one is never given in its place, as a job may have ended since."""
        for call, line, output in self._newest_first(NONE):
            if reads := line.having(ShellEffect.READS_CI):
                if background_run(self._session, call):
                    return Report(call.row, reads[-1], "It ran in the background, so its output is not quoted here.")
                is_quotable = output.strip() and not _reads_a_log(reads[-1])
                is_unsettled = any(state in ("fail", "pending") for state in dict(_CI_JOB.findall(output)).values())
                return Report(call.row, reads[-1], _quote_ci(reads[-1], output) if is_quotable else "", is_unsettled)
        return None

    def name(self, report: Report) -> str:
        return f"{code_span(excerpt(report.command.syntax.text, 120))} ({line_of(self._session, report.row)})"

    def _newest_first(self, since: int) -> Iterator[tuple[Call, CommandLine, str]]:
        for call in self._calls:
            if call.row >= since:
                yield call, self._session.tool_use(call).command_line, self._session.content(call.result).output

    def _command_text(self, call: Call) -> str:
        return self._session.tool_use(call).target

    def _is_in_own_folder(self, command: Command, call: Call) -> bool:
        return folder_of(command, self._session.content(call.row).folder) == with_short_home(self._session.folder)


def _is_git_status(command: Command) -> bool:
    is_summary = command.subcommands == ("status",) or (command.subcommands, command.arguments) == (
        ("diff",),
        ("--stat",),
    )
    return command.program == "git" and is_summary and not command.operands


def _reads_a_log(command: Command) -> bool:
    return any(word.startswith("--log") for word in command.arguments)


def _quote_ci(command: Command, output: str) -> str:
    """Quote the table of `gh pr checks`, with the jobs that did not pass first, or else some of the output."""
    jobs = dict(_CI_JOB.findall(output))  # With --watch, the table is printed again and again.
    if not jobs and "list" in command.subcommands:  # The newest run comes first.
        return f"The output begins: {quotation(output, _MAX_CI_CHARS)}"
    if not jobs:
        return f"The output ends: {quote_ending(output, _MAX_CI_CHARS)}"
    ordered = sorted(jobs.items(), key=lambda job: job[1] in ("pass", "skipping"))
    return (
        f"At that time it listed {quotation(', '.join(f'{name}: {state}' for name, state in ordered), _MAX_CI_CHARS)}"
    )
