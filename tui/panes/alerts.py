"""The alerts pane lists what needs attention in the focused session. Notices and past alerts appear on request."""

import time

from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList

from tipwatch.core import words
from tipwatch.core.check.health import Health, Incident

from ..glyphs import glyph_of
from ..themes import COLOURS

_MAX_INCIDENTS = 100
_MIN_WIDTH = 20


class Alerts(OptionList):
    BINDINGS = [
        Binding("enter", "select", "inspect"),
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("g", "first"),
        Binding("G", "last"),
    ]

    def __init__(self) -> None:
        super().__init__(id="alerts", classes="pane", markup=False)
        self.incidents: list[Incident] = []
        self.with_notices = False
        self._drawn: list[str] = []

    @property
    def current(self) -> Incident | None:
        return self.incidents[self.highlighted or 0] if self.incidents else None

    @property
    def lines_wanted(self) -> int:
        return sum(text.count("\n") + 1 for text in self._drawn)

    def show(self, health: Health | None, width: int) -> None:
        """List a session's alerts. The cursor follows its alert, unless it is on the first row, where it stays."""
        selected = self.current if self.highlighted else None
        incidents = [each for each in health.incidents if each.urgency or self.with_notices] if health else []
        self.incidents = incidents[:_MAX_INCIDENTS]
        rows = [_draw(incident, width) for incident in self.incidents]
        drawn = [row.plain for row in rows]
        if drawn == self._drawn:
            return
        self._drawn = drawn
        self.set_options(rows)
        keys = [incident.lead.key for incident in self.incidents]
        if keys:
            self.highlighted = keys.index(selected.lead.key) if selected and selected.lead.key in keys else 0
        self.border_title = "Alerts and notices" if self.with_notices else "Alerts"
        self.border_subtitle = f"{_MAX_INCIDENTS} of {len(incidents):,}" if len(incidents) > _MAX_INCIDENTS else ""
        for verdict in ("alarm", "warning"):
            self.set_class(health is not None and health.verdict == verdict, f"-{verdict}")


def _draw(incident: Incident, width: int) -> Content:
    lead = incident.lead
    message = incident.message
    if not lead.active and lead.level != "notice":
        message += " Acknowledged." if lead.acknowledged else " Cleared."
    text = Content.styled(message, "" if lead.needs_attention else "$dim")
    if when := words.time_or_date(lead.time, time.time()):
        text = Content.styled(f"{when}  ", "$dim") + text
    glyph = Content.styled(f"{glyph_of(lead)} ", COLOURS[lead.level] if lead.needs_attention else "$dim")
    return glyph + Content("\n  ").join(text.wrap(max(width - 2, _MIN_WIDTH)))
