"""The footer lists as many of the active keys as fit. It always includes the keys for help and for leaving."""

from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget

from ..keys import key_names

_ALWAYS_SHOWN = ("commands", "help", "back", "quit")
_GAP = Content("  ")


class Footer(Widget):
    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.refresh())

    def render(self) -> Content:
        shown: dict[str, Binding] = {}  # the first binding for each label
        for active in self.screen.active_bindings.values():
            if active.enabled and active.binding.show and active.binding.description:
                shown.setdefault(active.binding.description, active.binding)
        fixed = [_hint(shown.pop(name)) for name in _ALWAYS_SHOWN if name in shown]
        others = [_hint(binding) for binding in shown.values()]
        while others and _GAP.join([*others, *fixed]).cell_length > self.size.width:
            others.pop()
        return _GAP.join([*others, *fixed])


def _hint(binding: Binding) -> Content:
    hint = Content.assemble((key_names(binding)[0], "bold $primary"), (f" {binding.description}", "$dim"))
    return hint.stylize(f"@click=app.simulate_key({binding.key!r})")
