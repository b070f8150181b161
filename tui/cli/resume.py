"""Starts Claude Code on a conversation, in its folder, with every turn. It goes to the conversation's current
transcript, selects the 1M context window where that is needed, and offers a repair if a plain resume would lose turns.
It never starts a second writer. With no TARGET in a terminal, it opens the finder. Arguments after -- go to `claude`.

examples:
  tipwatch resume                        find the conversation first
  tipwatch resume 3f2a
  tipwatch resume 3f2a --yes -- --permission-mode plan
  tipwatch resume 3f2a --json            print the command, and start and write nothing
"""

import os
import subprocess
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from tipwatch.core.check.cleanup import deleted_sessions
from tipwatch.core.check.environment import Environment
from tipwatch.core.check.targets import resolve_target, resolve_targets
from tipwatch.core.errors import TipwatchError
from tipwatch.core.recovery.resume_plan import ResumePlan, plan_resume, where_it_is_open
from tipwatch.core.recovery.resuming import ClientCommand
from tipwatch.core.report.recovery import resume_json

from .. import tmux
from . import output
from .options import add_json, add_target, environment_for

PASSES_ARGUMENTS = True


def configure(parser: ArgumentParser) -> None:
    add_target(parser, "in a terminal, the finder; otherwise the project's newest")
    parser.add_argument("-y", "--yes", action="store_true", help="repair without asking, if turns would be lost")
    parser.add_argument("--here", action="store_true", help="start in the current folder, as after a rename")
    add_json(parser)


def run(options: Namespace) -> int:
    environment = environment_for(options)
    path: Path | None
    if options.target or options.json or not (sys.stdin.isatty() and sys.stdout.isatty()):
        path = _resolve(options.target, environment)
    elif not (path := _find(environment)):
        return 1
    if options.json:
        output.print_json(resume_json(_plan(path, environment, options.passed, Path.cwd() if options.here else None)))
        return 0
    return resume(path, options.passed, is_repair_accepted=options.yes, is_here=options.here)


def resume(path: Path, passed: Sequence[str] = (), *, is_repair_accepted: bool = False, is_here: bool = False) -> int:
    """Replace this process with Claude Code. Return an exit code if that is not safe."""
    environment = Environment()  # A new one, because processes may have started while the user was choosing.
    plan = _plan(path, environment, passed, Path.cwd() if is_here else None)
    if process := plan.open_in:
        pane = tmux.name_of_pane(process.terminal_pid or process.pid) if tmux.is_inside() else ""
        output.print_error(where_it_is_open(process) + (f" That is tmux pane {pane}." if pane else ""))
        return 1
    plan.command.program()  # Fail before a repair writes anything.
    if not plan.can_start:
        if not _wants_repair(plan, is_accepted=is_repair_accepted):
            return 1
        copy = plan.write_copy(environment)
        output.print_line(
            ("● Repaired", "bold green") if copy.cured else ("▲ Copied", "bold yellow"), f' as "{copy.title}"'
        )
        plan = _plan(copy.path, environment, passed, Path(plan.command.folder))
    return _start(plan.command)


def _resolve(target: str | None, environment: Environment) -> Path:
    try:
        return resolve_target(target, environment)
    except TipwatchError:
        paths = [str(path) for path in resolve_targets(None, environment)]
        if target and any(name.startswith(target) for name in deleted_sessions(environment, paths)):
            advice = "Raise cleanupPeriodDays in its settings to keep sessions longer"
            raise TipwatchError(f"{target}: Claude Code's clean-up has deleted this session. {advice}") from None
        raise


def _find(environment: Environment) -> Path | None:
    from tipwatch.core.monitor.monitor import Monitor
    from tipwatch.tui.app import Tipwatch

    chosen = Tipwatch(Monitor(environment, environment.session_folders), is_finder=True).run()
    return chosen if isinstance(chosen, Path) else None


def _plan(path: Path, environment: Environment, passed: Sequence[str], folder: Path | None) -> ResumePlan:
    plan = plan_resume(path, environment)
    return plan._replace(command=plan.command.started_in(folder or plan.command.folder).with_arguments(passed))


def _wants_repair(plan: ResumePlan, *, is_accepted: bool) -> bool:
    output.print_line(("▲ ", "bold yellow"), plan.problem)
    if is_accepted or (sys.stdin.isatty() and output.confirm("Write a repaired copy, and resume that?")):
        return True
    as_it_is = "" if plan.needs_copy else f", or resume it as it is: {plan.command.text}"
    output.print_error(f"nothing was started. Pass --yes to resume a repaired copy{as_it_is}")
    return False


def _start(command: ClientCommand) -> int:
    program = command.program()
    sys.stdout.flush()
    if sys.platform == "win32":  # There, exec returns to the shell while the new program still runs.
        return subprocess.call([program, *command.arguments], cwd=command.folder)
    os.chdir(command.folder)
    os.environ["PWD"] = command.folder
    return os.execv(program, ["claude", *command.arguments])
