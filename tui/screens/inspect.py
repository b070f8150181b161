"""One finding, fork or resume up close."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.check.health import Incident
from tipwatch.core.model.session import IndexFingerprint
from tipwatch.core.model.turns import Turn
from tipwatch.core.reader.columns import NONE
from tipwatch.core.rules.rule import Finding
from tipwatch.core.views.inspection import Action, BranchEnd, Inspection, inspect

from ..glyphs import glyph_of
from ..panes.footer import Footer
from ..panes.rows import Rows, spread
from ..themes import COLOURS
from .base import Scroller, SessionPage, grid
from .browse import GO_TO, RAW, BrowseScreen, go_to, show_raw
from .previews import Previews
from .recover import RecoverScreen

_ROWS = 10


class InspectScreen(SessionPage):
    BINDINGS = [
        Binding("r", "repair", "repair", tooltip="Get back the conversation and the files, where that can help"),
        Binding("b", "browse", "browse", tooltip="Browse the conversation from here"),
        GO_TO,
        RAW,
        Binding("y", "copy", "copy", tooltip="Copy the finding and its evidence"),
    ]
    inspection: Inspection | None = None

    def __init__(
        self,
        path: str,
        fingerprint: IndexFingerprint | None,
        row: int,
        finding: Finding | None,
        incident: Incident | None = None,
    ) -> None:
        super().__init__(path, fingerprint)
        self.row, self.finding, self.incident = row, finding, incident

    def compose(self) -> ComposeResult:
        yield Scroller(id="inspection")
        yield Footer()

    async def on_mount(self) -> None:
        """Keys wait for this, so that r pressed at once still repairs."""
        if not (seen := await self.ask(lambda checked: inspect(checked, self.row, self.finding))):
            return
        self.inspection = seen
        page, lists = self.query_one(Scroller), _lists(seen, Previews(self))
        await page.mount(
            Static(self._heading(seen), classes="heading"),
            Container(*map(_side, seen.sides), id="sides", classes="pair"),
            Container(*lists, id="lists", classes="pair"),
            _advice(seen),
        )
        (lists[0] if lists else page).focus(scroll_visible=False)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "repair" or self.inspection is None or self.inspection.repair_tip != NONE

    def _heading(self, seen: Inspection) -> Content:
        finding = seen.finding
        colour = COLOURS[finding.level] if finding and finding.needs_attention else "$foreground"
        message = self.incident.message if self.incident else seen.message
        return Content.assemble(
            (f"{glyph_of(finding) if finding else '·'} {seen.headline}\n", f"bold {colour}"), message
        )

    @on(Rows.Chosen)
    def _open(self, event: Rows.Chosen) -> None:
        self._browse(event.item.opener if isinstance(event.item, Turn) else event.item.row)

    def _browse(self, row: int) -> None:
        self.app.push_screen(BrowseScreen(self.path, row, self.fingerprint))

    def action_repair(self) -> None:
        if self.inspection and self.inspection.repair_tip != NONE:
            self.app.push_screen(RecoverScreen(self.path, self.inspection.repair_tip, self.fingerprint))

    def action_browse(self) -> None:
        first = self.inspection.sides[0].row if self.inspection else NONE
        self._browse(self.row if first == NONE else first)

    async def action_go_to(self) -> None:
        await go_to(self, self._browse)

    async def action_raw(self) -> None:
        await show_raw(self, self.row)

    def action_copy(self) -> None:
        if seen := self.inspection:
            self.host.copy(f"{seen.message}\n{_evidence(seen)}")


def _side(side: BranchEnd) -> Static:
    pane = Static(
        grid((who, text) for who, text in (("you", side.prompt), ("model", side.reply)) if text), classes="pane"
    )
    pane.border_title = side.heading
    if side.row != NONE:
        tokens = f" · {words.tokens(side.tokens)} tokens" if side.tokens else ""
        pane.border_subtitle = f"line {side.line:,} · {words.date_time(side.time)}{tokens}"
    return pane


def _lists(seen: Inspection, previews: Previews) -> list[Rows[Turn] | Rows[Action]]:
    lists: list[Rows[Turn] | Rows[Action]] = []
    if seen.lost:
        lost = Rows(f"{words.count(len(seen.lost), 'turn')} · {seen.lost_heading}", previews.draw_turn)
        lost.fill(seen.lost, len(seen.lost))
        lists.append(lost)
    if seen.spent:
        since = Rows("What the model did since", _draw_action, "No files edited and no commands run.")
        since.fill(seen.since)
        lists.append(since)
    for rows in lists:
        rows.styles.height = min(max(len(seen.lost), len(seen.since), 1), _ROWS) + 2
    return lists


def _draw_action(action: Action, width: int) -> Content:
    left = Content.assemble(
        (f"{action.verb:<7}", "$dim"), action.what, (f" ×{action.times}" if action.times > 1 else "", "$dim")
    )
    note = "▲ the lost turns changed it too" if width >= 50 else "▲ also in lost turns"
    return spread(left, Content.styled(note if action.collides else "", "$warning"), width)


def _evidence(seen: Inspection) -> str:
    """Numbers first, and ids, which are long, on lines of their own."""
    known = {key.replace("_", " "): value for key, value in seen.evidence.items() if value not in (None, [])}
    numbers = " · ".join(_number(key, value) for key, value in known.items() if type(value) is int)
    others = (f"{key} {words.one_line(str(value))}" for key, value in known.items() if type(value) is not int)
    return "\n".join(filter(None, (numbers, *others)))


def _number(key: str, value: int) -> str:
    return key.replace("seconds", words.duration(value)) if "seconds" in key else f"{key} {value:,}"


def _advice(seen: Inspection) -> Static:
    to_do = seen.advice
    if seen.repair_tip != NONE:
        to_do = (
            f"Press r to get back the conversation and the files.\n{to_do}"
            if to_do
            else "To get those turns back, press r."
        )
    parts = {"To do": to_do, "Cost": seen.spent, "Evidence": _evidence(seen)}
    rows = [(name, text) for name, text in parts.items() if text]
    pane = Static(grid(rows), id="advice", classes="pane")
    pane.display = bool(rows)
    return pane
