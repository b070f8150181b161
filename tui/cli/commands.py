"""The list of commands. Each is a module with `configure` and `run`, imported only when it is used."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from importlib import import_module

GROUPS = {
    "on an ordinary day": {
        "status": "what each open session is doing, and which waits for you",
        "context": "what fills the context, and what compactions dropped",
        "search": "find text, and whether the model can still see it",
        "watch": "print findings as they arise",
    },
    "when something seems wrong": {
        "check": "judge sessions once; exit 1 if one needs attention",
        "predict": "what the next resume will load",
        "compare": "a session beside another, or beside your usual",
        "explain": "what a rule sees, why it matters and what to do",
        "export": "a health snapshot that is safe to share",
    },
    "to get the work back": {
        "repair": "bring back what a session lost, in a copy or in place",
        "files": "the files a session changed; put them back as they were",
        "handoff": "a page from which a new session can carry on",
    },
    "to set it up": {
        "demo": "the dashboard, on a made-up day that goes wrong",
        "install": "add the hooks and status line to Claude Code",
        "uninstall": "take them out again",
    },
    "run by Claude Code": {
        "hook": "holds a prompt after a bad resume",
        "statusline": "the verdict, the context and the cache in one line",
    },
}
COMMANDS = {name: summary for group in GROUPS.values() for name, summary in group.items()}


def parser_for(name: str, parser: ArgumentParser | None = None) -> ArgumentParser:
    """A module's docstring is its help: a description, and then examples."""
    module = import_module(f".{name}", __package__)
    parser = parser or ArgumentParser("tipwatch" if name == "dashboard" else f"tipwatch {name}")
    parser.description, _, examples = (module.__doc__ or "").partition("\n\nexamples:")
    parser.epilog = f"examples:{examples}"
    parser.formatter_class = RawDescriptionHelpFormatter
    module.configure(parser)
    return parser
