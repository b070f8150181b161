"""Determines whether a test, lint or build command passed. Only its own exit status or output counts as proof."""

import re
import shlex
from typing import Literal, NamedTuple

from ..reader.columns import NONE
from ..shell.classify import Command, CommandLine
from ..shell.effects import REDIRECT, ShellEffect
from ..transcript.content import ToolUse
from ..transcript.entry import Call
from .check_output import CheckOutput
from .session import Session
from .turns import was_run

CheckState = Literal["passed", "failed", "unknown"]
Result = Literal[
    "passed",
    "failed",
    "unfinished",
    "cut off",  # It timed out, or was interrupted.
    "mixed",  # The output has a failure, which may be another command's or an intended one.
    "call failed",  # The exit status may be another command's.
    "no tests",
    "exit 0 with errors",
    # In the rest, a pipe or a later command hides the exit status.
    "shared",  # The output has an error, which may be a later command's.
    "errors",
    "filtered",
    "filtered passes",
    "silent",
    "no errors",
]

_IN_BACKGROUND = re.compile(r"running in background|(?:moved|sent) to (?:the )?background")
_CUT_OFF = re.compile(
    r"(?m)^\W{0,8}(?:error>)?(?:Command (?:timed out|was (?:interrupted|aborted))|Request interrupted|Interrupted\b)"
)
_TAIL_PRESERVING_FILTERS = ("tail", "tee", "cat")
_PRINT_NO_RESULTS = ("echo", "printf", "true", "cd", "rm", "mv", "cp", "tail")  # `tail` shows the check's own log.
_GO_FORMATTERS = ("gofmt", "goimports", "gofumpt")
_HEAD_LINES = re.compile(r"(?:(?:-n ?|-)(\d{1,9}))?")
_DEFAULT_HEAD_LINES = 10


class Check(NamedTuple):
    commands: tuple[Command, ...]
    result: Result
    ending: str = ""  # The end of its output or, if other programs ran after it, only the runner's summary.
    warning_sign: str = ""  # An earlier line that looks like a failure, if the end alone does not.
    rerun: str = ""  # A whole command that runs it again, if one is known.
    follows_changes: bool = False  # The same call first replaced files, perhaps to test the old code.
    is_followed_by_output: bool = False
    unformatted_file: str = ""

    @property
    def command(self) -> str:
        return " … ".join(dict.fromkeys(each.syntax.text for each in self.commands))

    @property
    def state(self) -> CheckState:
        return self.result if self.result in ("passed", "failed") else "unknown"

    @property
    def sets_exit_status(self) -> bool:
        return all(each.syntax.sets_exit_status for each in self.commands)


def find_check_result(session: Session, call: Call) -> Check | None:
    """Return the test, lint or build command in a tool call and its result, or None if the call ran none."""
    if not session.has_shell_effect(call, ShellEffect.CHECK) or not was_run(session, call):
        return None
    use = session.tool_use(call)
    line = use.command_line
    checks = tuple(line.having(ShellEffect.CHECK))
    lists_files = any(check.program in _GO_FORMATTERS for check in checks)
    output = CheckOutput(session.content(call.result).output, lists_unformatted_files=lists_files)
    if output.is_runner_missing:
        return None
    if call.result == NONE or use.arguments.get("run_in_background") or _IN_BACKGROUND.search(output.text[:200]):
        return Check(checks, "unfinished")
    if _CUT_OFF.search(output.text[:200]):
        return Check(checks, "cut off")
    result = _result(use, checks, output, succeeded=call.succeeded)
    if result in ("silent", "no errors") and any(check.syntax.is_redirected for check in checks):
        result = "filtered"
    earlier = line.commands[: line.commands.index(checks[0])]
    follows_changes = any(
        each.effects & (ShellEffect.WRITES_LAST_FILE | ShellEffect.DISCARDS_EDITS) for each in earlier
    )
    later = _commands_after(checks[-1], line)
    is_followed = any(not each.syntax.reads_pipe and each.program not in _PRINT_NO_RESULTS for each in later)
    if result == "errors" and is_followed:
        result = "shared"
    ending = output.summary if is_followed else output.ending
    has_hook_output = result == "shared" and any(each.effects & ShellEffect.COMMIT for each in later)
    sign = "" if result == "passed" or has_hook_output else output.failure or output.possible_failure
    is_whole_command = len(checks) == 1 and checks[0].syntax.is_literal and not follows_changes
    return Check(
        checks,
        result,
        ending,
        warning_sign="" if sign in ending or sign == output.unformatted_file else sign,
        rerun=_with_directory(checks[0]) if is_whole_command else "",
        follows_changes=follows_changes,
        is_followed_by_output=is_followed,
        unformatted_file=output.unformatted_file,
    )


