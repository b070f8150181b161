"""The help screen lists the keys, as described by their bindings, and explains the symbols."""

from collections.abc import Iterator
from typing import Any

from textual.binding import Binding
from textual.content import Content
from textual.screen import Screen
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
from .usage import UsageScreen

_SECTIONS: dict[type[Screen[Any]], str] = {
    Dashboard: "Dashboard",
    FinderScreen: "The finder",
    ReaderScreen: "The reader",
    ForkScreen: "Two branches side by side, besides the reader's keys",
    InspectScreen: "Inspecting an alert",
    RecoverScreen: "Recovery",
    RecoveryResult: "Recovery result",
    ExploreScreen: "Exploring the context",
    CompactionScreen: "A compaction",
    LedgerScreen: "The ledger",
    UsageScreen: "Usage",
}
_BINDINGS = {
    **{name: getattr(screen, "KEYS", screen.BINDINGS) for screen, name in _SECTIONS.items()},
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

    def __init__(self, opened_from: Screen[object]) -> None:
        super().__init__()
        self._first = _SECTIONS.get(type(opened_from), "Dashboard")

    def content(self) -> Iterator[Static]:
        tables = {
            name: [(" ".join(keys[:2]), description) for keys, description in rows]
            for name, rows in key_tables().items()
        }
        for name, rows in ({self._first: tables[self._first]} | tables | {"Symbols": _SYMBOLS}).items():
            yield Static(Content.styled(name, "bold $primary"))
            yield Static(grid(((f"{keys:<8}", text) for keys, text in rows), first="bold"), classes="section")
