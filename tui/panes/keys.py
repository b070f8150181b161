"""The bottom line: as many keys as fit, and always the last."""

from textual.content import Content
from textual.widget import Widget


class Keys(Widget):
    def __init__(self, *hints: tuple[str, str]) -> None:
        super().__init__()
        self.hints = hints

    def show(self, *hints: tuple[str, str]) -> None:
        if hints != self.hints:
            self.hints = hints
            self.refresh()

    def render(self) -> Content:
        names = {"⏎": "enter", "esc": "escape", "?": "question_mark", "/": "slash", ":": "colon"}
        parts = [
            Content.assemble((key, "bold $primary"), (f" {label}", "$dim")).stylize(
                f"@click=app.simulate_key({names.get(key, key)!r})"
            )
            for key, label in self.hints
        ]
        while len(parts) > 2 and sum(part.cell_length + 2 for part in parts) - 2 > self.size.width:
            del parts[-3 if len(parts) > 3 else -2]
        return Content("  ").join(parts)