def _with_directory(check: Command) -> str:
    directory = check.syntax.directory
    return f"cd {shlex.quote(directory)} && {check.syntax.text}" if directory else check.syntax.text


def _result(use: ToolUse, checks: tuple[Command, ...], output: CheckOutput, *, succeeded: bool) -> Result:
    line = use.command_line
    is_only_check = len(checks) == 1
    has_its_own_status = all(check.syntax.sets_exit_status for check in checks)
    has_later_command = "&&" in checks[0].syntax.followed_by
    if is_only_check and (echoed := _echoed_status(use, checks[0], output.text)) is not None:
        succeeded, has_its_own_status, has_later_command = echoed == 0, True, False
    if output.failure:
        # After `&&`, the failure may come from a later command.
        # A check that runs twice may be meant to fail once, as in "stash, test, pop, test".
        is_repeated = len({check.syntax.text for check in checks}) < len(checks)
        is_ambiguous = (is_repeated or (is_only_check and has_later_command)) and output.has_success
        return "mixed" if is_ambiguous or (succeeded and has_its_own_status) else "failed"
    if not succeeded:
        return "failed" if has_its_own_status and not has_later_command else "call failed"
    return _result_with_status_0(output) if has_its_own_status else _result_without_status(line, checks, output)


def _result_with_status_0(output: CheckOutput) -> Result:
    if output.has_no_tests:
        return "no tests"
    # Passing tests often log errors. The runner's closing summary then agrees with its exit status.
    is_clean = not output.possible_failure or (output.ends_in_success and not output.unformatted_file)
    return "passed" if is_clean else "exit 0 with errors"


def _result_without_status(line: CommandLine, checks: tuple[Command, ...], output: CheckOutput) -> Result:
    if output.possible_failure:
        return "errors"
    filters = (each for each in _commands_after(checks[0], line) if each.syntax.reads_pipe)
    if output.is_truncated or not all(_keeps_the_end(each, output) for each in filters):
        return (
            "filtered passes"
            if output.has_success and not (output.has_no_tests or output.mentions_failure)
            else "filtered"
        )
    if output.has_no_tests:  # Go ends with the packages that have no tests, which may be all that `tail` kept.
        return "filtered" if "[no test files]" in output.text else "no tests"
    if output.mentions_failure:
        return "errors"
    return "passed" if len(checks) == 1 and output.has_success else "no errors" if output.last_lines else "silent"


def _commands_after(check: Command, line: CommandLine) -> list[Command]:
    return [each for each in line.commands[line.commands.index(check) + 1 :] if each.program != REDIRECT]


def _keeps_the_end(command: Command, output: CheckOutput) -> bool:
    if command.program == "head" and (limit := _HEAD_LINES.fullmatch(" ".join(command.arguments))):
        # The client trims blank lines from the ends of the output, so an output near the limit may have been cut.
        return 2 * (output.text.count("\n") + 1) <= int(limit[1] or _DEFAULT_HEAD_LINES)
    return command.program in _TAIL_PRESERVING_FILTERS


def _echoed_status(use: ToolUse, check: Command, output: str) -> int | None:
    """Return the exit status that the next command shows, as `pytest; echo "exit=$?"` or `&& echo OK` do, or None."""
    echo = next(iter(_commands_after(check, use.command_line)), None)
    if echo is None or echo.program != "echo":
        return None
    label, variable, _ = " ".join(echo.arguments).partition("$?")
    if not variable:
        return (
            0 if label.strip() and label in output.split("\n") and _echoes_only_on_success(use, check, echo) else None
        )
    is_in_sequence = not echo.syntax.reads_pipe and not check.syntax.followed_by & {"&&", "||", "&"}
    printed = re.findall(rf"(?m)^{re.escape(label)}(\d{{1,3}})", output)
    return int(printed[0]) if is_in_sequence and label.strip() and len(printed) == 1 else None


def _echoes_only_on_success(use: ToolUse, check: Command, echo: Command) -> bool:
    """Return whether the line has `check > file && echo`, and no other command in it has the same words."""
    between = r"(?: +[12&]?>>? ?&?[\w./-]+)+ *&& *"
    is_chained = re.search(re.escape(check.syntax.text) + between + re.escape(echo.syntax.text), use.target)
    sources = sum(" ".join(echo.arguments) in each.syntax.text for each in use.command_line.commands)
    # A check that prints to the same output could print those words itself.
    return bool(is_chained) and sources == 1 and check.syntax.is_redirected and "||" not in check.syntax.followed_by
