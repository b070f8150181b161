"""Finds the checks that git's hooks ran during a commit or a push. They show only in that command's output."""

from typing import NamedTuple

from ..model.check_output import CheckOutput
from ..model.session import Session
from ..model.turns import was_run
from ..reader.columns import NONE
from ..recovery.outcomes import HAPPENED, SideEffect
from ..redact.text import quotation
from ..shell.classify import Command
from ..shell.effects import ShellEffect
from ..transcript.entry import Call
from .wording import line_of

_RUNS_HOOKS = ShellEffect.COMMIT | ShellEffect.PUSH


class HookRun(NamedTuple):
    row: int
    what: str
    evidence: str = ""
    has_passed: bool = False
    ran_tests: bool = False


def latest_hook_runs(session: Session, calls: list[Call], effects: list[SideEffect]) -> list[HookRun]:
    """Return the last commit or push that printed the output of checks, and a later one that skipped the hooks."""
    skipped: list[HookRun] = []
    for call in reversed(calls):
        if call.result == NONE or not (session.has_shell_effect(call, _RUNS_HOOKS) and was_run(session, call)):
            continue
        line = session.tool_use(call).command_line
        commands = line.having(_RUNS_HOOKS)
        output = CheckOutput(session.content(call.result).output)
        where = line_of(session, call.row)
        if skipping := [each for each in commands if "--no-verify" in each.arguments]:
            skipped = skipped or [
                HookRun(call.row, f"{_names(skipping)} had `--no-verify`, which skips hooks ({where})")
            ]
        elif all(map(_prints_no_check, line.commands)) and output.shows_a_check:
            what = f"Git hooks ran checks during {_names(commands)} ({where})"
            return [*skipped, _with_outcome(HookRun(call.row, what), output, effects)]
    return skipped


def _prints_no_check(command: Command) -> bool:
    """Return whether a command cannot be the source of a check's output, as a script or a log file can."""
    if command.program == "git":
        prints_text = command.subcommands in (("diff",), ("show",), ("log",))
        return not prints_text or bool({"--stat", "--oneline"}.intersection(command.arguments))
    is_silent = command.program in ("cd", "echo", "rm") or not (command.operands or command.effects)
    return is_silent or command.syntax.reads_pipe or bool(command.effects & ShellEffect.FORGE_POST)


def _with_outcome(run: HookRun, output: CheckOutput, effects: list[SideEffect]) -> HookRun:
    states = {each.state for each in effects if each.row == run.row}
    has_passed = bool(states) and states <= set(HAPPENED)
    outcome = ", and it went through" if has_passed else ", and it was stopped" * (states == {"refused"})
    shown = output.summary if has_passed else output.failure or output.ending
    evidence = f" The output includes {quotation(shown, 300)}" if shown else ""
    return HookRun(run.row, run.what + outcome, evidence, has_passed, output.shows_tests)


def _names(commands: list[Command]) -> str:
    return " or ".join(dict.fromkeys(f"`git {each.subcommands[0]}`" for each in commands))
