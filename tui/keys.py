"""Defines the shared key bindings. The footer, the help screen and the manual are all generated from bindings.

A binding's description is its label in the footer, and its tooltip is its line on the help screen.
"""

from collections.abc import Iterable

from textual.binding import Binding, BindingType
from textual.keys import format_key

HELP = Binding("question_mark", "app.help", "help", tooltip="This help")
BACK = Binding("escape,q", "back", "back", tooltip="Go back")
PALETTE = Binding("colon,ctrl+p", "app.command_palette", "commands", tooltip="Find any screen or action by name")
EVERYWHERE = (
    Binding("t", "switch_theme", "theme", show=False, tooltip="Switch between light and dark"),
    Binding("ctrl+c", "quit", "quit", show=False, priority=True, tooltip="Quit, from any screen"),
)


def key_names(binding: Binding) -> list[str]:
    return [format_key(key) for key in binding.key.split(",")]


def documented(bindings: Iterable[BindingType]) -> list[Binding]:
    return [binding for binding in bindings if isinstance(binding, Binding) and binding.tooltip]


def hint_for(bindings: Iterable[BindingType]) -> str:
    """Return the key hints for a dialog's border, such as "y copy  esc close"."""
    shown = (binding for binding in bindings if isinstance(binding, Binding) and binding.description and binding.show)
    return "  ".join(f"{key_names(binding)[0]} {binding.description}" for binding in shown)


RESUME = Binding(
    "ctrl+r,R", "resume", "resume", tooltip="Resume it: in a new tmux pane, or else run the resume command here"
)
SCROLLING = [
    Binding("j", "scroll_down"),
    Binding("k", "scroll_up"),
    Binding("g", "scroll_home"),
    Binding("G", "scroll_end"),
    Binding("space,ctrl+d", "page_down"),
    Binding("ctrl+u", "page_up"),
]
