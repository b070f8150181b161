"""The recovery screen lets the user choose how to repair a conversation and which files to restore with it."""

from typing import NamedTuple

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.check.checked_session import CheckedSession
from tipwatch.core.errors import TipwatchError
from tipwatch.core.hooks.install import are_hooks_enabled
from tipwatch.core.model.session import IndexFingerprint
from tipwatch.core.recovery.healing import CannotHeal
from tipwatch.core.recovery.repair import Repair, heal, repair
from tipwatch.core.recovery.restore import restore_files, undo_restore
from tipwatch.core.recovery.restore_plan import FileToRestore, RestorePlan, RestorePoint, plan_restore

from ..panes.footer import Footer
from ..panes.rows import Rows, spread
from .base import Scroller, SessionPage
from .recovery_result import Recovery, RecoveryResult

_MAX_DIFF_LINES = 600
_DIFF_STYLES = {"+": "$success", "-": "$error", "@": "$dim"}


class _Method(NamedTuple):
    name: str
    explanation: str
    in_place: bool
    is_possible: bool = True


_Choice = str | _Method | FileToRestore  # a string is a heading


class _Choices(Rows[_Choice]):
    BINDINGS = [
        Binding("enter", "screen.go", "do it", tooltip="Repair the session, and restore the files that are ticked"),
        Binding("space", "choose", "choose", tooltip="Choose this method, or tick or untick this file"),
    ]


class RecoverScreen(SessionPage):
    KEYS = _Choices.BINDINGS

    def __init__(self, path: str, point: RestorePoint, fingerprint: IndexFingerprint | None = None) -> None:
        """`point` is the tip to recover. With the scope "discards", only files are restored."""
        super().__init__(path, fingerprint)
        self.point = point
        self.tip = point.row
        self.choices = _Choices("Recovery", self._draw, "Checking what can be recovered…")
        self.detail = Static()
        self._in_place = False
        self._selected_files: set[FileToRestore] = set()
        self._plan: RestorePlan | None = None
        self._has_started = False

    def compose(self) -> ComposeResult:
        yield Container(self.choices, Scroller(self.detail, classes="pane"), classes="pair")
        yield Footer()

    @work
    async def on_mount(self) -> None:
        lines = await self.run_in_thread(self._load_choices)
        self.choices.empty = "Press Esc to go back."
        if lines:
            self._selected_files = set(self._plan.recommended) if self._plan else set()
            self.choices.fill(lines, 1)
            self._explain()

    def _load_choices(self, checked: CheckedSession) -> list[_Choice]:
        if self.point.scope == "discards":
            self._plan = plan_restore(checked.analysis, self.point)
            if not self._plan.files:
                raise TipwatchError("The files already have the edits that were discarded.")
            return ["Files to restore", *self._plan.files]
        copy = repair(checked, self.host.environment, self.tip, dry_run=True)
        name = "Use the existing repaired copy" if copy.is_earlier_copy else "Write a repaired copy"
        lines: list[_Choice] = ["The conversation", _Method(name, _explanation(copy), in_place=False)]
        try:
            healed = heal(checked, self.host.environment, self.tip, dry_run=True)
            lines.append(_Method("Heal it in place", _explanation(healed), in_place=True))
        except CannotHeal as refusal:
            lines.append(_Method("Heal it in place", f"Not possible: {refusal.why}.", True, is_possible=False))
        if copy.tip == checked.analysis.tree.tip:
            return lines
        try:
            self._plan = plan_restore(checked.analysis, RestorePoint(copy.tip))
        except TipwatchError:
            return [*lines, "", "The files are not on this machine"]
        return [*lines, "", "Files to restore", *self._plan.files] if self._plan.files else lines

    def _draw(self, line: _Choice, width: int) -> Content:
        if isinstance(line, str):
            return Content.styled(line, "bold")
        if isinstance(line, _Method):
            mark = "(•)" if line.in_place == self._in_place else "( )"
            return Content.styled(f"{mark} {line.name}", "" if line.is_possible else "$dim")
        if line in self._selected_files:
            mark = "[x]"
        elif line.then is not None:
            mark = "[ ]"
        else:
            mark = "   "
        why = Content.styled(words.one_line(line.why, width // 2), "$warning" if line.advice == "leave" else "$dim")
        return spread(Content(f"{mark} {words.one_line(line.name)}"), why, width)

    @on(Rows.Moved)
    def _explain(self) -> None:
        line = self.choices.current
        if isinstance(line, FileToRestore):
            diff = words.sanitize(line.diff.decode(errors="replace")).splitlines()[2:_MAX_DIFF_LINES]
            heading = Content.assemble((words.one_line(line.name), "bold"), f": {words.one_line(line.why)}.\n")
            self.detail.update(
                Content("\n").join([heading, *(Content.styled(each, _DIFF_STYLES.get(each[:1], "")) for each in diff)])
            )
        else:
            self.detail.update(Content(words.sanitize(line.explanation) if isinstance(line, _Method) else ""))

    @on(Rows.Chosen)
    def _choose(self, event: Rows.Chosen) -> None:
        line = event.item
        if isinstance(line, _Method) and line.is_possible:
            self._in_place = line.in_place
        elif isinstance(line, FileToRestore) and line.then is not None:
            self._selected_files ^= {line}
        self.choices.refresh()

    def action_go(self) -> None:
        line = self.choices.current
        if isinstance(line, _Method) and line.in_place != self._in_place:
            # Only select it, so that one method never runs while the other's description is on screen.
            self.choices.action_choose()
        elif self.choices.items and not self._has_started:
            self._has_started = True
            self.app.run_worker(self._recover())  # The app owns the worker, so leaving the page keeps the result.

    async def _recover(self) -> None:
        app = self.host
        app.toast("Repairing…")
        recovery = await self.run_in_thread(self._restore_and_repair)
        if recovery is None:
            self._has_started = False
            return
        app.clear_notifications()
        app.monitor.refresh_now()
        if app.screen is self:  # The screens under this one still show the fault.
            while len(app.screen_stack) > 1:
                await app.pop_screen()
        app.push_screen(RecoveryResult(recovery))

    def _restore_and_repair(self, checked: CheckedSession) -> Recovery:
        """Restore the files first, so that the note for the model can name them."""
        environment = self.host.environment
        chosen = [file for file in self._plan.files if file in self._selected_files] if self._plan else []
        files = restore_files(checked.session, self._plan, chosen, environment) if self._plan else []
        if self.point.scope == "discards":
            return Recovery(self.path, None, files)
        try:
            repaired = (
                heal(checked, environment, self.tip) if self._in_place else repair(checked, environment, self.tip)
            )
        except TipwatchError as error:
            if not any(result.outcome == "restored" for result in files):
                raise
            is_undone = all(result.outcome == "undone" for result in undo_restore(checked.session, environment))
            outcome = "No file was changed." if is_undone else "The files stay restored; see `tipwatch files --undo`."
            raise TipwatchError(f"{error}. {outcome}") from None
        return Recovery(self.path, repaired, files, are_hooks_enabled(environment, checked.session.folder))


def _explanation(plan: Repair) -> str:
    what = "The session keeps its id and name." if plan.in_place else "A new session. The original is not changed."
    parts = [what, *plan.changes]
    if plan.prompts_left_behind:
        parts.append(f"The model will not see {words.count(len(plan.prompts_left_behind), 'prompt')} of yours.")
    if not plan.cured:
        parts.append("The API will probably still reject it. Start a new session from the handoff in the ledger (l).")
    return "\n\n".join(parts)
