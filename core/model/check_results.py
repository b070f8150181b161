"""Determines whether a test, lint or build command passed. Only its own exit status or output counts as proof."""

import re
import shlex
from typing import Literal, NamedTuple

from ..reader.columns import NONE
from ..shell.classify import Command, CommandLine
from ..shell.effects import REDIRECT, ShellEffect
from ..transcript.entry import Call, Outcome
from ..transcript.phrases import NOT_RUN
from .session import Session

CheckState = Literal["passed", "failed", "unknown"]

# Failure messages of test runners and compilers.
_FAILURE = re.compile(
    r"^(?:--- )?FAIL(?:ED)?\b|^(?:npm )?ERR!|^panic:|^E {2,}\w|^error(?:\[\w+\]|: could not compile)|\berror TS\d"
    r"|\bERROR task failed|\*\*\* .*Error \d|BUILD FAILED|(?:exited|failed) with (?:exit )?code [1-9]"
    r"|(?<![\w.])(?<!Task )[1-9]\d* (?:fail(?:ed|ing|ures?)?|errors?|issues?)(?=[ ,.:()]|$)"
    r"|^\s*Failed: +[1-9]|^. fail [1-9]|tests failed$",
    re.MULTILINE,
)
# Output that suggests a failure, but that passing tests may also print.
_POSSIBLE_FAILURE = re.compile(
    r"^\W{0,8}(?:ERRORS?|fatal|Traceback)\b|\[ERROR\]|\b[Ee]rror:|: error\b|[✗✘✖❌]"
    r"|^[\w./-]+\.go$"  # gofmt -l lists the files that it would change, and exits 0
    r"|(?i:exit(?: code| status)?[:=] ?[1-9]|command (?:not found|failed)|no such file|no module named)",
    re.MULTILINE,
)
_SUCCESS = re.compile(
    r"\b[1-9]\d* (?:passed|passing|pass)\b|^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)|^(?:OK|PASS)$|test result: ok"
    r"|BUILD SUCCESS|All checks passed|Success: no issues|\b0 issues\b|(?i:all tests passed)",
    re.MULTILINE,
)
_NO_FAILURE = re.compile(r"^0 fail|(?i:exit(?: code| status)?[:=] ?0\b)")
# A runner that found nothing to run often exits 0. In a suite of many packages, some may have no tests.
_FOUND_NO_TESTS = re.compile(
    r"(?i:\bno tests? (?:files|found|ran|to run|were found)|^\W*skipping\b.*\b(?:tests?|checks?|build|lint)\b)"
    r"|\bRan 0 tests|(?<![\w.])0 (?:passed|passing|examples)\b",
    re.MULTILINE,
)
# The runner itself is missing, so nothing was checked.
_NOT_STARTED = re.compile(
    r"(?:Exit code \d+\n)?.{0,100}(?:command not found|unrecognized subcommand|: No module named \w|[Mm]issing script)"
)
_RAN_TESTS = re.compile(
    r"\b[1-9]\d* (?:passed|passing|pass)\b|^ok\s+\S+\s+(?:\(cached\)|[\d.]+s)(?!.*no tests to run)", re.MULTILINE
)
_NOT_FINISHED = re.compile(r"running in background|(?:moved|sent) to (?:the )?background|timed out|[Ii]nterrupted")
_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_TAIL_PRESERVING_FILTERS = ("tail", "tee", "cat")
_CLIENT_REMARKS = ("Shell cwd was reset", "(Bash completed with no output)", "</persisted-output>", "[result-id: ")
_MAX_USAGE_ERROR_CHARS = 500
_SUMMARY_LINES = 8
_MAX_TROUBLE_CHARS = 100
_SCANNED_CHARS = 60_000  # Only this much of each end of a long output is scanned.


class Check(NamedTuple):
    command: str
    state: CheckState
    ending: str = ""  # The last line of its output, after any sign of failure and the runner's summary.
    rerun: str = ""  # A whole command that runs it again, if one is known.
    follows_changes: bool = False  # The same call first replaced files, perhaps to test the old code.
    sets_exit_status: bool = False  # For a run in the background: the call's exit status is the check's own.


