"""Quotes what git and the pull request last reported to the model. It stands in for asking them now."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..model.session import Session
from ..model.turns import was_run
from ..model.workspace import is_scratch_path
from ..reader.columns import NONE
from ..recovery.git_output import folder_of, with_short_home
from ..recovery.outcomes import SideEffect
from ..redact.text import code_span, excerpt, masked
from ..shell.classify import Command, CommandLine
from ..shell.effects import ShellEffect
from ..transcript.effect import Effect
from ..transcript.entry import Call
from .wording import line_of

_MAX_LINES = 12
_MAX_LOGGED_COMMITS = 8
_LAST_COMMANDS = 3
MAX_PULL_REQUESTS = 5
_NUMBER = re.compile(r"\b\d+\b")
_STATUS_LINE = re.compile(
    r"(?m)^(?:(?:On branch|Your branch|HEAD detached|nothing to commit|Untracked files|Unmerged paths).*"
    r"|\t(?:modified|new file|deleted|renamed|both modified): .*|(?:[MADRU][ MADU]| [MAD]|\?\?) \S+(?: -> \S+)?)$"
)
_SUMMARY_LINES = {"status": _STATUS_LINE, "diff": re.compile(r"(?m)^ ?\S+ +\| +\d+")}
_PULL_REQUEST_STATE = re.compile(r"(?m)(?:\bstate\W{1,4}|#\d+:? |^)(MERGED|CLOSED|OPEN)\b")
_REPORTED_PUSH = re.compile(r"(?m)^\W{0,4}Pushed (?:branch \S|\S+ to origin\b)")
_LOG_LINE = re.compile(r"(?m)^[ *]*[0-9a-f]{7,40} \S.*")
_CHANGES_STATUS = ShellEffect.COMMIT | ShellEffect.PUSH | ShellEffect.CHANGES_FILES | ShellEffect.REWRITES_COMMITS


class Report(NamedTuple):
    row: int
    command: Command
    text: str = ""


class LastReports:
    def __init__(self, session: Session, calls: list[Call]) -> None:
        self._session = session
        finished = (call for call in reversed(calls) if call.effect == Effect.SHELL and call.result != NONE)
        self._calls = [call for call in finished if was_run(session, call)]

    def git_status(self, since: int) -> Report | None:
        """Return what `git status` or `git diff --stat` last printed in the session's folder, if that still holds."""
        for call, line, output in self.newest_first(since):
            for command in reversed(line.commands):
                if command.effects & _CHANGES_STATUS:
                    return None
                if _is_git_status(command) and self._is_in_own_folder(command, call):
                    is_repeated = sum(each.subcommands == command.subcommands for each in line.commands) > 1
                    lines = [] if is_repeated else _SUMMARY_LINES[command.subcommands[0]].findall(masked(output))
                    return Report(call.row, command, " … ".join(lines[:_MAX_LINES])) if lines else None
        return None

    def git_log(self, since: int) -> Report | None:
        """Return the last one-line log of several commits."""
        for call, line, output in self.newest_first(since):
            logs = line.git_commands("log")
            if len(logs) == 1 and len(commits := _LOG_LINE.findall(masked(output))) > 1:
                return Report(call.row, logs[0], "\n".join(commits[:_MAX_LOGGED_COMMITS]))
        return None

    def last_folder(self) -> str:
        """Return where the model went with `cd` or `git -C` in its last few commands, or ""."""
        for call, line, _ in islice(self.newest_first(NONE), _LAST_COMMANDS):
            if commands := [each for each in line.commands if each.program == "git" or each.syntax.directory]:
                folder = folder_of(commands[0], self._session.content(call.row).folder)
                return "" if is_scratch_path(folder) else folder
        return ""

    def push_by_another_tool(self, since: int) -> Report | None:
        for call, line, output in self.newest_first(since):
            others = line.having(ShellEffect.UNLISTED)
            is_echoed = "Pushed" in self._session.tool_use(call).target
            if others and call.succeeded and not is_echoed and (pushed := _REPORTED_PUSH.search(masked(output))):
                return Report(call.row, others[0], pushed.string[pushed.start() :])
        return None

    def pull_request_states(self, changes: list[SideEffect], own: str) -> list[str]:
        """Give the last state seen of the branch's pull request, and of those whose numbers are in `own`."""
        states: dict[str, str] = {}
        for call, line, output in self.newest_first(NONE):
            views = line.having(ShellEffect.READS_REMOTE)
            found = _PULL_REQUEST_STATE.findall(output) if len(views) == 1 and "pr" in views[0].subcommands else []
            number = next((word for view in views for word in view.operands[:1] if word.isdigit()), "")
            if len(found) == 1 and (not number or number in _NUMBER.findall(own)):
                rest = line.commands[line.commands.index(views[0]) :]
                first_later = call.row if any(each.effects & ShellEffect.EXTERNAL for each in rest) else call.row + 1
                later = (_NUMBER.findall(each.what) for each in changes if each.row >= first_later)
                is_outdated = any(not number or not numbers or number in numbers for numbers in later)
                text = f"- {self.name(Report(call.row, views[0]))} gave the state {found[0]} at that time."
                states.setdefault(number, "" if is_outdated else text)
        return list(filter(None, states.values()))[:MAX_PULL_REQUESTS]

    def name(self, report: Report) -> str:
        return f"{code_span(excerpt(report.command.syntax.text, 120))} ({line_of(self._session, report.row)})"

    def newest_first(self, since: int) -> Iterator[tuple[Call, CommandLine, str]]:
        for call in self._calls:
            if call.row >= since:
                yield call, self._session.tool_use(call).command_line, self._session.content(call.result).output

    def _is_in_own_folder(self, command: Command, call: Call) -> bool:
        return folder_of(command, self._session.content(call.row).folder) == with_short_home(self._session.folder)


def _is_git_status(command: Command) -> bool:
    is_diff_summary = command.subcommands == ("diff",) and command.arguments == ("--stat",)
    return command.program == "git" and not command.operands and (command.subcommands == ("status",) or is_diff_summary)
