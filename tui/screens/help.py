"""The help screen lists the keys, as described by their bindings, and explains the symbols."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from ..keys import EVERYWHERE, documented, key_names
from ..panes.rows import Rows
from .base import Dialog, Page, grid
from .compaction import CompactionScreen
from .dashboard import Dashboard
from .explore import ExploreScreen
from .finder import FinderScreen
from .inspect import InspectScreen
from .ledger import LedgerScreen
from .reader import ForkScreen, ReaderScreen
from .recover import RecoverScreen
from .recovery_result import RecoveryResult

_BINDINGS = {
    "Dashboard": Dashboard.BINDINGS,
    "The finder": FinderScreen.BINDINGS,
    "The reader": [*ReaderScreen.KEYS, *ForkScreen.BINDINGS],
    "Inspecting an alert": InspectScreen.BINDINGS,
    "Recovery": RecoverScreen.KEYS,
    "Recovery result": RecoveryResult.BINDINGS,
    "Exploring the context": ExploreScreen.BINDINGS,
    "A compaction": CompactionScreen.BINDINGS,
    "The ledger": LedgerScreen.BINDINGS,
    "In a list": Rows.BINDINGS,
    "Everywhere": [*Page.BINDINGS, *EVERYWHERE],
}
_SYMBOLS = [
    ("✖ ▲ ·", "Alarm, warning, notice"),
    ("◐ ■ ✔", "Needs you; stopped on an error or a usage limit; finished, and not yet seen"),
    ("▶ ○ ?", "Working; idle; not known"),
    ("●", "Healthy: no session in use has lost history or has another fault"),
    ("~167k", "An estimate"),
    ("bursts", "Runs of file snapshots, which mark restarts"),
    ("tip", "The point that the conversation continues from"),
]


def key_tables() -> dict[str, list[tuple[list[str], str]]]:
    """Return the key names and the description of each documented binding, grouped by screen."""
    return {
        screen: [(key_names(binding), binding.tooltip) for binding in documented(bindings)]
        for screen, bindings in _BINDINGS.items()
    }


class HelpScreen(Dialog[None]):
    BINDINGS = [Binding("question_mark", "close")]
    heading = "Help"

    def content(self) -> Iterator[Static]:
        tables = {
            name: [(" ".join(keys[:2]), description) for keys, description in rows]
            for name, rows in key_tables().items()
        }
        for name, rows in (tables | {"Symbols": _SYMBOLS}).items():
            yield Static(Content.styled(name, "bold $primary"))
            yield Static(grid(((f"{keys:<8}", text) for keys, text in rows), first="bold"), classes="section")
