"""Shows what a recovery did to the conversation and to each file, and offers the last step and an undo."""

from collections.abc import Iterator
from typing import NamedTuple

from textual import work
from textual.binding import Binding
from textual.content import Content
from textual.events import Resize
from textual.widget import Widget
from textual.widgets import Static

from tipwatch.core import words
from tipwatch.core.hooks.install import HOOKS_PREVENT_THIS
from tipwatch.core.recovery.repair import Repair
from tipwatch.core.recovery.restore import undo_restore
from tipwatch.core.recovery.transaction import RestoreResult, backup_folder
from tipwatch.core.system.shell import wrap_command

from .. import tmux
from ..host import in_background
from ..switching import switch_to
from .base import Dialog

_MIN_WIDTH = 84
_FRAME_WIDTH = 8  # The border, the padding and a scroll bar.
_STYLES = {"restored": "$success", "undone": "$success", "kept": "$dim", "left alone": "$warning", "failed": "$error"}
_COPY = Binding("y,c", "copy", "copy", tooltip="Copy the resume command")
_SWITCH = Binding("s", "switch", "switch", tooltip="In tmux, load the result in the idle client or in a new pane")
_UNDO = Binding("u", "undo", "undo restore", tooltip="Put back the files that were just restored")


class Recovery(NamedTuple):
    path: str  # The transcript that was repaired.
    repair: Repair | None  # None if only files were restored.
    files: list[RestoreResult]
    has_hooks: bool = True


class RecoveryResult(Dialog[None]):
    BINDINGS = [_SWITCH, _COPY, _UNDO, Binding("enter", "close")]

    def __init__(self, recovery: Recovery) -> None:
        super().__init__()
        self.recovery = recovery
        self.heading = _heading(recovery)
        self._text = Static()
        self._has_switched = False

    def content(self) -> Iterator[Widget]:
        yield self._text

    def on_resize(self, _: Resize) -> None:
        self._redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        repair = self.recovery.repair
        if action == "switch":
            return bool(repair and repair.cured) and tmux.is_inside() and not self.host.is_demo
        if action == "undo":
            return any(result.outcome == "restored" for result in self.recovery.files)
        return action != "copy" or repair is not None

    def action_copy(self) -> None:
        if self.recovery.repair:
            self.host.copy(self.recovery.repair.command)

    @work
    async def action_switch(self) -> None:
        repair = self.recovery.repair
        if repair and not self._has_switched:  # A second client on the same session would split it again.
            self._has_switched = True
            roots = self.host.environment.roots
            if done := await self.host.attempt(in_background(lambda: switch_to(repair, roots))):
                self.host.toast(done)
            self._has_switched = bool(done)

    @work(exclusive=True)
    async def action_undo(self) -> None:
        host = self.host
        undo = host.run_in_thread(self.recovery.path, lambda checked: undo_restore(checked.session, host.environment))
        if results := await host.attempt(undo):
            undone = {result.file.name for result in results}
            others = [result for result in self.recovery.files if result.file.name not in undone]
            self.recovery = self.recovery._replace(files=[*results, *others])
            self._redraw()

    def _redraw(self) -> None:
        repair = self.recovery.repair
        width = min(max(_MIN_WIDTH, len(repair.command if repair else "") + _FRAME_WIDTH), self.size.width)
        box = self.query_one("#box")
        box.styles.width = width
        box.border_subtitle = Content(self.hints())
        parts = [_conversation(repair, width - _FRAME_WIDTH)] if repair else []
        parts += [_files(self.recovery), _notes(self.recovery, is_demo=self.host.is_demo)]
        self._text.update(Content("\n\n").join(part for part in parts if part))


def _heading(recovery: Recovery) -> str:
    if recovery.repair and not recovery.repair.cured:
        return "Cause of the error not found"
    remaining = sum(result.outcome in ("left alone", "failed") for result in recovery.files)
    if not remaining:
        return "Repaired" if recovery.repair else "Restored"
    files = f"{words.count(remaining, 'file')} not restored"
    return f"Conversation repaired, {files}" if recovery.repair else files


def _conversation(repair: Repair, width: int) -> Content:
    opening = f'● {"Healed" if repair.in_place else "Wrote"} "{repair.title}". Resume it with:'
    if repair.is_earlier_copy:
        opening = f'● Already repaired as "{repair.title}". Resume it with:'
    if not repair.cured:
        opening = f'▲ Wrote "{repair.title}", but the API will probably still reject it. To try it:'
    return Content.assemble(
        (words.sanitize(f"{opening}\n\n"), "$success" if repair.cured else "$warning"),
        (wrap_command(repair.command, width), "bold"),
    )


def _files(recovery: Recovery) -> Content:
    """List each file's outcome, starting with those that need the user."""
    ordered = sorted(recovery.files, key=lambda result: result.outcome not in ("failed", "left alone"))
    return Content("\n").join(
        Content.assemble(
            (f"{result.outcome:<12}", _STYLES.get(result.outcome, "")),
            words.one_line(result.file.name),
            (f": {words.sanitize(result.why)}", "$dim"),
        )
        for result in ordered
    )


def _notes(recovery: Recovery, *, is_demo: bool) -> Content:
    repair = recovery.repair
    notes = [*repair.notes, *repair.changes] if repair else []  # What the user still has to do comes first.
    if repair and any(result.outcome == "undone" for result in recovery.files):
        notes.insert(0, "The note for the model says that these files were restored. Tell it that you undid that.")
    if folder := backup_folder(recovery.files):
        notes.append(f"The overwritten files are saved in {folder}")
    if is_demo:
        notes.append("This is the demo, so everything is deleted when you quit.")
    elif repair and not recovery.has_hooks:
        notes.append(HOOKS_PREVENT_THIS)
    return Content.styled(words.sanitize("\n".join(f"· {note}" for note in notes)), "$dim")
