"""Each key is declared once, as a binding. The footer, the help and the manual are made from those.

A binding's description is its word in the footer, and its tooltip is its line in the help.
"""

from collections.abc import Iterable

from textual.binding import Binding, BindingType
from textual.keys import format_key

HELP = Binding("question_mark", "app.help", "help", tooltip="This help")
BACK = Binding("escape,q", "back", "back", tooltip="Go back")
PALETTE = Binding("colon,ctrl+p", "app.command_palette", "more", tooltip="Find any screen or action by name")
EVERYWHERE = (
    Binding("t", "switch_theme", "theme", show=False, tooltip="Switch between light and dark"),
    Binding("ctrl+c", "quit", "quit", show=False, priority=True, tooltip="Quit, from any screen"),
)


def key_names(binding: Binding) -> list[str]:
    return [format_key(key) for key in binding.key.split(",")]


def documented(bindings: Iterable[BindingType]) -> list[Binding]:
    return [binding for binding in bindings if isinstance(binding, Binding) and binding.tooltip]


def hint_for(bindings: Iterable[BindingType]) -> str:
    """For the border of a dialog: "y copy  esc close"."""
    shown = (binding for binding in bindings if isinstance(binding, Binding) and binding.description and binding.show)
    return "  ".join(f"{key_names(binding)[0]} {binding.description}" for binding in shown)
