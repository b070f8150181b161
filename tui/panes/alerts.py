"""The findings of the session in focus, those that need attention first."""

import time

from textual.binding import Binding
from textual.content import Content
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from tipwatch.core import words
from tipwatch.core.check.health import Incident
from tipwatch.core.monitor.state import DashboardState

from ..glyphs import glyph_of
from ..themes import COLOURS

_MOST = 100


class Alerts(OptionList):
    BINDINGS = [
        Binding("enter", "select", "inspect", tooltip="Inspect the alert"),
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("g", "first"),
        Binding("G", "last"),
    ]

    def __init__(self) -> None:
        super().__init__(id="alerts", classes="pane", markup=False)
        self.border_title = "Alerts"
        self.state = DashboardState()
        self.incidents: list[Incident] = []
        self._drawn: list[str] | None = None

    @property
    def current(self) -> Incident | None:
        return self.incidents[self.highlighted] if self.incidents and self.highlighted is not None else None

    def on_resize(self) -> None:
        self.show(self.state)

    def show(self, state: DashboardState) -> None:
        """A cursor that the user has moved stays on its alert. One at the top stays at the top."""
        self.state = state
        health, here = state.focus and state.focus.health, self.current if self.highlighted else None
        incidents = health.incidents if health else []
        self.incidents = incidents[:_MOST]
        rows = [_draw(incident, self.size.width) for incident in self.incidents]
        calm = "Nothing needs your attention." if health and health.verdict == "ok" else "Nothing can be judged yet."
        if (drawn := [row.plain for row in rows] or [calm]) == self._drawn:
            return
        self._drawn = drawn
        self.set_options(rows or [Option(calm, disabled=True)])
        same = (at for at, each in enumerate(self.incidents) if here and each.lead.key == here.lead.key)
        self.highlighted = next(same, 0) if rows else None
        self.border_subtitle = f"{_MOST} of {len(incidents):,}" if len(incidents) > _MOST else ""


def _draw(incident: Incident, width: int) -> Content:
    lead = incident.lead
    colour = COLOURS[lead.level] if lead.needs_attention else "$dim"
    cleared = "" if lead.active or lead.level == "notice" else " Acknowledged." if lead.acknowledged else " Over now."
    when = words.clock_or_date(lead.time, time.time())
    text = Content.assemble(
        (f"{when}  " if when else "", "$dim"), (incident.message + cleared, "" if lead.needs_attention else "$dim")
    )
    return Content.styled(f"{glyph_of(lead)} ", colour) + Content("\n  ").join(text.wrap(max(width - 2, 20)))
