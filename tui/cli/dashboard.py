"""Shows what your Claude Code sessions are doing, and alerts you as soon as one loses its history.
With no command, it opens the dashboard.

examples:
  tipwatch                  the open sessions, and the one that needs you
  tipwatch demo             watch a made-up session go wrong
  tipwatch check            check every session once
  tipwatch repair 3f2a      recover what a bad resume lost
  tipwatch COMMAND --help   the options of a command
"""

import gc
from argparse import ArgumentParser, Namespace
from difflib import get_close_matches
from pathlib import Path

from tipwatch.core.check.environment import Environment
from tipwatch.core.check.targets import calling_session
from tipwatch.core.errors import TipwatchError
from tipwatch.core.rules.registry import RULES

from .commands import COMMANDS, GROUPS, parser_for
from .monitoring import monitor_for, require_terminal
from .options import add_target, add_window, environment_for


def configure(parser: ArgumentParser) -> None:
    for heading, group in GROUPS.items():
        listing = "".join(f"\n  {name:<12}{summary}" for name, summary in group.items())
        parser.description = f"{parser.description}\n\n{heading}:{listing}"
    parser.usage = "tipwatch [TARGET] [--window TOKENS]\n       tipwatch COMMAND ..."
    add_target(parser)
    add_window(parser)
    parser.add_argument("--version", action="store_true", help="print the version")
    parser.add_argument("--completion", choices=("bash", "zsh", "tcsh"), help="print a script for tab completion")


def run(options: Namespace) -> int:
    if options.version:
        from importlib.metadata import version

        print(f"tipwatch {version('tipwatch')}")
        return 0
    if options.completion:
        print(_completion(options.completion))
        return 0
    environment = environment_for(options)
    try:
        monitor = monitor_for(options.target or _calling_session(environment), environment)
    except TipwatchError:
        suggestions = get_close_matches(options.target or "", COMMANDS, 1, 0.75)
        if not suggestions:
            raise
        raise TipwatchError(f"{options.target}: no such command or session; did you mean {suggestions[0]}?") from None
    require_terminal()
    gc.disable()  # Imported modules live until exit, so collecting garbage here would only delay the first frame.
    from tipwatch.tui.app import Tipwatch

    gc.freeze()
    gc.enable()
    app = Tipwatch(monitor)
    result = app.run()
    if isinstance(result, Path):
        from .resume import resume

        return resume(result)
    if result == "demo":
        from . import demo

        return demo.run(options)
    return app.return_code or 0


def _calling_session(environment: Environment) -> str | None:
    path = calling_session(environment)
    return str(path) if path else None


def _completion(shell: str) -> str:
    import shtab

    parser = ArgumentParser("tipwatch")
    for flag in ("--version", "--window", "--completion"):
        parser.add_argument(flag)
    commands = parser.add_subparsers()
    for name, summary in COMMANDS.items():
        parser_for(name, commands.add_parser(name, help=summary))
    commands.choices["explain"]._actions[-1].choices = list(RULES)
    return str(shtab.complete(parser, shell))
