"""The command line. Each command is a module with `configure` and `run`, imported only when it is used."""

import gc
import os
import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from argparse import ArgumentParser

COMMANDS = {
    "demo": "the dashboard, on a made-up session that goes wrong",
    "check": "judge sessions once; exit 1 if one needs attention",
    "watch": "print findings as they arise",
    "explain": "what a rule sees, why it matters and what to do",
    "predict": "what the next resume will load",
    "repair": "write a new session that resumes whole",
    "export": "a health snapshot that is safe to share",
    "handoff": "a page from which a new session can carry on",
    "files": "the files a session changed, as they stood at any line",
    "search": "find text, and whether the model can still see it",
    "compare": "a session beside another, or beside your usual",
    "install": "add the hooks and status line to Claude Code",
    "uninstall": "take them out again",
    "hook": "run by Claude Code: holds a prompt after a bad resume",
    "statusline": "run by Claude Code: verdict, context and cache",
}


def main() -> int:
    gc.set_threshold(50_000)  # at the default, it walks the imports and the model again and again
    arguments = sys.argv[1:]
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:2], "--help"]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        import_module(".hook", __name__).serve(arguments[1:])  # not through argparse: its exit 2 would block a prompt
    from tipwatch.core.errors import TipwatchError

    from . import output

    output.prepare()
    try:
        name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else "dashboard"
        options = parser_for(name).parse_intermixed_args(arguments)
        status: int = import_module(f".{name}", __name__).run(options)
        sys.stdout.flush()
    except TipwatchError as error:
        output.complain(error)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit complains
        return 141
    except OSError as error:
        output.complain(error)
        return 2
    except Exception as error:
        print(output.crash_report(error), file=sys.stderr)
        return 2
    return status


def parser_for(name: str, parser: "ArgumentParser | None" = None) -> "ArgumentParser":
    """A module's docstring is its help: a description, and then examples."""
    import argparse

    module = import_module(f".{name}", __name__)
    parser = parser or argparse.ArgumentParser("tipwatch" if name == "dashboard" else f"tipwatch {name}")
    parser.description, _, examples = (module.__doc__ or "").partition("\n\nexamples:")
    parser.epilog, parser.formatter_class = f"examples:{examples}", argparse.RawDescriptionHelpFormatter
    module.configure(parser)
    return parser
