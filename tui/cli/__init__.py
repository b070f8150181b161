"""This package contains the command-line entry point and one module for each command."""

import atexit
import gc
import os
import sys
from importlib import import_module


def main() -> int:
    gc.set_threshold(50_000)  # At the default threshold, the collector repeatedly scans the imports and the index.
    atexit.register(gc.freeze)  # Skip the collector's final scan at exit.
    arguments = sys.argv[1:] or _infer_hook_arguments()
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        # Bypass argparse, because its exit code 2 on a usage error would block the prompt.
        import_module(".hook", __name__).serve(arguments[1:])
    from tipwatch.core.errors import PathError, TipwatchError, describe_error
    from tipwatch.core.system.files import is_closed_pipe

    from ..crashes import crash_report
    from . import output

    output.prepare()
    try:
        return _run(arguments)
    except KeyboardInterrupt:
        return 130
    except TipwatchError as error:
        output.print_error(error)
    except OSError as error:
        if is_closed_pipe(error):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Otherwise the flush at exit fails too.
            return 141
        output.print_error(
            PathError(error.filename, describe_error(error)) if error.filename else describe_error(error)
        )
    except Exception as error:
        print(crash_report(error), file=sys.stderr)
    return 2


def _infer_hook_arguments() -> list[str]:
    """Return ["hook"] if tipwatch appears to be running as a hook whose arguments were dropped, otherwise [].

    Claude Code before 2.1.139 drops a hook's `args`, and the dashboard's exit code would then block every prompt.
    """
    from tipwatch.core.system.shell import is_client_shell_known

    is_hook = not is_client_shell_known() and "CLAUDE_PROJECT_DIR" in os.environ and not os.isatty(0)
    return ["hook"] if is_hook else []


def _run(arguments: list[str]) -> int:
    from .commands import COMMANDS, parse

    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else "dashboard"
    status: int = import_module(f".{name}", __name__).run(parse(name, arguments))
    sys.stdout.flush()
    return status
