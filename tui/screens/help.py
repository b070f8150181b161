"""The keys, as their bindings describe them, and what the symbols mean."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from ..keys import EVERYWHERE, documented, key_names
from ..panes.rows import Rows
from .base import Dialog, Page, grid
from .browse import Browse
from .compaction import Compaction
from .dashboard import Dashboard
from .explore import Explore
from .inspect import Inspect
from .ledger import Ledger
from .recover import Recover
from .sessions import Sessions

_BINDINGS = {
    "Dashboard": Dashboard.BINDINGS,
    "The list of all sessions": Sessions.BINDINGS,
    "Inspecting an alert": Inspect.BINDINGS,
    "Getting back": Recover.KEYS,
    "Exploring the context": Explore.BINDINGS,
    "A compaction": Compaction.BINDINGS,
    "Browsing": Browse.BINDINGS,
    "The ledger": Ledger.BINDINGS,
    "In a list": Rows.BINDINGS,
    "Everywhere": [*Page.BINDINGS, *EVERYWHERE],
}
_SYMBOLS = [
    ("✖ ▲ ·", "Alarm, warning, notice"),
    ("◐ ▶ ■", "Waits for you; works; stopped on an error or a usage limit"),
    ("● ○ ✓", "Healthy or idle; not known; over, done or acknowledged"),
    ("~167k", "An estimate"),
    ("bursts", "Runs of file snapshots, which mark restarts"),
    ("tip", "The point that the conversation goes on from"),
]


def key_tables() -> dict[str, list[tuple[list[str], str]]]:
    """For each screen, the names of each binding's keys and what it does."""
    return {
        screen: [(key_names(binding), binding.tooltip) for binding in documented(bindings)]
        for screen, bindings in _BINDINGS.items()
    }


class Help(Dialog[None]):
    BINDINGS = [Binding("question_mark", "close")]
    heading = "Help"

    def content(self) -> Iterator[Static]:
        tables = {name: [(" ".join(keys[:2]), does) for keys, does in rows] for name, rows in key_tables().items()}
        for name, rows in (tables | {"Symbols": _SYMBOLS}).items():
            yield Static(Content.styled(name, "bold $primary"))
            yield Static(grid(((f"{keys:<8}", meaning) for keys, meaning in rows), first="bold"), classes="section")
