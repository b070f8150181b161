"""Lists the commands. Each is a module with `configure` and `run`, imported only when it is used."""

from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from importlib import import_module

GROUPS = {
    "on an ordinary day": {
        "status": "what each open session is doing, and which waits for you",
        "resume": "find a conversation, and resume it with every turn",
        "usage": "tokens and cost, what caused them, and your limits",
        "context": "what fills the context, and what compactions dropped",
        "search": "find text, and whether the model can still see it",
        "watch": "print findings as they arise",
    },
    "when something seems wrong": {
        "check": "check sessions once; exit 1 if one needs attention",
        "predict": "what the next resume will load",
        "compare": "compare a session with another, or with your usual range",
        "explain": "what a rule detects, why it matters and what to do",
        "export": "a health snapshot that is safe to share",
    },
    "to get the work back": {
        "repair": "recover what a session lost, in a copy or in place",
        "files": "list or restore the files that a session changed",
        "handoff": "a summary from which a new session can continue",
    },
    "to set it up": {
        "demo": "the dashboard, on a made-up day that goes wrong",
        "install": "add the hooks and status line to Claude Code",
        "doctor": "check the installation and Claude Code, and say what to fix",
        "uninstall": "remove the hooks and status line",
    },
    "run by Claude Code": {
        "hook": "blocks the first prompt after a bad resume",
        "statusline": "the verdict, the context and the cache in one line",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}


def parser_for(name: str, parser: ArgumentParser | None = None) -> ArgumentParser:
    """Return a command's argument parser. Its help text is the module's docstring: a description, then examples."""
    module = import_module(f".{name}", __package__)
    parser = parser or ArgumentParser("tipwatch" if name == "dashboard" else f"tipwatch {name}")
    parser.description, _, examples = (module.__doc__ or "").partition("\n\nexamples:")
    parser.epilog = f"examples:{examples}"
    parser.formatter_class = RawDescriptionHelpFormatter
    module.configure(parser)
    return parser


def parse(name: str, arguments: list[str]) -> Namespace:
    """Parse a command's arguments. If it starts another program, those after `--` are for that, in `passed`."""
    passes_on = "--" in arguments and hasattr(import_module(f".{name}", __package__), "PASSES_ARGUMENTS")
    end = arguments.index("--") if passes_on else len(arguments)
    return parser_for(name).parse_intermixed_args(arguments[:end], Namespace(passed=arguments[end + 1 :]))
