"""The inspect screen shows one finding, fork or resume in detail."""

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
from tipwatch.core.recovery.restore_plan import DISCARD_RULE, RestorePoint, point_before
from tipwatch.core.redact.vocabulary import UUID
from tipwatch.core.rules.rule import Finding
from tipwatch.core.views.inspection import Action, BranchEnd, Inspection, inspect

from ..glyphs import glyph_of
from ..panes.footer import Footer
from ..panes.rows import Rows, spread
from ..themes import COLOURS
from .base import Scroller, SessionPage, grid
from .previews import Previews
from .reader import GO_TO, RAW, ForkScreen, ReaderScreen, go_to, show_raw
from .recover import RecoverScreen

_MAX_LIST_ROWS = 10


class InspectScreen(SessionPage):
    BINDINGS = [
        Binding("r", "repair", "repair", tooltip="Recover the conversation and the files, if a repair can help"),
        Binding("s", "side_by_side", "side by side", tooltip="Read what the model lost next to what it did instead"),
        Binding("b", "read", "read", tooltip="Read the conversation from here"),
        GO_TO,
        RAW,
        Binding("y", "copy", "copy", tooltip="Copy the finding and its evidence, with the entries' uuids"),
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
        self.row = row
        self.finding = finding
        self.incident = incident

    def compose(self) -> ComposeResult:
        yield Scroller(id="inspection")
        yield Footer()

    async def on_mount(self) -> None:
        """Load the inspection. Key presses are queued until it has loaded, so pressing r immediately still repairs."""
        if not (inspection := await self.ask(lambda checked: inspect(checked, self.row, self.finding))):
            return
        self.inspection = inspection
        page = self.query_one(Scroller)
        lists = _lists(inspection, Previews(self))
        await page.mount(
            Static(self._heading(inspection), classes="heading"),
            Container(*map(_side_pane, inspection.sides), id="sides", classes="pair"),
            Container(*lists, id="lists", classes="pair"),
            _advice_pane(inspection),
        )
        (lists[0] if lists else page).focus(scroll_visible=False)
        self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "side_by_side":
            return self.inspection is not None and self.inspection.tips is not None
        return action != "repair" or self.inspection is None or _restore_point(self.inspection) is not None

    def _heading(self, inspection: Inspection) -> Content:
        finding = inspection.finding
        colour = COLOURS[finding.level] if finding and finding.needs_attention else "$foreground"
        message = self.incident.message if self.incident else inspection.message
        return Content.assemble(
            (f"{glyph_of(finding) if finding else '·'} {inspection.headline}\n", f"bold {colour}"), message
        )

    @on(Rows.Chosen)
    def _open(self, event: Rows.Chosen) -> None:
        self._read(event.item.opener if isinstance(event.item, Turn) else event.item.row)

    def _read(self, row: int) -> None:
        self.app.push_screen(ReaderScreen(self.path, row, self.fingerprint))

    def action_repair(self) -> None:
        if self.inspection and (point := _restore_point(self.inspection)):
            self.app.push_screen(RecoverScreen(self.path, point, self.fingerprint))

    def action_side_by_side(self) -> None:
        if self.inspection and self.inspection.tips:
            self.app.push_screen(ForkScreen(self.path, self.inspection.tips, self.fingerprint))

    def action_read(self) -> None:
        first = self.inspection.sides[0].row if self.inspection else NONE
        self._read(self.row if first == NONE else first)

    async def action_go_to(self) -> None:
        await go_to(self, self._read)

    async def action_raw(self) -> None:
        await show_raw(self, self.row)

    def action_copy(self) -> None:
        if inspection := self.inspection:
            self.host.copy(f"{inspection.message}\n{_evidence(inspection, with_ids=True)}")


def _restore_point(inspection: Inspection) -> RestorePoint | None:
    if inspection.finding and inspection.finding.rule == DISCARD_RULE:
        return point_before(inspection.finding)
    return RestorePoint(inspection.repair_tip) if inspection.repair_tip != NONE else None


def _side_pane(side: BranchEnd) -> Static:
    pane = Static(
        grid((who, text) for who, text in (("you", side.prompt), ("model", side.reply)) if text), classes="pane"
    )
    pane.border_title = side.heading
    if side.row != NONE:
        tokens = f" · {words.tokens(side.tokens)} tokens" if side.tokens else ""
        pane.border_subtitle = f"line {side.line:,} · {words.date_time(side.time)}{tokens}"
    return pane


def _lists(inspection: Inspection, previews: Previews) -> list[Rows[Turn] | Rows[Action]]:
    lists: list[Rows[Turn] | Rows[Action]] = []
    if inspection.lost:
        lost = Rows(f"{words.count(len(inspection.lost), 'turn')} · {inspection.lost_heading}", previews.draw_turn)
        lost.fill(inspection.lost, len(inspection.lost))
        lists.append(lost)
    if inspection.spent:
        since = Rows("What the model did since", _draw_action, "No files edited and no commands run.")
        since.fill(inspection.since)
        lists.append(since)
    for rows in lists:
        rows.styles.height = min(max(len(inspection.lost), len(inspection.since), 1), _MAX_LIST_ROWS) + 2
    return lists


def _draw_action(action: Action, width: int) -> Content:
    left = Content.assemble(
        (f"{action.verb:<7}", "$dim"), action.what, (f" ×{action.times}" if action.times > 1 else "", "$dim")
    )
    note = "▲ the lost turns changed it too" if width >= 50 else "▲ also in lost turns"
    return spread(left, Content.styled(note if action.collides else "", "$warning"), width)


def _evidence(inspection: Inspection, *, with_ids: bool) -> str:
    """Format a finding's evidence: the numbers on one line, then each other value, such as a long id, on its own."""
    known = {key.replace("_", " "): value for key, value in inspection.evidence.items() if value not in (None, [])}
    known = {key: value for key, value in known.items() if with_ids or not UUID.fullmatch(str(value))}
    numbers = " · ".join(_format_number(key, value) for key, value in known.items() if type(value) is int)
    others = (f"{key} {words.one_line(str(value))}" for key, value in known.items() if type(value) is not int)
    return "\n".join(filter(None, (numbers, *others)))


def _format_number(key: str, value: int) -> str:
    return key.replace("seconds", words.duration(value)) if "seconds" in key else f"{key} {value:,}"


def _advice_pane(inspection: Inspection) -> Static:
    to_do = inspection.advice
    if inspection.repair_tip != NONE:
        if to_do:
            to_do = f"{to_do}\nOr press r here, to get back the conversation and the files."
        else:
            to_do = "To get those turns back, press r."
    elif _restore_point(inspection):
        to_do = f"Press r to restore those edits.\n{to_do}".strip()
    parts = {"To do": to_do, "Cost": inspection.spent, "Evidence": _evidence(inspection, with_ids=False)}
    rows = [(name, text) for name, text in parts.items() if text]
    pane = Static(grid(rows), id="advice", classes="pane")
    pane.display = bool(rows)
    return pane
