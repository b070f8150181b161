"""Repairs from inside the dashboard, and shows the command that resumes the copy."""

from textual.content import Content

from tipwatch.core import words
from tipwatch.core.recovery.repair import Repair, repair

from .base import SessionPage
from .dialogs import Copyable


def run_repair(page: SessionPage, tip: int) -> None:
    """Asking twice for one branch shows the first copy again."""
    app, asked = page.tipwatch, (page.path, tip)

    async def write() -> None:
        if not (done := app.repairs.get(asked)) or not done.path.exists():
            app.toast("Writing a repaired copy…")
            done = await page.run_in_thread(lambda health, analysis: repair(health, analysis, tip))
        if done:
            app.repairs[asked] = done
            app.clear_notifications()
            app.push_screen(Copyable("Repaired", done.command, _describe(done, demo=app.scenes is not None)))

    if not any(worker.group == "repair" and not worker.is_finished for worker in app.workers):
        app.run_worker(write(), group="repair")  # the app's, so that leaving the page does not lose the result


def _describe(done: Repair, *, demo: bool) -> Content:
    left = sum(branch.turns for branch in done.left_behind)
    behind = (
        [f"{words.count(left, 'turn')} on other branches stay{'s' * (left == 1)} in the original, which is unchanged."]
        if left
        else []
    )
    notes = [*done.changes, *behind, *done.notes, *["This is the demo, so the copy goes when you quit."] * demo]
    return Content.assemble(
        (words.safe(f'● Wrote "{done.title}". Resume it with:\n\n'), "$success"),
        (done.command.replace(" && claude", " &&\nclaude") + "\n\n", "bold"),
        (words.safe("\n".join(f"· {note}" for note in notes)), "$dim"),
    )
