"""The list of commands. Each is a module with `configure` and `run`, imported only when it is used."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from importlib import import_module

COMMANDS = {
    "demo": "the dashboard, on a made-up day that goes wrong",
    "status": "what each open session is doing, and which waits for you",
    "context": "what fills the context, and what compactions dropped",
    "check": "judge sessions once; exit 1 if one needs attention",
    "watch": "print findings as they arise",
    "explain": "what a rule sees, why it matters and what to do",
    "predict": "what the next resume will load",
    "repair": "write a copy of a session with what it lost",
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


def parser_for(name: str, parser: ArgumentParser | None = None) -> ArgumentParser:
    """A module's docstring is its help: a description, and then examples."""
    module = import_module(f".{name}", __package__)
    parser = parser or ArgumentParser("tipwatch" if name == "dashboard" else f"tipwatch {name}")
    parser.description, _, examples = (module.__doc__ or "").partition("\n\nexamples:")
    parser.epilog = f"examples:{examples}"
    parser.formatter_class = RawDescriptionHelpFormatter
    module.configure(parser)
    return parser
