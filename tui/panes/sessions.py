"""The list of sessions."""

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.monitor.state import DashboardState, SessionRow

from ..glyphs import GLYPHS
from ..themes import COLOURS
from .rows import Rows, spread
from .verdict import age_of


class Sessions(Rows[SessionRow]):
    def __init__(self) -> None:
        super().__init__("Sessions", self._draw, "None match.", id="sessions")
        self.state, self.wanted, self.faults_only = DashboardState(), "", False
        self.widest = 0

    def show(self, state: DashboardState) -> None:
        self.state, here = state, self.current
        listed = [session for session in state.sessions if session.matches(self.wanted, faults_only=self.faults_only)]
        if self.has_focus:  # rows never move under the cursor
            places = {session.path: at for at, session in enumerate(self.items)}
            listed.sort(key=lambda session: places.get(session.path, len(places)))
        else:
            here = state.focus
        cursor = next((at for at, session in enumerate(listed) if here and session.path == here.path), 0)
        self.widest = max((len(session.label.project) for session in listed[:100] if session.label), default=0)
        self.fill(listed, cursor if cursor != self.cursor else None)
        filters = [
            f"/{words.one_line(self.wanted, 16)}" * bool(self.wanted),
            "faults only" * self.faults_only,
            f"{len(listed):,}",
        ]
        if (subtitle := " · ".join(filter(None, filters))) != self.border_subtitle:
            self.border_subtitle = Content(subtitle)

    @property
    def in_view(self) -> list[str]:
        top = self.scroll_offset.y
        return [session.path for session in self.items[top : top + self.size.height]]

    def _draw(self, session: SessionRow, width: int) -> Content:
        verdict = session.health.verdict if session.health else "unknown"
        label, in_focus = session.label, self.state.focus and self.state.focus.path == session.path
        project = Content(label.project if label else "").truncate(
            min(self.widest, width // 4), ellipsis=True, pad=True
        )
        title = Content.styled(label.title if label else "…", "bold" if in_focus else "")
        left = Content.assemble(
            (f"{GLYPHS[verdict]} ", COLOURS[verdict]), project.stylize("$primary" if in_focus else "$dim"), " ", title
        )
        return spread(
            left,
            Content.styled("open", "$success") if session.is_open else Content.styled(age_of(session.modified), "$dim"),
            width,
        )