def find_check_result(session: Session, call: Call) -> Check | None:
    """Return the test, lint or build command in a tool call and its result, or None if the call ran none."""
    if call.outcome & Outcome.DENIED or not session.has_shell_effect(call, ShellEffect.CHECK):
        return None
    use = session.tool_use(call)
    line = use.command_line
    checks = line.having(ShellEffect.CHECK)
    output = session.content(call.result).output
    is_missing = len(output) < _MAX_USAGE_ERROR_CHARS and _NOT_STARTED.match(output) and not _SUCCESS.search(output)
    if is_missing or (not call.succeeded and NOT_RUN.match(output)):
        return None
    if len(output) >= 2 * _SCANNED_CHARS:
        output = output[:_SCANNED_CHARS] + output[-_SCANNED_CHARS:]
    output = _COLOURS.sub("", output)
    shown = " … ".join(dict.fromkeys(check.syntax.text for check in checks))
    if call.result == NONE or use.arguments.get("run_in_background") or _NOT_FINISHED.search(output[:200]):
        return Check(shown, "unknown", sets_exit_status=all(check.syntax.sets_exit_status for check in checks))
    rerun = ""
    if len(checks) == 1 and checks[0].syntax.is_literal:
        directory = checks[0].syntax.directory
        rerun = f"cd {shlex.quote(directory)} && {shown}" if directory else shown
    state = _state(line, checks, output, succeeded=call.succeeded)
    earlier = line.commands[: line.commands.index(checks[0])]
    follows_changes = any(
        each.effects & (ShellEffect.WRITES_LAST_FILE | ShellEffect.DISCARDS_EDITS) for each in earlier
    )
    return Check(shown, state, _ending_of(output), "" if follows_changes else rerun, follows_changes)


def _ending_of(output: str) -> str:
    if output.startswith("<persisted-output>"):  # Only its start is in the transcript.
        return ""
    lines = [line.strip() for line in output[-4000:].split("\n") if re.search(r"\w", line)]
    *earlier, last = [line for line in lines if not line.startswith(_CLIENT_REMARKS)][-_SUMMARY_LINES:] or [""]
    summaries = [line for line in earlier if any(each.search(line) for each in (_FAILURE, _SUCCESS, _NO_FAILURE))]
    ending = [*summaries[-2:], last]
    trouble = _FAILURE.search(output) or (None if summaries else _POSSIBLE_FAILURE.search(output))
    if trouble and not any(trouble.re.search(line) for line in ending):  # The end alone would look like a pass.
        start = output.rfind("\n", 0, trouble.start() + 1) + 1
        ending.insert(0, output[start : start + _MAX_TROUBLE_CHARS].partition("\n")[0].strip())
    return " … ".join(ending)


def _state(line: CommandLine, checks: list[Command], output: str, *, succeeded: bool) -> CheckState:
    is_only_check = len(checks) == 1
    has_its_own_status = all(check.syntax.sets_exit_status for check in checks)
    has_later_command = "&&" in checks[0].syntax.followed_by
    if is_only_check and (echoed := _echoed_status(line, checks[0], output)) is not None:
        succeeded, has_its_own_status, has_later_command = echoed == 0, True, False
    if _FAILURE.search(output):
        # After `&&`, the failure may come from a later command.
        # A check that runs twice may be meant to fail once, as in "stash, test, pop, test".
        is_repeated = len({check.syntax.text for check in checks}) < len(checks)
        is_ambiguous = (is_repeated or (is_only_check and has_later_command)) and _SUCCESS.search(output)
        return "unknown" if is_ambiguous or (succeeded and has_its_own_status) else "failed"
    if not succeeded:
        return "failed" if has_its_own_status and not has_later_command else "unknown"
    if _POSSIBLE_FAILURE.search(output) or (_FOUND_NO_TESTS.search(output) and not _RAN_TESTS.search(output)):
        return "unknown"
    if has_its_own_status:
        return "passed"
    later = line.commands[line.commands.index(checks[0]) + 1 :]
    has_end_of_output = all(
        command.program in _TAIL_PRESERVING_FILTERS for command in later if command.syntax.reads_pipe
    )
    return "passed" if is_only_check and has_end_of_output and _SUCCESS.search(output) else "unknown"


def _echoed_status(line: CommandLine, check: Command, output: str) -> int | None:
    """Return the exit status that the next command printed, as `pytest; echo "exit=$?"` does, or None."""
    later = line.commands[line.commands.index(check) + 1 :]
    for echo in [command for command in later if command.program != REDIRECT][:1]:
        label, variable, _ = " ".join(echo.arguments).partition("$?")
        is_in_sequence = not echo.syntax.reads_pipe and not check.syntax.followed_by & {"&&", "||", "&"}
        if echo.program == "echo" and variable and label.strip() and is_in_sequence:
            printed = re.findall(rf"(?m)^{re.escape(label)}(\d+)", output)
            return int(printed[0]) if len(printed) == 1 else None
    return None
