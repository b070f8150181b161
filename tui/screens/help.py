"""The keys, and what the symbols mean."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content
from textual.widgets import Static

from .base import Dialog, grid

SECTIONS = {
    "Dashboard": [
        ("⏎", "inspect the alert, branch or turn; open the session"),
        ("n  a  A", "next alert; acknowledge it; acknowledge all"),
        ("u", "undo an acknowledgement"),
        ("s  /  !", "sessions; filter them; only those with faults"),
        ("f", "follow the current project's newest session again"),
        ("z", "zoom the context chart"),
        ("b", "browse the conversation"),
        ("d", "details: cache, outside reads and setup"),
        ("l", "ledger of tasks, and the handoff"),
        ("c", "compare with your other sessions"),
        ("S", "search all sessions"),
        ("e", "export a snapshot"),
    ],
    "Inspecting and browsing": [
        ("r", "repair: write a copy that resumes whole"),
        ("b  o", "browse; show another branch"),
        (":", "go to a line or uuid"),
        ("J  y", "an entry's raw JSON; copy"),
    ],
    "Everywhere": [
        ("tab", "next pane; on the dashboard also 1 to 4"),
        ("j k  g G", "down, up; first, last. Arrows and the mouse work too"),
        ("t", "light or dark"),
        ("esc  q", "back; q on the dashboard quits"),
    ],
    "Symbols": [
        ("✖ ▲ ·", "alarm, warning, notice"),
        ("● ○ ✓", "healthy, not checked, over or acknowledged"),
        ("~1M", "the window's size is inferred"),
        ("snaps", "bursts of file snapshots, which mark restarts"),
        ("tip", "the point that the conversation goes on from"),
    ],
}


class Help(Dialog[None]):
    BINDINGS = [Binding("question_mark", "close")]
    heading = "Help"

    def content(self) -> Iterator[Static]:
        for place, (name, rows) in enumerate(SECTIONS.items()):
            yield Static(Content.styled("\n" * bool(place) + name, "bold $primary"))
            yield Static(grid(((f"{keys:<8}", meaning) for keys, meaning in rows), first="bold"))
